import type { Db } from '../store.js';
import { createTable, integer, key, optionalInteger, optionalText, serial, text } from './columns.js';

export async function createAccess(db: Db): Promise<void> {
  await createTable(
    db,
    'tokens',
    {
      hash: key,
      name: text,
      role: text,
      mayApprove: integer,
      createdBy: text,
      createdAt: integer,
      expiresAt: optionalInteger,
      lastUsedAt: optionalInteger,
    },
    { unique: [['name']] },
  );
  await createTable(db, 'signIns', { hash: key, kind: text, parentHash: text, expiresAt: integer });
  await createTable(
    db,
    'audit',
    { id: serial, at: integer, rootId: optionalText, sessionId: optionalText, body: text },
    { indexes: [['at'], ['rootId']] },
  );
  await createTable(
    db,
    'requests',
    { key, fingerprint: text, answer: text, createdAt: integer },
    { indexes: [['createdAt']] },
  );
}
