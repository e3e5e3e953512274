import { setImmediate } from 'node:timers/promises';
import type {
  Insertable,
  Selectable,
  SelectQueryBuilder,
  Updateable,
  UpdateQueryBuilder,
  UpdateResult,
} from 'kysely';
import { anyRow, ONE } from './joined.js';
import { inheritedMetadata } from './metadata.js';
import { allRows, changeRows, firstRow, requiredRow, sendChange } from './precompiled.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { TurnsTable } from './tables/turns.js';

export type Turn = Selectable<TurnsTable>;

export const findTurn = firstRow((db, id: string) => db.selectFrom('turns').selectAll().where('id', '=', id));

export const getTurn = requiredRow(findTurn);

const findVersion = firstRow((db, id: string) =>
  db.selectFrom('turns').select('version').where('id', '=', id),
);

/** False if the turn has moved on since it was read. */
export async function isAtVersion(db: Db, { id, version }: Turn): Promise<boolean> {
  return (await findVersion(db, id))?.version === version;
}

const removeClaim = firstRow((db, key: string, turnId: string) =>
  db
    .deleteFrom('journal')
    .where('key', '=', key)
    .returning(db.selectFrom('turns').select('version').where('id', '=', turnId).as('version')),
);

/** Removes an entry of the journal, and answers as `isAtVersion` does. */
export async function endClaim({ db }: Tx, key: string, turn: Turn): Promise<boolean> {
  const removed = await removeClaim(db, key, turn.id);
  return removed ? removed.version === turn.version : isAtVersion(db, turn);
}

export function isOpen(turn: Pick<Turn, 'status'>): boolean {
  return turn.status === 'queued' || turn.status === 'running';
}

function nextOpen(db: Db, sessionId: string): SelectQueryBuilder<Tables, 'turns', object> {
  return db
    .selectFrom('turns')
    .where('sessionId', '=', sessionId)
    .where('finishedAt', 'is', null)
    .orderBy('position')
    .limit(1);
}

/** The running turn of a session, or else the one that is next. */
export const firstOpenTurn = firstRow((db, sessionId: string) => nextOpen(db, sessionId).selectAll());

/** The turns that a call has made, and that have yet to begin. */
export const unbegunTurnsOf = allRows((db, callKey: string) =>
  db
    .selectFrom('turns')
    .select('id')
    .where('parentCall', '=', callKey)
    .where('status', '=', 'running')
    .where('phase', '=', 'new'),
);

export const lastTurn = firstRow((db, sessionId: string) =>
  db.selectFrom('turns').selectAll().where('sessionId', '=', sessionId).orderBy('position', 'desc').limit(1),
);

export const updateTurn = sendChange((db, id: string, changes: Updateable<TurnsTable>) =>
  db.updateTable('turns').set(changes).where('id', '=', id),
);

/** Puts a new turn behind the events that its write has emitted so far, though they have no ids until the commit. */
export const beginAfterOwnEvents = sendChange(
  (db, id: string) =>
    db
      .updateTable('turns')
      .set({ eventsAfter: db.selectFrom('events').select('id').orderBy('id', 'desc').limit(1) })
      .where('id', '=', id),
  'at commit',
);

function atVersion(
  db: Db,
  id: string,
  version: number,
  changes: Updateable<TurnsTable>,
): UpdateQueryBuilder<Tables, 'turns', 'turns', UpdateResult> {
  return db.updateTable('turns').set(changes).where('id', '=', id).where('version', '=', version);
}

const changeAtVersion = changeRows(atVersion);

/** Takes the turn to its next version. False if another attempt has done so since `turn` was read. */
export function advanceVersion(tx: Tx, turn: Turn, changes: Updateable<TurnsTable>): Promise<boolean> {
  return changeAtVersion(tx, turn.id, turn.version, { ...changes, version: turn.version + 1 });
}

const changeAndRead = firstRow((...args: Parameters<typeof atVersion>) => atVersion(...args).returningAll());

/** The same, and gives the turn as it then is. */
export function advanceAndRead(
  tx: Tx,
  turn: Turn,
  changes: Updateable<TurnsTable>,
): Promise<Turn | undefined> {
  return changeAndRead(tx.db, turn.id, turn.version, { ...changes, version: turn.version + 1 });
}

/** What the end of a turn may set going: calls that wait on its topic, its session's next turn, and unread notes. */
export const findFollowers = requiredRow(
  firstRow((db, sessionId: string, topic: string) =>
    db.selectNoFrom([
      anyRow(db.selectFrom('calls').select(ONE).where('waitsFor', '=', topic)).as('hasWaiters'),
      nextOpen(db, sessionId).select('status').as('nextStatus'),
      anyRow(db.selectFrom('notes').select(ONE).where('sessionId', '=', sessionId)).as('hasNotes'),
    ]),
  ),
);

export type TurnEnd = Pick<Turn, 'id' | 'sessionId' | 'finishedAt'>;

const PAGE_ROWS = 5000;

/** Every turn. SQLite answers on this thread, so other work gets its turn between pages. */
export async function listTurnEnds(db: Db): Promise<TurnEnd[]> {
  const first = db
    .selectFrom('turns')
    .select(['id', 'sessionId', 'finishedAt'])
    .orderBy('id')
    .limit(PAGE_ROWS);
  const turns: TurnEnd[] = [];
  for (;;) {
    const page = await first.where('id', '>', turns.at(-1)?.id ?? '').execute();
    turns.push(...page);
    if (page.length < PAGE_ROWS) return turns;
    await setImmediate();
  }
}

/** It has its session's metadata, unless it names a set, or null. */
export const insertTurn = changeRows((db, turn: Insertable<TurnsTable>) =>
  db.insertInto('turns').values({ ...turn, metadataId: inheritedMetadata(db, turn, turn.sessionId) }),
);
