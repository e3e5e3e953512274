// Values that many rows share, such as an environment or a settings snapshot, are stored once, by their hash.
import { LRUCache } from 'lru-cache';
import { digest } from './ids.js';
import { changeRows } from './precompiled.js';
import type { Db, Tx } from './store.js';

export type DocumentHash<T extends object> = string & { readonly names: T };

export interface DocumentsTable {
  hash: string;
  body: string;
}

// One hash always gives the same object, so what is compiled from a document can be cached beside it.
const parsed = new LRUCache<string, object>({ max: 200 });

const insertDocument = changeRows((db, document: DocumentsTable) =>
  db
    .insertInto('documents')
    .values(document)
    .onConflict((conflict) => conflict.doNothing()),
);

export async function saveDocument<T extends object>({ db }: Tx, value: T): Promise<DocumentHash<T>> {
  const body = JSON.stringify(value);
  const hash = digest(body);
  await insertDocument(db, { hash, body });
  return hash as DocumentHash<T>;
}

export async function loadDocument<T extends object>(db: Db, hash: DocumentHash<T>): Promise<T> {
  if (!parsed.has(hash)) {
    const row = await db
      .selectFrom('documents')
      .select('body')
      .where('hash', '=', hash)
      .executeTakeFirstOrThrow();
    parsed.set(hash, JSON.parse(row.body) as T);
  }
  return parsed.get(hash) as T;
}
