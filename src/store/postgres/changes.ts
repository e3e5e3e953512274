// What a statement changes, and what a scoped write needs for that.
import {
  DeleteQueryNode,
  InsertQueryNode,
  TableNode,
  UpdateQueryNode,
  ValuesNode,
  type OperationNode,
  type RootOperationNode,
} from 'kysely';
import { TABLES_BY_LOCK, type LockKind } from '../scopes.js';
import type { Tables } from '../tables.js';
import type { Reach } from './locks.js';

type Names = readonly (keyof Tables)[];

/** Running totals, which all the agents of a job or a project add to. */
export const SUMS: Names = ['usage', 'spending', 'jobSpending'];

/** Rows are added to these with the commit, so that no lock on them is held over a round trip. */
const ADDED_AT_COMMIT: Names = ['events', ...SUMS];

/** Each row has one owner, or is the same whoever writes it. */
const OPEN_TO_ALL: Names = ['documents', 'errands', 'holds', 'journal', 'outbox', 'requests'];

/** A table that is named nowhere here, as a new one is, may be changed only by a write that runs alone. */
const OF_A_TREE: Names = [
  ...(['lane', 'item', 'session', 'script', 'tickets'] as const).flatMap((kind) => TABLES_BY_LOCK[kind]),
  'itemDependencies',
  'jobActions',
  'jobs',
  'repoItems',
];

export interface Change {
  table: keyof Tables;
  isInsert: boolean;
}

/** Undefined for any other statement than a plain insert, update or delete. */
export function changeOf(query: RootOperationNode): Change | undefined {
  let target: OperationNode | undefined;
  if (InsertQueryNode.is(query)) target = query.into;
  else if (UpdateQueryNode.is(query)) target = query.table;
  else if (DeleteQueryNode.is(query)) target = query.from.froms[0];
  if (!target || !TableNode.is(target)) return undefined;
  return { table: target.table.identifier.name as keyof Tables, isInsert: InsertQueryNode.is(query) };
}

export function isAddedAtCommit({ table, isInsert }: Change): boolean {
  return isInsert && ADDED_AT_COMMIT.includes(table);
}

/** How far a write that holds these kinds of lock must reach to change the table. */
export function reachFor({ table }: Change, held: Iterable<LockKind>): Reach {
  if (OPEN_TO_ALL.includes(table)) return 'scope';
  for (const kind of held) if ((TABLES_BY_LOCK[kind] as Names).includes(table)) return 'scope';
  return OF_A_TREE.includes(table) ? 'tree' : 'store';
}

/** How many rows it changes, if that is known beforehand: an insert that can skip no row adds them all, or fails. */
export function certainCount(query: RootOperationNode): number | undefined {
  if (!InsertQueryNode.is(query) || query.returning || !query.values || !ValuesNode.is(query.values))
    return undefined;
  const { doNothing, updateWhere } = query.onConflict ?? {};
  return doNothing || updateWhere ? undefined : query.values.values.length;
}
