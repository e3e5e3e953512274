import type { Db } from '../store.js';
import { createTable, integer, optionalText, ownedBy, text } from './columns.js';

export async function createTeams(db: Db): Promise<void> {
  await db.schema.createIndex('approvals_group').on('approvals').columns(['groupId', 'status']).execute();
  await createTable(
    db,
    'receipts',
    { callKey: text, sessionId: ownedBy('sessions.id'), outcome: text },
    { primary: ['callKey'], indexes: [['sessionId']] },
  );
  await createTable(
    db,
    'teams',
    { leadId: ownedBy('sessions.id'), rootId: text, name: text, members: optionalText },
    { primary: ['leadId'], unique: [['rootId', 'name']] },
  );
  await createTable(
    db,
    'sharedTasks',
    {
      rootId: ownedBy('sessions.id'),
      number: integer,
      status: text,
      holderId: optionalText,
      owner: optionalText,
      subject: text,
      details: text,
    },
    { primary: ['rootId', 'number'] },
  );
  await createTable(
    db,
    'taskLinks',
    { rootId: ownedBy('sessions.id'), blocked: integer, blocker: integer },
    { primary: ['rootId', 'blocked', 'blocker'], indexes: [['rootId', 'blocker']] },
  );
}
