import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { checkOut, land, openBranch, type JobRepo } from '../../../src/jobs/git/index.js';
import { missing } from '../../support/programs.js';
import { job, sh } from './fixture.js';

function startWorker(repo: JobRepo, path: string, items: string[]) {
  const args = [
    '--import',
    'tsx',
    join(import.meta.dirname, 'worker.ts'),
    JSON.stringify({ repo, path, items }),
  ];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, ended: once(child, 'close') };
}

/** The shells that a worker is running git in. Each leads a process group. */
function childrenOf(pid: number) {
  const list = `/proc/${pid}/task/${pid}/children`;
  return existsSync(list) ? readFileSync(list, 'utf8').split(' ').filter(Boolean).map(Number) : [];
}

describe.skipIf(missing('git'))('after a crash', () => {
  it(
    'lands each item once while processes race for the same items and are killed',
    { timeout: 180_000 },
    async () => {
      const { top, root, repo } = await job();
      const items = Array.from({ length: 8 }, (_, index) => `i${index}`);
      const told = new Set<string>();
      let kills = 0;
      const race = async (slot: number) => {
        const left = slot === 0 ? items.toReversed() : [...items];
        for (let round = 0; left.length > 0; round++) {
          const { child, ended } = startWorker(repo, join(top, 'pool', `${slot}`), left);
          const lines = createInterface(child.stdout).on('line', (line) => {
            told.add(line);
            left.shift();
          });
          if (round < 2) {
            await Promise.race([once(lines, 'line'), ended]);
            // This chooses where the kill falls. Any place must do.
            await sleep((slot * 53 + round * 97) % 200);
            child.kill('SIGSTOP');
            for (const pid of (slot + round) % 2 ? childrenOf(child.pid!) : [])
              sh(top, `kill -9 -${pid} || true`);
            if (child.kill('SIGKILL')) kills++;
          }
          expect((await ended)[0] ?? 0).toBe(0);
        }
      };
      await Promise.all([0, 1, 2].map(race));
      expect(kills).toBeGreaterThan(2);
      const log = sh(root, 'git log --format="%s %H" main..work').split('\n');
      expect(log).toHaveLength(items.length);
      expect(new Set(log)).toEqual(told);
      expect(sh(root, 'git diff --name-only main work').split('\n')).toEqual(
        items.map((item) => `item-${item}`).toSorted(),
      );
      expect(
        sh(
          root,
          'git fsck --no-dangling; git for-each-ref refs/holdfast/job_1/work; find .git -name "*.lock"',
        ),
      ).toBe('');
    },
  );

  it('lands the work of 13 worktrees at once', async () => {
    const { top, root, repo, prepare } = await job();
    const slots = Array.from({ length: 13 }, (_, slot) => `${slot}`);
    await Promise.all(
      slots.map(async (slot) => land(repo, await prepare(slot, `touch ${slot}`, join(top, 'pool', slot)))),
    );
    expect(sh(root, 'git rev-list --count main..work; git diff --name-only main work | grep -c .')).toBe(
      '13\n13',
    );
  });

  it("waits for a dead worker's git before it uses the worktree", async () => {
    const { top, root, repo, path } = await job({ 'a.txt': 'a\n', '.gitattributes': 'a.txt filter=slow\n' });
    const filter = `if mkdir "${top}/held"; then until [ -e "${top}/go" ]; do sleep 0.05; done; touch "${path}/late"; fi; cat`;
    sh(root, `git config filter.slow.smudge '${filter}'`);
    onTestFinished(() => void sh(top, 'touch go'));
    const { child, ended } = startWorker(repo, path, ['1']);
    await expect.poll(() => existsSync(join(top, 'held'))).toBe(true);
    child.kill('SIGKILL');
    await ended;
    const next = checkOut(repo, path);
    expect(await Promise.race([next, sleep(500, 'waiting')])).toBe('waiting');
    sh(top, 'touch go');
    await next;
    expect(sh(path, 'ls; git status --short')).toBe('a.txt');
  });

  const OWN = 'refs/holdfast/job_1';

  it.each([
    ['the record', `git update-ref ${OWN}/tip/work main; git branch -f work main`],
    ['the branch', `git update-ref ${OWN}/tip/work main`],
    ['the tip', ''],
  ])('finishes a landing that stopped after %s, despite its locks', async (_step, undo) => {
    const { root, repo, prepare } = await job();
    const work = await prepare('1', 'touch one');
    await land(repo, work);
    sh(
      root,
      `${undo}\ngit update-ref ${OWN}/work/1 ${work.commit}; cd .git
      touch -t 200001010000 refs/heads/work.lock ${OWN}/tip/work.lock ${OWN}/landed/1.lock ${OWN}/work/1.lock`,
    );
    const landing = await land(repo, work);
    expect(landing).toEqual({ kind: 'landed', commit: sh(root, `git rev-parse ${OWN}/tip/work`) });
    expect(sh(root, `git rev-list --count main..work; git for-each-ref ${OWN}/work`)).toBe('1');
  });

  it('removes the lock on all refs only if a killed git of its own left it', async () => {
    const { root, repo, prepare } = await job();
    const work = await prepare('1', 'touch one');
    sh(root, 'git config core.packedRefsTimeout 0; touch -t 200001010000.01 .git/packed-refs.lock');
    await expect(land(repo, work)).rejects.toMatchObject({
      name: 'Error',
      message: expect.stringContaining('packed-refs.lock'),
    });
    sh(root, 'touch -t 200001010000.00 .git/holdfast/refs/running');
    expect(await land(repo, work)).toEqual({ kind: 'landed', commit: sh(root, 'git rev-parse work') });
    expect(sh(root, 'git rev-list --count main..work')).toBe('1');
  });

  it.each([`git update-ref -d ${OWN}/tip/work`, `git update-ref -d ${OWN}/tip/work; git branch -D work`])(
    'finishes opening a branch: %s',
    async (undo) => {
      const { root, repo, base, complete } = await job();
      sh(root, undo);
      expect(await openBranch({ ...repo, directory: root, base: 'HEAD' })).toMatchObject({ base });
      expect(await complete('1', 'touch one')).toMatchObject({ kind: 'landed' });
    },
  );
});
