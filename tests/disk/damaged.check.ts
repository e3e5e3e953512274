import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint, DAMAGE } from './damage.js';
import { contentOf, startWorld } from './world.js';

test('a damaged store is named, nothing runs on it, and work goes on from a backup', async () => {
  const { service, cwd, exec, park } = startWorld();
  const { store } = service.home;
  const approve = await park();
  await service.cli(['down']);
  checkpoint(store);
  const backup = readFileSync(store);

  for (const [kind, harm] of Object.entries(DAMAGE)) {
    harm(store, 'journal');
    const harmed = readFileSync(store);
    const { output } = exec('echo ran >> ran.log');
    await expect
      .poll(() => output.stderr, { message: kind })
      .toMatch(/store\.db is damaged.*restore it from a backup/);
    expect((await service.cli(['doctor'])).stdout, kind).toMatch(/^broken +store/m);
    await service.cli(['down']);
    expect((await service.cli(['up'])).stderr, kind).toContain('store.db is damaged');
    await service.cli(['down']);
    expect(contentOf(join(cwd, 'ran.log')), kind).toBe('');
    if (kind !== 'a bad page') expect(readFileSync(store).equals(harmed), kind).toBe(true);
    // A bad page is found only when it is read, so the turn was accepted. The backup has no such turn.
    for (const suffix of ['-wal', '-shm']) writeFileSync(store + suffix, '');
    writeFileSync(store, backup);
  }
  await approve();
});

test("a damaged engine's database is named, and work goes on without it", async () => {
  const { service, exec, park } = startWorld();
  const folder = join(service.home.root, 'engine');
  const file = join(folder, 'temporal.db');
  const approve = await park();
  await service.cli(['down']);
  checkpoint(file);
  const sound = readFileSync(file);

  for (const [kind, harm] of Object.entries(DAMAGE)) {
    writeFileSync(file, sound);
    harm(file, 'history_node');
    const harmed = readFileSync(file);
    const stderr = expect.stringMatching(`engine's database is damaged.*move ${folder} away`);
    expect(await exec('true').done, kind).toMatchObject({ exitCode: 1, stderr });
    expect(readFileSync(file).equals(harmed), kind).toBe(true);
  }
  expect((await service.cli(['doctor'])).stdout).toMatch(
    /^broken +engine +The engine's database is damaged/m,
  );
  renameSync(folder, `${folder}.damaged`);
  await approve();
});
