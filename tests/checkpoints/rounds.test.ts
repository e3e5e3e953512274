import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cache } from '../../src/checkpoints/folders.js';
import { inNextRound } from '../../src/checkpoints/rounds.js';
import { loadSnapshot, saveSnapshot, type Snapshot } from '../../src/checkpoints/snapshot-files.js';
import { homeAt } from '../../src/config/home.js';
import { commitAll } from '../git/repository.js';
import { scratch } from '../support/scratch.js';

function folder() {
  const [home, root] = [homeAt(scratch()), scratch({ a: 'one' })];
  commitAll(root);
  async function look(
    sessionId: string,
    { signal, meanwhile }: { signal?: AbortSignal; meanwhile?: () => void } = {},
  ) {
    let seen: Snapshot | undefined;
    await inNextRound(home, { sessionId, root }, async (round) => {
      seen = (await round.lookAtAll(undefined, signal)).now;
      meanwhile?.();
    });
    return seen!;
  }
  return { root, look, cache: Cache.of(home, root) };
}

test('sessions that wait together share one look, which is later than each request', async () => {
  const { root, look } = folder();
  let waiting: Promise<Snapshot>[] = [];
  const first = await look('first', {
    meanwhile() {
      writeFileSync(join(root, 'b'), 'new');
      waiting = [look('1', { meanwhile: () => writeFileSync(join(root, 'c'), 'new') }), look('2'), look('1')];
    },
  });
  const names = [first, ...(await Promise.all(waiting))].map(({ files }) =>
    [...files.keys()].sort().join(''),
  );
  expect(names).toEqual(['a', 'ab', 'ab', 'abc']);
});

test("one session's cancel does not cost another its look", async () => {
  const { look } = folder();
  const [, cancelled, other] = await Promise.allSettled([
    look('first'),
    look('1', { signal: AbortSignal.abort() }),
    look('2'),
  ]);
  expect([cancelled.status, other.status]).toEqual(['rejected', 'fulfilled']);
});

test('a snapshot that is the same is stored once, and one that is remembered gives way to the disk', async () => {
  const { look, cache } = folder();
  const snapshot = await look('1');
  const path = join(cache.snapshots, 'open');
  await saveSnapshot(path, snapshot);
  expect(statSync(path).ino).toBe(statSync(cache.latest).ino);

  rmSync(path);
  expect(await loadSnapshot(path)).toBeUndefined();
  writeFileSync(path, '["as an earlier release wrote it",[],[]]');
  expect((await loadSnapshot(path))?.head).toBe('as an earlier release wrote it');
  for (const removed of [cache.latest, cache.contents]) rmSync(removed, { recursive: true });
  expect(existsSync(join(cache.contents, (await look('1')).files.get('a')!.hash))).toBe(true);
});
