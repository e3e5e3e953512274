import { join } from 'node:path';
import { createDatabase } from './postgres.js';

/** `npm run test:postgres` runs every test on PostgreSQL. */
export const ON_POSTGRES = process.env.TEST_STORE === 'postgres';

/** What to give `openStore` for a new store, of the kind that this run tests. */
export function newStoreLocation(folder: string): string {
  return ON_POSTGRES ? createDatabase() : join(folder, 'store.db');
}
