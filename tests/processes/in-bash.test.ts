// The same promises on a host without Perl, where the supervisor is supervisor.sh.
import { describe } from 'vitest';
import { pathWithout } from '../guard/hosts.js';

Object.assign(process.env, pathWithout('perl'));

describe('without Perl', async () => {
  await import('./supervisor.test.js');
  await import('./command.test.js');
});
