import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ComparisonOperator } from 'kysely';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bootId, identify } from '../../src/processes/identity.js';
import { loadDocument, saveDocument } from '../../src/store/documents.js';
import { journaled, type Attempt } from '../../src/store/journal.js';
import { toJson } from '../../src/store/json.js';
import { openStore } from '../../src/store/open.js';
import { allRows, changeRows, firstRow } from '../../src/store/precompiled.js';
import { knownHash, rememberFiles } from '../../src/store/sessions.js';
import type { Tx } from '../../src/store/store.js';
import type { OutboxMessage } from '../../src/store/tables/outbox.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';

const MAIL = toJson<OutboxMessage>({ action: 'wake', id: '' });
// A locale in which letters do not sort as bytes do.
const ENGLISH = "template template0 locale_provider icu icu_locale 'en'";

const BACK_ENDS = [
  { name: 'SQLite', locate: () => join(scratch(), 'store.db') },
  ...(missingPostgres() ? [] : [{ name: 'PostgreSQL', locate: () => createDatabase(undefined, ENGLISH) }]),
];

async function open(file: string) {
  const store = await openStore(file);
  onTestFinished(() => store.close());
  return store;
}

describe.each(BACK_ENDS)('the store on $name', ({ locate }) => {
  it('is created once when several open it together', async () => {
    const file = locate();
    const [first, second] = await Promise.all([open(file), open(file), open(file)]);
    const hash = await first.write((tx) => saveDocument(tx, { text: 'a\0b\uD800' }));
    expect(await loadDocument(second.db, hash)).toEqual({ text: 'a\0b\uD800' });
  });

  it('keeps nothing of a transaction that fails', async () => {
    const store = await open(locate());
    await expect(
      store.write((tx) => saveDocument(tx, {}).then(() => Promise.reject(new Error('no')))),
    ).rejects.toThrow('no');
    expect(await store.db.selectFrom('documents').selectAll().execute()).toEqual([]);
  });

  it('runs writes one at a time across handles, and numbers rows in the order of their commits', async () => {
    const file = locate();
    const stores = [await open(file), await open(file), await open(file)] as const;
    const count = async ({ db }: Tx) => {
      const { rows } = await db
        .selectFrom('outbox')
        .select(({ fn }) => fn.countAll<number>().as('rows'))
        .executeTakeFirstOrThrow();
      await db.insertInto('outbox').values({ host: '', mail: MAIL, createdAt: rows }).execute();
    };
    await Promise.all(stores.flatMap((store) => Array.from({ length: 10 }, () => store.write(count))));
    const rows = await stores[0].db.selectFrom('outbox').select('createdAt').orderBy('id').execute();
    expect(rows.map(({ createdAt }) => createdAt)).toEqual([...Array(30).keys()]);
  });

  it('gives a query the same meaning on either back end', async () => {
    const { db, ...store } = await open(locate());
    const hosts = ['B', 'Z', '_', 'a', 'a\\b', 'É', 'é', '😀'];
    const createdAt = 2 ** 48;
    await store.write((tx) =>
      tx.db
        .insertInto('outbox')
        .values(hosts.toReversed().map((host) => ({ host, mail: MAIL, createdAt })))
        .execute(),
    );
    const where = async (column: 'host' | 'createdAt', operator: ComparisonOperator, value: unknown) => {
      const query = db.selectFrom('outbox').select('host').orderBy('host');
      return (await query.where(column, operator, value as never).execute()).map(({ host }) => host);
    };
    expect(await where('host', 'not in', [])).toEqual(hosts);
    expect(await where('host', 'in', [])).toEqual([]);
    expect(await where('host', 'in', [...Array(32_000).keys()].map(String).concat('a'))).toEqual(['a']);
    expect(await where('host', 'like', 'b')).toEqual(['B']);
    expect(await where('host', 'like', 'é')).toEqual(['é']);
    expect(await where('host', 'like', 'a\\%')).toEqual(['a\\b']);
    expect(await where('host', '=', 'no\0\uD800')).toEqual([]);
    expect(await where('createdAt', '>', createdAt - 0.25)).toEqual(hosts);
    expect(await where('createdAt', '>', 1e30)).toEqual([]);
    const totals = db
      .selectFrom('outbox')
      .select(({ fn, val, exists }) => [
        fn.sum('createdAt').as('sum'),
        fn.countAll().as('rowCount'),
        val(7).as('given'),
        exists(db.selectFrom('outbox').select('id')).as('any'),
      ]);
    expect(await totals.execute()).toEqual([{ sum: createdAt * 8, rowCount: 8, given: 7, any: 1 }]);
  });

  it('runs a precompiled query with the values of each call, whatever their shape', async () => {
    const store = await open(locate());
    const add = changeRows((db, host: string, createdAt: number) =>
      db.insertInto('outbox').values({ host, createdAt, mail: MAIL }),
    );
    const change = changeRows((db, host: string, changes: { host?: string; createdAt?: number }) =>
      db.updateTable('outbox').set(changes).where('host', '=', host),
    );
    const later = allRows((db, hosts: string[], time: number) =>
      db
        .selectFrom('outbox')
        .select('host')
        .where('host', 'in', hosts)
        .where('createdAt', '>', time)
        .orderBy('id'),
    );
    await store.write(async (tx) => {
      await add(tx, 'a', 1);
      await add(tx, "b'?", 2);
      expect(await change(tx, 'a', { host: undefined, createdAt: 3 })).toBe(true);
      expect(await change(tx, 'a', { host: 'c', createdAt: undefined })).toBe(true);
      expect(await change(tx, 'a', { createdAt: 4 })).toBe(false);
    });
    expect(await later(store.db, ['c', "b'?"], 1)).toEqual([{ host: 'c' }, { host: "b'?" }]);
    expect(await later(store.db, ['c', "b'?"], 2.5)).toEqual([{ host: 'c' }]);
    expect(await later(store.db, ['c\0'], 0)).toEqual([]);
    expect(await later(store.db, [], 0)).toEqual([]);

    const computing = firstRow((db, id: number) =>
      db
        .selectFrom('outbox')
        .selectAll()
        .where('id', '=', id + 1),
    );
    expect(() => computing(store.db, 1)).toThrow('cannot compute with its arguments');
  });

  it('gives a query for one row its own parameters, after the same query was run for all rows', async () => {
    const store = await open(locate());
    const rows = ['a', 'b'].map((host) => ({ host, mail: MAIL, createdAt: 0 }));
    await store.write(({ db }) => db.insertInto('outbox').values(rows).execute());
    const build = (db: Tx['db'], host: string) =>
      db.selectFrom('outbox').select('host').where('host', '=', host);
    expect(await allRows(build)(store.db, 'a')).toEqual([{ host: 'a' }]);
    expect(await firstRow(build)(store.db, 'b')).toEqual({ host: 'b' });
  });

  it('shows readers every commit at once, and nothing before it', async () => {
    const file = locate();
    const [store, other] = [await open(file), await open(file)];
    const newest = firstRow((db) => db.selectFrom('outbox').select('host').orderBy('id', 'desc'));
    const add = ({ db }: Tx, host: string) =>
      db.insertInto('outbox').values({ host, mail: MAIL, createdAt: 0 }).execute();
    const hosts = async () => (await store.db.selectFrom('outbox').select('host').execute()).length;
    for (const round of [0, 1, 2]) {
      await other.write((tx) => add(tx, 'other'));
      // The rows that `newest` left unread must not keep a connection in the past.
      expect(await hosts()).toBe(round * 2 + 1);
      await store.write(async (tx) => {
        await add(tx, 'own');
        expect(await hosts()).toBe(round * 2 + 1);
        expect(await newest(store.db)).toEqual({ host: 'other' });
      });
      expect(await newest(store.db)).toEqual({ host: 'own' });
    }
  });

  it('remembers a file whose path is too long for an index', async () => {
    const store = await open(locate());
    // Random, since PostgreSQL compresses a key.
    const path = `/${randomBytes(3000).toString('base64')}`;
    const session = { id: 's', rootId: 's', host: 'h', workspace: '/', cwd: '/', createdAt: 0 };
    await store.write(async (tx) => {
      await tx.db.insertInto('sessions').values(session).execute();
      for (const hash of ['old', 'new']) await rememberFiles(tx, 's', { [path]: hash });
    });
    expect(await knownHash(store.db, 's', path)).toBe('new');
    expect(await knownHash(store.db, 's', `${path}x`)).toBeUndefined();
  });

  it('refuses a schema from a later version', async () => {
    const file = locate();
    await (
      await open(file)
    ).write(({ db }) => db.insertInto('migrations').values({ version: 999, appliedAt: 0 }).execute());
    await expect(openStore(file)).rejects.toThrow(/Upgrade Holdfast/);
  });
});

