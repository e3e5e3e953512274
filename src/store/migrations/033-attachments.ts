import type { Db } from '../store.js';
import { createTable, ownedBy, text } from './columns.js';

/** Replaces a table that nothing wrote to. */
export async function keepAttachmentsBySession(db: Db): Promise<void> {
  await db.schema.dropTable('attachments').execute();
  await createTable(
    db,
    'attachments',
    { sessionId: ownedBy('sessions.id'), id: text, head: text, content: text },
    { primary: ['sessionId', 'id'] },
  );
}
