import type { Db } from '../store.js';
import {
  counter,
  createTable,
  integer,
  key,
  optionalInteger,
  optionalText,
  ownedBy,
  serial,
  text,
} from './columns.js';

export async function createWebhooks(db: Db): Promise<void> {
  await createTable(db, 'webhooks', {
    id: key,
    name: optionalText,
    url: text,
    secret: text,
    format: text,
    events: text,
    status: text,
    consoleUrl: text,
    eventsAfter: integer,
    approvalsAfter: integer,
    notBefore: counter,
    createdAt: integer,
  });
  await createTable(
    db,
    'deliveries',
    {
      position: serial,
      id: text,
      webhookId: ownedBy('webhooks.id'),
      sessionId: ownedBy('sessions.id'),
      groupId: optionalText,
      status: text,
      attempts: counter,
      dueAt: integer,
      createdAt: integer,
      attemptedAt: optionalInteger,
      error: optionalText,
      notification: text,
    },
    {
      unique: [['id']],
      indexes: [['status', 'webhookId', 'dueAt'], ['webhookId', 'position'], ['sessionId']],
    },
  );
}
