import type { Db } from '../store.js';

export async function addCallDelays(db: Db): Promise<void> {
  const calls = db.schema.alterTable('calls');
  await calls.addColumn('backoff', 'text').execute();
  await calls.addColumn('awaitsWorkerSince', 'bigint').execute();
}
