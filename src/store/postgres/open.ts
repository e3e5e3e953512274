import { sql } from 'kysely';
import { migrate } from '../migrations/migrate.js';
import type { Db, Store } from '../store.js';
import { LIMITS, type Limits } from './connection.js';
import { queriesThrough } from './dialect.js';
import { postgresDoorbell } from './doorbell.js';
import { patiently } from './patience.js';
import { Readers } from './readers.js';
import { describeDatabase } from '../location.js';
import { PREPARE_COMMITS, Writer } from './writer.js';

/** Long enough for a server that is starting too, and short enough for someone who mistyped its address. */
const OPENING_MS = 5000;

export async function openPostgres(url: string, given?: Partial<Limits>): Promise<Store> {
  const limits = { ...LIMITS, ...given };
  const closing = new AbortController();
  const within =
    (patienceMs: number) =>
    <T>(attempt: () => Promise<T>): Promise<T> =>
      patiently(attempt, { patienceMs, signal: closing.signal });
  const retry = within(limits.patienceMs);
  const readers = new Readers(url, limits);
  const writer = new Writer(url, limits);
  const store: Store = {
    db: queriesThrough((query) => retry(() => readers.query(query.sql, query.parameters))),
    doorbell: postgresDoorbell(url, limits),
    async write(work) {
      const { tx, result } = await writer.write(work, retry);
      if (tx.hasMail) store.onMail?.();
      return result;
    },
    async close() {
      closing.abort();
      await writer.close();
      await readers.close();
      store.doorbell.close();
    },
  };
  try {
    await writer.write(({ db }) => prepare(db), within(Math.min(OPENING_MS, limits.patienceMs)));
  } catch (cause) {
    await store.close();
    throw new Error(
      `Cannot open the store at ${describeDatabase(url)} (HOLDFAST_DATABASE_URL): ${(cause as Error).message}`,
      { cause },
    );
  }
  return store;
}

async function prepare(db: Db): Promise<void> {
  const { rows } = await sql<{ serverEncoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.serverEncoding;
  if (encoding !== 'UTF8')
    throw new Error(`its encoding is ${encoding}. Create the database with ENCODING 'UTF8'`);
  await sql.raw(PREPARE_COMMITS).execute(db);
  await migrate(db);
}
