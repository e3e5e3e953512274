// Sessions and turns name a set of metadata by its id. Work that they start inherits that id.
import type { SelectQueryBuilder } from 'kysely';
import { digest } from '../text/ids.js';
import { allRows } from './precompiled.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { Metadata, MetadataTable } from './tables/metadata.js';

/** Returns the set's id, or null for an empty one. Saving a set again is harmless. */
export async function saveMetadata({ db }: Tx, rootId: string, metadata: Metadata): Promise<string | null> {
  const pairs = Object.entries(metadata).sort(([a], [b]) => (a < b ? -1 : 1));
  if (pairs.length === 0) return null;
  const id = digest(JSON.stringify([rootId, pairs]));
  await db
    .insertInto('metadata')
    .values(pairs.map(([name, value]) => ({ id, rootId, name, value })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return id;
}

/** For the `metadataId` of a new row: its own, or else that of the session `from`. */
export function inheritedMetadata(
  db: Db,
  { metadataId }: { metadataId?: string | null },
  from: string | null | undefined,
): SelectQueryBuilder<Tables, 'sessions', { metadataId: string | null }> | string | null {
  if (metadataId !== undefined || !from) return metadataId ?? null;
  return db.selectFrom('sessions').select('metadataId').where('id', '=', from);
}

const rowsOfSet = allRows((db, id: string) =>
  db.selectFrom('metadata').select(['name', 'value']).where('id', '=', id).orderBy('name'),
);

/** Of a session or a turn that has been read. Undefined if it has none. */
export async function metadataOf(
  db: Db,
  { metadataId }: { metadataId: string | null },
): Promise<Metadata | undefined> {
  return metadataId === null ? undefined : toMetadata(await rowsOfSet(db, metadataId));
}

function metadataById(table: 'turns' | 'sessions'): (db: Db, id: string) => Promise<Metadata | undefined> {
  const rowsOf = allRows((db, id: string) =>
    db
      .selectFrom('metadata')
      .select(['name', 'value'])
      .where('id', '=', db.selectFrom(table).select('metadataId').where('id', '=', id))
      .orderBy('name'),
  );
  return async (db, id) => toMetadata(await rowsOf(db, id));
}

/** What its session had when the turn was submitted. Work that a turn starts has that turn's. */
export const metadataOfTurn = metadataById('turns');

/** A job and a script's run are sessions too. */
export const metadataOfSession = metadataById('sessions');

/** Reads the sets of a whole page of sessions at once, and returns a lookup. */
export async function metadataOfAll(
  db: Db,
  holders: readonly { metadataId: string | null }[],
): Promise<(holder: { metadataId: string | null }) => Metadata | undefined> {
  const ids = [...new Set(holders.flatMap(({ metadataId }) => metadataId ?? []))];
  const rows =
    ids.length === 0
      ? []
      : await db.selectFrom('metadata').selectAll().where('id', 'in', ids).orderBy('name').execute();
  const sets = new Map<string | null, Metadata>();
  for (const { id, name, value } of rows) sets.set(id, { ...sets.get(id), [name]: value });
  return ({ metadataId }) => sets.get(metadataId);
}

function toMetadata(rows: Pick<MetadataTable, 'name' | 'value'>[]): Metadata | undefined {
  return rows.length === 0 ? undefined : Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** Whether `metadata` has every pair of `wanted`. */
export function matchesMetadata(metadata: Metadata | undefined, wanted: Metadata | undefined): boolean {
  return Object.entries(wanted ?? {}).every(([name, value]) => metadata?.[name] === value);
}

/** The ids of the sessions or turns that have every pair of `wanted`, which must not be empty. */
export function idsWithMetadata(
  db: Db,
  table: 'turns' | 'sessions',
  wanted: Metadata,
): SelectQueryBuilder<Tables, 'turns' | 'sessions', { id: string }> {
  const sets = Object.entries(wanted)
    .map(([name, value]) =>
      db.selectFrom('metadata').select('id').where('name', '=', name).where('value', '=', value),
    )
    .reduce((some, others) => some.intersect(others));
  return db.selectFrom(table).select('id').where('metadataId', 'in', sets);
}
