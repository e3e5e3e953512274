// The namespace that a supervisor makes by itself must be the one that bubblewrap makes.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bubblewrapCommand } from '../../src/processes/guard/bubblewrap.js';
import type { AccessList } from '../../src/processes/guard/plan.js';
import { guardSupport } from '../../src/processes/guard/support.js';
import { namespaceGuard, perlCommand } from '../../src/processes/guard/system-calls.js';
import { scratch } from '../support/scratch.js';
import { lacks } from './hosts.js';

const LOOK = `exec 2>&1; pwd
grep -E '^(CapPrm|CapEff|NoNewPrivs|Uid|Gid)' /proc/self/status; cat /proc/self/uid_map /proc/self/gid_map
cut -d' ' -f5,6 /proc/self/mountinfo | grep -E "^(/|$PWD/(home/)?(home|above.*|file|key|one|tree|outputs)) " | sort -u
find . -type f | sort | xargs cat; cat key
for file in new home/new home/outputs/new home/tree/new above/held/new above/held/open/new file; do touch $file; done
mv above moved; rm file; :`;

describe.skipIf(await lacks('bubblewrap'))('the namespace made in Perl', () => {
  it('is what commands get', async () => {
    expect((await guardSupport()).confinement?.inPerl).toBeDefined();
  });

  it.each(process.getuid?.() === 0 ? [false, true] : [true])(
    "is bubblewrap's, with a user namespace: %s",
    (userNamespace) => {
      const names = [
        'home/token',
        'home/outputs/a',
        'home/tree/b',
        'home/one',
        'above/held/open/c',
        'file',
        'key',
      ];
      const cwd = scratch(Object.fromEntries(names.map((name) => [name, `text of ${name}\n`])));
      const entries: AccessList = [
        ['key', 'none'],
        ['file', 'read'],
        ['home', 'none'],
        ['home/one', 'read'],
        ['home/tree', 'write'],
        ['above/held', 'read'],
        ['home/outputs', 'read'],
        ['above/held/open', 'write'],
      ];
      const list: AccessList = entries.map(([name, access]) => [join(cwd, name), access]);
      const where = { home: join(cwd, 'home'), cwd };
      const seenUnder = ([program, ...args]: string[]) =>
        execFileSync(program!, [...args, 'bash', '-c', LOOK], { encoding: 'utf8' });

      const seen = seenUnder(perlCommand('perl', namespaceGuard(userNamespace, list, where)!));
      expect(seen).toBe(seenUnder(bubblewrapCommand({ program: 'bwrap', userNamespace }, list, where)));
      expect(seen).toContain('text of home/outputs/a');
      expect(seen).not.toMatch(/text of (home\/token|key)/);
    },
  );
});
