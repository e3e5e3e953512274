import type { Insertable, Selectable, Updateable } from 'kysely';
import { firstRow, sendChange } from './precompiled.js';
import { change, deleteBy, insertInto, selectMany } from './queries.js';
import { needLock } from './scopes.js';
import type { Db, Tx } from './store.js';
import type { ItemsTable, ItemState, ItemStatus } from './tables/items.js';

/** The job's own steps go through a lane like items do. Real items count from 1. */
export const CANARY_POSITION = 0;
export const FINAL_POSITION = -1;

/** Below those, each of the job's actions has a position. */
export function actionPosition(number: number): number {
  return FINAL_POSITION - number;
}

export function actionNumber(position: number): number {
  return FINAL_POSITION - position;
}

export function isAction({ position }: { position: number }): boolean {
  return position < FINAL_POSITION;
}

export type Item = Selectable<ItemsTable>;

export function itemId(jobId: string, position: number): string {
  if (isAction({ position })) return `${jobId}-action${actionNumber(position)}`;
  return `${jobId}-${position === FINAL_POSITION ? 'final' : position === CANARY_POSITION ? 'canary' : position}`;
}

type Incarnation = Pick<Item, 'id' | 'generation'>;

/** Names the journal's claims on its moves. */
export function itemClaim({ id, generation, version }: Incarnation & Pick<Item, 'version'>): string {
  return `${generation === 0 ? id : `${id}@${generation}`}.v${version}`;
}

/** The session of its commands and fixed calls. */
export function itemSession({ id, generation }: Incarnation): string {
  return generation === 0 ? id : `${id}-g${generation}`;
}

export function freshState(round: number = 0): ItemState {
  return { phase: 'start', round, attempts: 0, conflicts: 0 };
}

export const findItem = firstRow((db, id: string) => db.selectFrom('items').selectAll().where('id', '=', id));

/** Begun, and not ended. */
export const OPEN_STATUSES: ItemStatus[] = ['running', 'waiting', 'ready'];

export const ENDED_STATUSES: ItemStatus[] = ['succeeded', 'unchanged', 'reverted', 'failed'];

export const itemsWith = selectMany((db, jobId: string, statuses: ItemStatus[]) =>
  db.selectFrom('items').selectAll().where('jobId', '=', jobId).where('status', 'in', statuses),
);

const changeItem = sendChange((db, id: string, changes: Updateable<ItemsTable>) =>
  db.updateTable('items').set(changes).where('id', '=', id),
);

export async function updateItem(tx: Tx, id: string, changes: Updateable<ItemsTable>): Promise<void> {
  needLock(tx, 'item', id);
  await changeItem(tx, id, changes);
}

/** How many real items have this status. */
export async function countItems(db: Db, jobId: string, status: ItemStatus): Promise<number> {
  const { count } = await db
    .selectFrom('items')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('jobId', '=', jobId)
    .where('status', '=', status)
    .where('position', '>', 0)
    .executeTakeFirstOrThrow();
  return count;
}

export const insertItem = insertInto('items');
export const deleteItem = deleteBy('items', 'id');

export const itemInputs = selectMany((db, jobId: string) =>
  db.selectFrom('items').select(['key', 'columns']).where('jobId', '=', jobId).where('position', '>', 0),
);

export async function hasItems(
  db: Db,
  jobId: string,
  statuses: ItemStatus[],
  host?: string,
): Promise<boolean> {
  const items = db
    .selectFrom('items')
    .select('id')
    .where('jobId', '=', jobId)
    .where('status', 'in', statuses);
  return (await (host === undefined ? items : items.where('host', '=', host)).limit(1).execute()).length > 0;
}

export const addMissingItems = change((db, rows: Insertable<ItemsTable>[]) =>
  db
    .insertInto('items')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);
