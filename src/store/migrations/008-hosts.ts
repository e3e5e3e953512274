import type { Db } from '../store.js';
import { createTable, integer, key, text } from './columns.js';

export async function createHosts(db: Db): Promise<void> {
  await createTable(db, 'hosts', { id: key, name: text, pool: text, seenAt: integer });
}
