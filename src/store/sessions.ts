import { sql, type Insertable, type Selectable, type Updateable } from 'kysely';
import { digest } from '../text/ids.js';
import { fromJson } from './json.js';
import { inheritedMetadata } from './metadata.js';
import { changeRows, firstRow, requiredRow, sendChange } from './precompiled.js';
import { change, upsertBy } from './queries.js';
import { needLock, ownNew } from './scopes.js';
import type { Db, Tx } from './store.js';
import type { SessionsTable } from './tables/sessions.js';

export type Session = Selectable<SessionsTable>;

export const findSession = firstRow((db, id: string) =>
  db.selectFrom('sessions').selectAll().where('id', '=', id),
);

export const getSession = requiredRow(findSession);

const changeSession = sendChange((db, id: string, changes: Updateable<SessionsTable>) =>
  db.updateTable('sessions').set(changes).where('id', '=', id),
);

export async function updateSession(tx: Tx, id: string, changes: Updateable<SessionsTable>): Promise<void> {
  needLock(tx, 'session', id);
  await changeSession(tx, id, changes);
}

export const touchSession = requiredRow(
  firstRow((db, id: string, lastActiveAt: number) =>
    db.updateTable('sessions').set({ lastActiveAt }).where('id', '=', id).returningAll(),
  ),
);

/** From the root down to this session. */
export async function ancestry(db: Db, session: Session): Promise<Session[]> {
  if (session.parentId === null) return [session];
  return [...(await ancestry(db, await getSession(db, session.parentId))), session];
}

export function labelOf(session: Session): string {
  return fromJson(session.label) ?? session.id;
}

/** Undefined for a root. */
export function agentTypeOf(session: Session): string | undefined {
  return fromJson(session.agent)?.type;
}

export async function knownHash(db: Db, sessionId: string, path: string): Promise<string | undefined> {
  const row = await db
    .selectFrom('knownFiles')
    .select('hash')
    .where('sessionId', '=', sessionId)
    .where('pathHash', '=', digest(path))
    .executeTakeFirst();
  return row?.hash;
}

const saveKnownFile = upsertBy('knownFiles', 'sessionId', 'pathHash');

export async function rememberFiles(tx: Tx, sessionId: string, files: Record<string, string>): Promise<void> {
  for (const [path, hash] of Object.entries(files)) {
    await saveKnownFile(tx, { sessionId, pathHash: digest(path), hash }, { hash });
  }
}

/** It has its parent's metadata, unless it names a set, or null. */
export async function insertSession(tx: Tx, session: Insertable<SessionsTable>): Promise<void> {
  ownNew(tx, 'session', session.id);
  await insertRow(tx, session);
}

const insertRow = changeRows((db, session: Insertable<SessionsTable>) =>
  db.insertInto('sessions').values({
    ...session,
    lastActiveAt: session.createdAt,
    metadataId: inheritedMetadata(db, session, session.parentId),
  }),
);

export const countClassifierBlock = change((db, id: string) =>
  db
    .updateTable('sessions')
    .set({ classifierStreak: sql`classifier_streak + 1`, classifierBlocks: sql`classifier_blocks + 1` })
    .where('id', '=', id),
);

export async function copyKnownFiles(tx: Tx, from: string, sessionId: string): Promise<void> {
  const files = await tx.db.selectFrom('knownFiles').selectAll().where('sessionId', '=', from).execute();
  for (const known of files) await saveKnownFile(tx, { ...known, sessionId }, { hash: known.hash });
}

export const saveSession = upsertBy('sessions', 'id');
