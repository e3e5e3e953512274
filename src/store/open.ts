import pLimit from 'p-limit';
import type { Environment } from '../config/home.js';
import { withKey } from './encryption.js';
import { withFacts } from './facts.js';
import { fileChannel } from './file-channel.js';
import { isDatabaseUrl } from './location.js';
import { openChangeFeed } from './logged-topics.js';
import { keySource, type KeySource } from './secret-key.js';
import { requireSoundStore } from './soundness.js';
import { SqliteConnection, SqliteQueries, whenUnlocked } from './sqlite.js';
import { StorageError } from './storage-faults.js';
import type { Store, Tx } from './store.js';
import { scrubOnce, unlock } from './unlock.js';
import { WalSync } from './wal-sync.js';

/**
 * Opens an SQLite file or a `postgres://` URL, creating the store or bringing its schema up to date.
 * `env` gives the secret key, or names the home that has it.
 */
export async function openStore(
  location: string,
  { env = process.env, ...limits }: { env?: Environment; stallMs?: number; connections?: number } = {},
): Promise<Store> {
  const keys = keySource(location, env);
  if (!isDatabaseUrl(location))
    return openSqlite(location, keys).catch((cause: Error) => {
      if (cause instanceof StorageError) throw cause;
      throw new Error(`Cannot open the store at ${location}: ${cause.message}`, { cause });
    });
  const { openPostgres } = await import('./postgres/open.js');
  return openPostgres(location, keys, limits);
}

async function openSqlite(file: string, keys: KeySource): Promise<Store> {
  requireSoundStore(file);
  const writer = await SqliteConnection.open(file);
  const reader = await SqliteConnection.open(file).catch((error: unknown) => {
    writer.close();
    throw error;
  });
  const db = new SqliteQueries((query) => whenUnlocked(() => writer.query(query)));
  const wal = new WalSync(`${file}-wal`);
  const oneAtATime = pLimit(1);
  // Whoever has the lock is alive, if frozen, and a write that gave up on it would fail a call or a request. Only
  // opening gives up, so that a start that cannot go on says why.
  let timeoutMs: number | undefined = undefined;
  // A commit empties the page cache of every other connection, so the writer reads too whenever it is free.
  const reads = new SqliteQueries((query) =>
    whenUnlocked(() => (writer.inTransaction ? reader : writer).query(query)),
  );
  const store: Store = {
    db: reads,
    changeFeed: openChangeFeed(fileChannel(`${file}-bell`), reads),
    write: withFacts(async (work) => {
      const tx: Tx = { db };
      const checked = (): ReturnType<typeof work> => (store.beforeWrite?.(), work(tx));
      const result = await oneAtATime(() => writer.transaction(checked, timeoutMs));
      if (!tx.maySyncLater || tx.outboxHosts) await wal.sync();
      store.changeFeed.notify(tx.topics);
      if (tx.outboxHosts) store.onOutboxMessage?.(tx.outboxHosts);
      return result;
    }),
    async close() {
      await oneAtATime(async () => {
        await wal.close();
        reader.close();
        writer.close();
      });
      await store.changeFeed.close();
    },
  };
  try {
    withKey(store.db, await store.write((tx) => unlock(tx.db, keys)));
    await scrubOnce(store, () => oneAtATime(() => writer.rewrite()));
    await writer.markInUse();
  } catch (error) {
    await store.close();
    throw error;
  }
  timeoutMs = Infinity;
  return store;
}
