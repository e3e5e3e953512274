import type { Selectable, SelectQueryBuilder } from 'kysely';
import { rootsOwnedBy } from './owners.js';
import { firstRow } from './precompiled.js';
import { findBy, insertInto, selectMany, updateBy } from './queries.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { ClientCallsTable } from './tables/client-calls.js';

export type ClientCall = Selectable<ClientCallsTable>;

export interface ClientCallFilter {
  id?: string;
  session?: string;
  turn?: string;
  tools?: string[];
  /** Only the sessions of this agent's token. */
  owner?: string;
  open?: boolean;
  /** Only those that this submitter may be handed at this time. */
  claimable?: { by: string; at: number };
}

export const insertClientCall = insertInto('clientCalls');
export const updateClientCall = updateBy('clientCalls', 'id');
export const findClientCall = findBy('clientCalls', 'id');
export const clientCallOf = firstRow((db, callKey: string) =>
  db.selectFrom('clientCalls').selectAll().where('callKey', '=', callKey),
);
export const clientCallClaimedWith = findBy('clientCalls', 'claimKey');

/** Oldest first. A list leaves out results, which may be large. */
export const listClientCalls = selectMany((db, filter: ClientCallFilter, limit: number, after?: string) =>
  matching(db, filter)
    .select(['position', 'id', 'sessionId', 'turnId', 'tool', 'status', 'details'])
    .select(['claims', 'claimTimeoutMs', 'createdAt', 'deadline'])
    .where('position', '>', Number(after ?? 0))
    .orderBy('position')
    .limit(limit),
);

export type ListedClientCall = Awaited<ReturnType<typeof listClientCalls>>[number];

function matching(
  db: Db,
  { id, session, turn, tools, owner, open, claimable }: ClientCallFilter,
): SelectQueryBuilder<Tables, 'clientCalls', object> {
  let query = db.selectFrom('clientCalls');
  if (id !== undefined) query = query.where('id', '=', id);
  if (tools) query = query.where('tool', 'in', tools);
  if (owner) query = query.where('rootId', 'in', rootsOwnedBy(db, owner));
  if (open) query = query.where('status', 'in', ['waiting', 'claimed']);
  if (session !== undefined)
    query = query.where((row) => row.or([row('rootId', '=', session), row('sessionId', '=', session)]));
  if (turn !== undefined) {
    const agents = db.selectFrom('descendants').select('sessionId').where('descendants.turnId', '=', turn);
    query = query.where((row) => row.or([row('turnId', '=', turn), row('sessionId', 'in', agents)]));
  }
  if (!claimable) return query;
  // A cancel or a deadline holds at once, even if no worker is there to end the call.
  return query
    .where('status', '=', 'waiting')
    .where('submitter', '=', claimable.by)
    .where('deadline', '>', claimable.at)
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom('calls')
          .innerJoin('turns', 'turns.id', 'calls.turnId')
          .select('calls.key')
          .whereRef('calls.key', '=', 'clientCalls.callKey')
          .where('calls.cancelReason', 'is', null)
          .where('turns.cancelReason', 'is', null),
      ),
    );
}
