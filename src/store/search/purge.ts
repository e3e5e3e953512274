import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'kysely';
import { isShared } from '../clock.js';
import type { Store, Tx } from '../store.js';

/** Few enough that other writers hardly wait. */
const PAGES_AT_ONCE = 100;

/**
 * SQLite's index only marks a deleted row, and its words stay in the file until the index is merged into one piece.
 * Its `secure-delete` option is no way out: in 3.45 it is slow, and makes `quick_check` call a sound store damaged.
 * PostgreSQL's own vacuum does the same for its index.
 */
export async function purgeIndex(store: Store): Promise<void> {
  if (isShared(store.db)) return;
  // A negative number begins a merge of everything, and a positive one goes on with it.
  for (let pages = -PAGES_AT_ONCE; await store.write((tx) => merge(tx, pages)); pages = PAGES_AT_ONCE)
    await nextTurn();
}

/** False if there was nothing left to do, which FTS5 shows by changing fewer than two rows. */
async function merge(tx: Tx, pages: number): Promise<boolean> {
  const changes = async (): Promise<number> =>
    (await tx.db.selectNoFrom(sql<number>`total_changes()`.as('count')).executeTakeFirstOrThrow()).count;
  tx.maySyncLater = true;
  const before = await changes();
  await sql`insert into search_index (search_index, rank) values ('merge', ${sql.lit(pages)})`.execute(tx.db);
  return (await changes()) - before >= 2;
}
