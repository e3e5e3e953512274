import type { Db } from '../store.js';
import { counter, createTable, integer, ownedBy } from './columns.js';

export async function createTimes(db: Db): Promise<void> {
  const calls = db.schema.alterTable('calls');
  await calls.addColumn('createdAt', 'bigint', (column) => column.notNull().defaultTo(0)).execute();
  for (const column of ['decidedAt', 'startedAt', 'finishedAt'])
    await calls.addColumn(column, 'bigint').execute();
  for (const column of ['retriedAt', 'summary']) await calls.addColumn(column, 'text').execute();
  await createTable(
    db,
    'jobSpending',
    { jobId: ownedBy('jobs.id'), at: integer, tokens: counter, nanos: counter },
    { primary: ['jobId', 'at'] },
  );
  await db.schema
    .createIndex('sessions_parentId_createdAt')
    .on('sessions')
    .columns(['parentId', 'createdAt', 'id'])
    .execute();
  await db.schema.dropIndex('sessions_parentId').execute();
}
