import type { Db } from '../store.js';
import { createTable, key, ownedBy, text } from './columns.js';

export async function createAgents(db: Db): Promise<void> {
  for (const column of ['name', 'agent', 'worktreeId']) {
    await db.schema.alterTable('sessions').addColumn(column, 'text').execute();
  }
  await db.schema.createIndex('sessions_name').on('sessions').columns(['rootId', 'name']).unique().execute();
  await db.schema.createIndex('sessions_worktreeId').on('sessions').column('worktreeId').execute();
  await createTable(
    db,
    'descendants',
    { turnId: ownedBy('turns.id'), sessionId: ownedBy('sessions.id') },
    { primary: ['turnId', 'sessionId'], indexes: [['sessionId']] },
  );
  await createTable(
    db,
    'worktrees',
    { id: key, host: text, madeFor: text, state: text, plan: text },
    { indexes: [['state']] },
  );
}
