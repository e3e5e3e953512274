import type { Db } from '../store.js';

export async function addPolicies(db: Db): Promise<void> {
  await db.schema.alterTable('approvals').addColumn('tally', 'text').execute();
  await db.schema.alterTable('approvals').addColumn('audience', 'text').execute();
  await db.schema.alterTable('approvals').addColumn('dueAt', 'bigint').execute();
  await db.schema.alterTable('tokens').addColumn('groups', 'text').execute();
  await db.schema.alterTable('sessions').addColumn('submitters', 'text').execute();
}
