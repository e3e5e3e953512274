import type { Db } from '../store.js';
import { createTable, integer, ownedBy, text } from './columns.js';

export async function createMcpCalls(db: Db): Promise<void> {
  await createTable(
    db,
    'mcpCalls',
    {
      turnId: ownedBy('turns.id'),
      identity: text,
      work: text,
      state: text,
      request: text,
      clientSession: text,
      process: text,
      askedAt: integer,
    },
    { primary: ['turnId'], indexes: [['identity', 'state'], ['request']] },
  );
}
