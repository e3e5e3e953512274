import type { Db } from '../store.js';
import { createTable, integer, key, optionalInteger, ownedBy, text } from './columns.js';

export async function createApprovalChannels(db: Db): Promise<void> {
  await db.schema
    .alterTable('webhooks')
    .addColumn('options', 'text', (column) => column.notNull().defaultTo('{}'))
    .execute();
  await db.schema.alterTable('webhooks').addColumn('slackSecret', 'text').execute();
  await db.schema.alterTable('deliveries').addColumn('approvalId', 'text').execute();
  await db.schema.createIndex('deliveries_approvalId').on('deliveries').column('approvalId').execute();
  await createTable(
    db,
    'approvalLinks',
    {
      hash: key,
      approvalId: text,
      sessionId: ownedBy('sessions.id'),
      tokenHash: ownedBy('tokens.hash'),
      expiresAt: integer,
      usedAt: optionalInteger,
    },
    { indexes: [['approvalId'], ['sessionId'], ['tokenHash'], ['expiresAt']] },
  );
  await createTable(db, 'slackUsers', {
    id: key,
    tokenHash: ownedBy('tokens.hash'),
    createdBy: text,
    createdAt: integer,
  });
}
