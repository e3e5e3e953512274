import { sql } from 'kysely';
import type { Db } from '../store.js';
import { createTable, ownedBy, text } from './columns.js';

export async function createInputs(db: Db): Promise<void> {
  await createTable(
    db,
    'metadata',
    { id: text, rootId: ownedBy('sessions.id'), name: text, value: text },
    { primary: ['id', 'name'], indexes: [['name', 'value'], ['rootId']] },
  );
  for (const table of ['sessions', 'turns']) {
    await db.schema.alterTable(table).addColumn('metadataId', 'text').execute();
    await db.schema
      .createIndex(`${table}_metadataId`)
      .on(table)
      .column('metadataId')
      .where(sql.ref('metadataId'), 'is not', null)
      .execute();
  }
  await createTable(
    db,
    'attachments',
    { turnId: ownedBy('turns.id'), blocks: text },
    { primary: ['turnId'] },
  );
  await db.schema.alterTable('notes').addColumn('attachments', 'text').execute();
}