describe.each(BACK_ENDS)('the journal on $name', ({ locate }) => {
  it('does the work once for attempts that overlap or come later', async () => {
    const store = await open(locate());
    let runs = 0;
    const attempt = () => journaled(store, 'k', async () => (runs += 1));
    expect([...(await Promise.all([attempt(), attempt(), attempt()])), await attempt()]).toEqual([
      1, 1, 1, 1,
    ]);
  });

  it("hands a retry its first attempt's intent", async () => {
    const store = await open(locate());
    const failing = journaled(store, 'k', (attempt) =>
      attempt.recordIntent({ step: 1 }).then(() => Promise.reject(new Error('fault'))),
    );
    await expect(failing).rejects.toThrow('fault');
    expect(await journaled(store, 'k', async ({ isRetry, intent }) => ({ isRetry, intent }))).toEqual({
      isRetry: true,
      intent: { step: 1 },
    });
  });

  it('waits for an owner that lives, even frozen, and takes over when it dies', async () => {
    const store = await open(locate());
    const owner = spawn('sleep', ['600']);
    onTestFinished(() => void owner.kill('SIGKILL'));
    await once(owner, 'spawn');
    owner.kill('SIGSTOP');
    await store.write(({ db }) =>
      db
        .insertInto('journal')
        .values({ key: 'k', owner: toJson(identify(owner.pid!)!), firstBoot: bootId() })
        .execute(),
    );
    let [looks, taken]: [number, Attempt | undefined] = [0, undefined];
    const counted = { ...store, write: ((work) => ((looks += 1), store.write(work))) as typeof store.write };
    const waiting = journaled(counted, 'k', async (attempt) => void (taken = attempt));
    await expect.poll(() => looks).toBeGreaterThan(3);
    expect(taken).toBeUndefined();
    owner.kill('SIGKILL');
    await waiting;
    expect(taken).toMatchObject({ isRetry: true, begunBeforeReboot: false });
  });

  it('does not take a reused pid for the owner', async () => {
    const store = await open(locate());
    const owner = toJson({ ...identify(process.ppid)!, startedAt: 'earlier' });
    await store.write(({ db }) =>
      db.insertInto('journal').values({ key: 'k', owner, firstBoot: 'another boot' }).execute(),
    );
    expect(await journaled(store, 'k', async ({ begunBeforeReboot }) => begunBeforeReboot)).toBe(true);
  });
});

it('names a corrupt file, and leaves it as it is', async () => {
  const file = join(scratch(), 'store.db');
  writeFileSync(file, 'not a database, '.repeat(1000));
  await expect(openStore(file)).rejects.toThrow(`${file} is damaged`);
  expect(readFileSync(file, 'utf8')).toBe('not a database, '.repeat(1000));
});
