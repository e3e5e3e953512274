import { SqliteAdapter, sql } from 'kysely';
import type { Db } from './store.js';

/** Whether other machines may be using this store. */
export function isShared(db: Db): boolean {
  return !(db.getExecutor().adapter instanceof SqliteAdapter);
}

/** The database's own time. Hosts' clocks differ, so a time that one writes and another judges must come from here. */
export async function storeTime(db: Db): Promise<number> {
  if (!isShared(db)) return Date.now();
  const { now } = await db
    .selectNoFrom(sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::float8`.as('now'))
    .executeTakeFirstOrThrow();
  return now;
}
