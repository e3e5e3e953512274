import { sql } from 'kysely';
import { withKey } from '../encryption.js';
import { withFacts } from '../facts.js';
import { describeDatabase } from '../location.js';
import { openChangeFeed } from '../logged-topics.js';
import type { KeySource, SecretKey } from '../secret-key.js';
import type { Db, Store } from '../store.js';
import { scrubOnce, unlock } from '../unlock.js';
import { postgresChannel } from './change-feed.js';
import { PREPARE_COMMITS } from './commits.js';
import { Connection, LIMITS, type Limits } from './connection.js';
import { PostgresQueries } from './dialect.js';
import { Pool } from './pool.js';
import { requireOwnSessions } from './pooler.js';
import { Readers } from './readers.js';
import { withRetries } from './retry.js';
import { Writer } from './writer.js';

/** Long enough for a server that is starting too, and short enough for someone who mistyped its address. */
const OPENING_MS = 5000;

export async function openPostgres(url: string, keys: KeySource, given?: Partial<Limits>): Promise<Store> {
  const limits = { ...LIMITS, ...given };
  const closing = new AbortController();
  const within =
    (timeoutMs: number) =>
    <T>(attempt: () => Promise<T>): Promise<T> =>
      withRetries(attempt, { timeoutMs, signal: closing.signal });
  const retry = within(limits.timeoutMs);
  const pool = new Pool(url, limits);
  const readers = new Readers(pool);
  const writer = new Writer(pool, limits);
  let key: SecretKey | undefined;
  const reads = new PostgresQueries((statement) => retry(() => readers.read(statement)));
  const store: Store = {
    db: reads,
    changeFeed: openChangeFeed(postgresChannel(url, limits), reads),
    write: withFacts(async (work, scope) => {
      const { tx, result } = await writer.write(
        (begun) => {
          withKey(begun.db, key);
          store.beforeWrite?.();
          return work(begun);
        },
        scope,
        retry,
      );
      store.changeFeed.notify(tx.topics);
      if (tx.outboxHosts) store.onOutboxMessage?.(tx.outboxHosts);
      return result;
    }),
    async close() {
      closing.abort();
      await writer.close();
      await pool.close();
      await store.changeFeed.close();
    },
  };
  try {
    const opening = within(Math.min(OPENING_MS, limits.timeoutMs));
    await opening(() => pool.use((connection) => requireOwnSessions(connection, url, limits)));
    key = (await writer.write(({ db }) => prepare(db, keys), undefined, opening)).result;
    withKey(store.db, key);
    await scrubOnce(store, () => rewriteTables(url, limits));
  } catch (cause) {
    await store.close();
    throw new Error(
      `Cannot open the store at ${describeDatabase(url)} (HOLDFAST_DATABASE_URL): ${(cause as Error).message}`,
      { cause },
    );
  }
  return store;
}

async function prepare(db: Db, keys: KeySource): Promise<SecretKey> {
  const { rows } = await sql<{ serverEncoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.serverEncoding;
  if (encoding !== 'UTF8')
    throw new Error(`its encoding is ${encoding}. Create the database with ENCODING 'UTF8'`);
  await sql.raw(PREPARE_COMMITS).execute(db);
  return unlock(db, keys);
}

/** Drops the old versions of the rows that were encrypted, and the planner's samples of them. */
async function rewriteTables(url: string, limits: Limits): Promise<void> {
  const connection = await Connection.open(url, limits);
  await connection
    .query('vacuum (full, analyze) documents, webhooks, errands, job_hosts', [], { mayBeSlow: true })
    .finally(() => connection.close());
}
