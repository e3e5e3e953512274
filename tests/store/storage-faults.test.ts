import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { createHome } from '../../src/config/home.js';
import { createLog } from '../../src/engine/log.js';
import { saveDocument } from '../../src/store/documents.js';
import { openStore } from '../../src/store/open.js';
import { checkpoint, DAMAGE } from '../disk/damage.js';
import { scratch } from '../support/scratch.js';

const damaged = { code: 'store_damaged', message: expect.stringContaining('restore it from a backup') };

async function usedStore() {
  const file = join(scratch(), 'store.db');
  const store = await openStore(file);
  await store.write((tx) =>
    saveDocument(Object.assign(tx, { topics: new Set(['event'] as const) }), { kept: true }),
  );
  await store.close();
  checkpoint(file);
  return file;
}

async function documentsIn(file: string) {
  const store = await openStore(file);
  return store.db.selectFrom('documents').select('body').execute().finally(store.close);
}

test.each(['a garbage header', 'half its length', 'no bytes left'])(
  'a store with %s is refused, and left as it is',
  async (kind) => {
    const sound = await usedStore();
    // Another name, since this process may still hold the first one open.
    const file = join(scratch({ 'store.db': readFileSync(sound), 'store.db-bell': '.' }), 'store.db');
    DAMAGE[kind]!(file, 'documents');
    const harmed = readFileSync(file);
    await expect(openStore(file)).rejects.toMatchObject(damaged);
    expect(readFileSync(file).equals(harmed)).toBe(true);

    writeFileSync(file, readFileSync(sound));
    expect(await documentsIn(file)).toHaveLength(1);
  },
);

test('a bad page that one process meets stops the writes of all, and the next start', async () => {
  const file = join(scratch({ 'store.db': readFileSync(await usedStore()) }), 'store.db');
  DAMAGE['a bad page']!(file, 'documents');
  const other = await openStore(file);
  onTestFinished(other.close);
  await expect(documentsIn(file)).rejects.toMatchObject(damaged);
  await expect(other.write(({ db }) => db.deleteFrom('outbox').execute())).rejects.toMatchObject(damaged);
  await expect(openStore(file)).rejects.toMatchObject(damaged);
});

test('a store that was removed on purpose is begun afresh', async () => {
  const file = join(scratch({ 'store.db-bell': '.', 'store.db-damaged': '' }), 'store.db');
  expect(await documentsIn(file)).toEqual([]);
});

test('a write with no room says so, and the next one with room succeeds', async () => {
  const store = await openStore(await usedStore());
  onTestFinished(store.close);
  const allow = (pages: number) =>
    store.write(({ db }) => sql.raw(`pragma max_page_count = ${pages}`).execute(db));
  const save = () => store.write((tx) => saveDocument(tx, { text: 'x'.repeat(100_000) }));
  await allow(1);
  await expect(save()).rejects.toMatchObject({ code: 'disk_full' });
  await allow(100_000);
  await save();
  expect(await store.db.selectFrom('documents').select('hash').execute()).toHaveLength(2);
});

test.skipIf(!existsSync('/dev/full'))('a log on a full disk does not throw', () => {
  const home = createHome({ HOLDFAST_HOME: scratch() });
  symlinkSync('/dev/full', join(home.logs, 'worker.log'));
  expect(() => createLog(home, 'worker').error('lost')).not.toThrow();
});
