import type { Db } from '../store.js';

export async function createPool(db: Db): Promise<void> {
  await db.schema.alterTable('sessions').addColumn('loadedTools', 'text').execute();
  await db.schema.alterTable('grants').addColumn('fingerprints', 'text').execute();
}
