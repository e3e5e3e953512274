import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runCommand, startCommand, waitForCommand } from '../../src/processes/command.js';
import { identify } from '../../src/processes/identity.js';
import { readState } from '../../src/processes/state.js';
import { command, outputOf, UNTIL_GO } from './supervised.js';

it.runIf(process.platform === 'linux')('is replaced if it is killed, and its commands go on', async () => {
  const spec = command(`${UNTIL_GO}; echo after`);
  await startCommand(spec);
  const stat = readFileSync(`/proc/${readState(spec.spool).supervisor!.pid}/stat`, 'utf8');
  const server = Number(stat.split(' ')[3]);
  expect(readFileSync(`/proc/${server}/cmdline`, 'utf8')).toContain('supervisor.pl');
  process.kill(server, 'SIGKILL');
  await expect.poll(() => identify(server)).toBeUndefined();
  const next = command('exit 3');
  await expect.poll(() => runCommand(next)).toEqual({ kind: 'exited', exitCode: 3 });
  writeFileSync(join(spec.cwd, 'go'), '');
  expect(await waitForCommand(spec.spool)).toEqual({ kind: 'exited', exitCode: 0 });
  expect(await outputOf(spec)).toBe('after\n');
});
