// Values that many rows share, such as an environment or a settings snapshot, are stored once, by their hash.
// They are encrypted, and erased once no work can need them (see erasure.ts). The row stays, as turns still name it.
import { LRUCache } from 'lru-cache';
import { digest } from '../text/ids.js';
import { inBatches } from './batches.js';
import { decrypt, encrypt, keyOf, tryDecrypt } from './encryption.js';
import { ConflictError } from './errors.js';
import { fromJson, type DocumentHash } from './json.js';
import { changeRows, firstRow, requiredRow, sendChange } from './precompiled.js';
import type { Db, Tx } from './store.js';
import { ERASED, type DocumentsTable } from './tables/documents.js';

const LONG_CHARS = 8000;
const MOST_KEPT_CHARS = 32_000_000;

// One hash always gives the same object, so what is compiled from a document can be cached beside it.
const parsed = new LRUCache<string, object>({ max: 5000, maxSize: MOST_KEPT_CHARS });

const upsertDocument = changeRows((db, document: DocumentsTable) =>
  db
    .insertInto('documents')
    .values(document)
    .onConflict((conflict) =>
      conflict
        .column('hash')
        .doUpdateSet((it) => ({ encrypted: it.ref('excluded.encrypted') }))
        .where('documents.encrypted', '=', ERASED),
    ),
);

const insertIfAbsent = sendChange((db, document: DocumentsTable) =>
  db
    .insertInto('documents')
    .values(document)
    .onConflict((conflict) => conflict.doNothing()),
);

const fillIfErased = sendChange((db, { hash, encrypted }: DocumentsTable) =>
  db.updateTable('documents').set({ encrypted }).where('hash', '=', hash).where('encrypted', '=', ERASED),
);

/** An upsert locks even a row that it leaves as it is, and all the items of a job save the same documents. */
async function insertDocument(tx: Tx, document: DocumentsTable): Promise<unknown> {
  if (!tx.locks) return upsertDocument(tx, document);
  await insertIfAbsent(tx, document);
  return fillIfErased(tx, document);
}

const findWhole = firstRow((db, hash: string) =>
  db
    .selectFrom('documents')
    .select('hash')
    .where('hash', '=', hash)
    .where((row) => row('encrypted', 'is', null).or('encrypted', '!=', ERASED)),
);

/** To look for a long document that this process has met costs less than to encrypt it and send it again. */
async function needsSaving({ db }: Tx, hash: string, text: string): Promise<boolean> {
  return text.length < LONG_CHARS || !parsed.has(hash) || !(await findWhole(db, hash));
}

const getRow = requiredRow(
  firstRow((db, hash: string) => db.selectFrom('documents').selectAll().where('hash', '=', hash)),
);

const placeOf = (hash: string): string => `document ${hash}`;

export function encryptedDocument(db: Db, hash: string, value: object): DocumentsTable {
  // What the Config tool chose passes from one turn's snapshot to the next, after any gap.
  const choices = 'choices' in value && typeof value.choices === 'object' ? value.choices : undefined;
  return { hash, body: JSON.stringify({ choices }), encrypted: encrypt(db, placeOf(hash), value) };
}

export async function saveDocument<T extends object>(tx: Tx, value: T): Promise<DocumentHash<T>> {
  const text = JSON.stringify(value);
  if (text === '{}') return savePlainDocument(tx, {} as T);
  const hash = keyOf(tx.db).digest(text);
  if (await needsSaving(tx, hash, text)) await insertDocument(tx, encryptedDocument(tx.db, hash, value));
  return hash as DocumentHash<T>;
}

/** For what belongs to a transcript, such as a system prompt. It is never erased, and needs no key. Never change `value` afterwards. */
export async function savePlainDocument<T extends object>(tx: Tx, value: T): Promise<DocumentHash<T>> {
  const body = JSON.stringify(value);
  const hash = digest(body);
  if (await needsSaving(tx, hash, body)) await insertDocument(tx, { hash, body, encrypted: null });
  keep(hash, value, body);
  return hash as DocumentHash<T>;
}

/**
 * For open work, whose documents are never erased.
 * @throws {ConflictError} if it was erased even so, or encrypted with another key.
 */
export async function loadDocument<T extends object>(db: Db, hash: DocumentHash<T>): Promise<T> {
  const known = parsed.get(hash);
  if (known) return known as T;
  const { body, encrypted } = await getRow(db, hash);
  if (encrypted === ERASED)
    throw new ConflictError('The stored settings of this work were erased after it ended. Start it anew.');
  const value = encrypted === null ? (JSON.parse(body) as T) : (decrypt(db, placeOf(hash), encrypted) as T);
  return keep(hash, value, encrypted ?? body);
}

/** Gives the object that is kept for this hash already, if there is one. */
function keep<T extends object>(hash: string, value: T, text: string): T {
  const known = parsed.get(hash);
  if (!known) parsed.set(hash, value, { size: text.length });
  return (known ?? value) as T;
}

/** For work that may have ended. Undefined if the document was erased, or encrypted with another key. */
export async function findDocument<T extends object>(db: Db, hash: DocumentHash<T>): Promise<T | undefined> {
  const { encrypted } = await getRow(db, hash);
  if (encrypted === ERASED) return undefined;
  if (encrypted === null) return loadDocument(db, hash);
  const value = tryDecrypt(db, placeOf(hash), encrypted) as T | undefined;
  return value && keep(hash, value, encrypted);
}

/** The part of a document that is never erased. */
export async function loadLastingPart<T extends object>(db: Db, hash: DocumentHash<T>): Promise<Partial<T>> {
  return JSON.parse((await getRow(db, hash)).body) as Partial<T>;
}

/** Removes those of these documents that no row names any more. Every column that names one must be listed here. */
export async function releaseDocuments(
  { db }: Tx,
  hashes: Iterable<string | null | undefined>,
): Promise<void> {
  const turns = await db.selectFrom('turns').select(['environment', 'settings']).distinct().execute();
  const sessions = await db.selectFrom('sessions').select(['profile', 'agent']).distinct().execute();
  const jobs = await db.selectFrom('jobs').select(['environment', 'settings']).execute();
  const used = new Set<string | null | undefined>([
    ...[...turns, ...jobs].flatMap(({ environment, settings }) => [environment, settings]),
    ...sessions.flatMap(({ profile, agent }) => [profile, fromJson(agent)?.settings]),
  ]);
  const unused = [...new Set(hashes)].filter(
    (hash): hash is string => typeof hash === 'string' && !used.has(hash),
  );
  for (const batch of inBatches(unused))
    await db.deleteFrom('documents').where('hash', 'in', batch).execute();
}
