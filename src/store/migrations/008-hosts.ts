import type { Db } from '../store.js';
import { createTable, integer, key, optionalInteger, optionalText, ownedBy, text } from './columns.js';

export async function createHosts(db: Db): Promise<void> {
  await createTable(db, 'hosts', {
    id: key,
    name: text,
    pool: text,
    engine: text,
    retiredAt: optionalInteger,
  });
  await createTable(db, 'workers', {
    id: key,
    host: ownedBy('hosts.id'),
    process: text,
    version: text,
    state: text,
    seenAt: integer,
    dueAt: integer,
  });
  await createTable(db, 'errands', {
    id: key,
    host: text,
    kind: text,
    input: text,
    outcome: optionalText,
    expiresAt: optionalInteger,
  });
}
