import { z } from 'zod';
import { paged, wait as waitMs } from '../../contract/basics.js';
import {
  claimRequest,
  claimView,
  clientCallResult,
  clientCallsPage,
  clientCallsQuery,
  clientCallView,
  type ClaimView,
  type ClientCallsPage,
  type ClientCallView,
} from '../../contract/client-tools.js';
import { ForbiddenError } from '../../errors/input-error.js';
import { claimClientCall, completeClientCall, mayFindCall } from '../../lifecycle/client-calls/claim.js';
import { isOpenClientCall } from '../../lifecycle/client-calls/offer.js';
import {
  findClientCall,
  listClientCalls,
  type ClientCall,
  type ListedClientCall,
} from '../../store/client-calls.js';
import { storeTime } from '../../store/clock.js';
import { ConflictError, found } from '../../store/errors.js';
import { fromJson } from '../../store/json.js';
import { findSession } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { topic, type Topic } from '../../store/topics.js';
import { findTurn, isOpen } from '../../store/turns.js';
import { watchStore } from '../../store/watch.js';
import type { Caller } from '../access/caller.js';
import { claimantOf, requireOwn } from '../access/ownership.js';
import { route, type Route } from '../route.js';
import { isoTime } from '../views.js';

export const clientCallRoutes: Route[] = [
  route({
    id: 'listClientCalls',
    method: 'GET',
    path: '/v1/client-calls',
    summary: 'List calls to client tools, oldest first, or wait for one',
    agents: 'scoped',
    query: clientCallsQuery,
    response: clientCallsPage,
    async handle({ store }, { query: { limit, after, wait, claimable, ...asked }, caller, signal }) {
      const { db } = store;
      const look = async (): Promise<ClientCallsPage | undefined> => {
        const ending = await endingOf(db, caller, asked.turn);
        const free = claimable ? { by: claimantOf(caller), at: await storeTime(db) } : undefined;
        const filter = { ...asked, owner: caller.agent?.owner, claimable: free };
        const fetched = await listClientCalls(db, filter, limit + 1, after);
        const { rows, next } = paged(fetched, limit, ({ position }) => String(position));
        return rows.length > 0 || ending ? { calls: rows.map(viewClientCall), next, ...ending } : undefined;
      };
      const topics = await topicsOfCalls(db, asked);
      return (await watchStore(store, look, { topics, timeoutMs: wait, signal })) ?? { calls: [] };
    },
  }),
  route({
    id: 'claimClientCall',
    method: 'POST',
    path: '/v1/client-calls/claim',
    summary: "Claim the oldest waiting call of this token's own turns",
    agents: 'scoped',
    query: z.object({ wait: waitMs.describe('Milliseconds to wait for there to be one') }),
    body: claimRequest,
    response: claimView,
    async handle({ store }, { body: { key, call: id, ...asked }, query: { wait }, caller, signal }) {
      const claimant = { submitter: claimantOf(caller), name: caller.name, key };
      const filter = { ...asked, id, owner: caller.agent?.owner };
      const look = async (): Promise<ClaimView | undefined> => {
        const ending = await endingOf(store.db, caller, asked.turn);
        if (!(await mayFindCall(store.db, claimant, filter))) return ending;
        // A call that was handed to a client that has gone could only time out.
        const claimed = await store.write(async (tx) =>
          signal.aborted ? undefined : claimClientCall(tx, claimant, filter),
        );
        if (claimed === 'spent') return { ...ending };
        return claimed ? { call: viewClientCall(claimed) } : ending;
      };
      const topics = await topicsOfCalls(store.db, asked);
      return (await watchStore(store, look, { topics, timeoutMs: wait, signal })) ?? {};
    },
  }),
  route({
    id: 'getClientCall',
    method: 'GET',
    path: '/v1/client-calls/:id',
    summary: 'Get a call to a client tool with its result, or wait for its end',
    agents: 'client call',
    query: z.object({ wait: waitMs.describe('Milliseconds to wait for it to end, as by a cancel') }),
    response: clientCallView,
    async handle({ store }, { params: { id }, query: { wait }, signal }) {
      const ended = async (): Promise<ClientCall | undefined> => {
        const row = await requireCall(store.db, id);
        return isOpenClientCall(row) ? undefined : row;
      };
      const topics = [topic('event', (await requireCall(store.db, id)).sessionId)];
      const row = await watchStore(store, ended, { topics, timeoutMs: wait, signal });
      return withResult(row ?? (await requireCall(store.db, id)));
    },
  }),
  route({
    id: 'completeClientCall',
    method: 'POST',
    path: '/v1/client-calls/:id/result',
    summary: 'Give a claimed call its result',
    agents: 'client call',
    body: clientCallResult,
    response: clientCallView,
    async handle({ store }, { params: { id }, body, caller }) {
      const row = await store.write(async (tx) => {
        const claimed = await requireCall(tx.db, id);
        if (claimed.submitter !== claimantOf(caller))
          throw new ForbiddenError(`Only the token that submitted the turn of ${id} may give it a result.`);
        return completeClientCall(tx, claimed, body);
      });
      if (row.status === 'completed') return withResult(row);
      // After the commit, so that the result is kept.
      throw new ConflictError(
        `This result is too late: ${id} was reported as interrupted, at its deadline or by a cancel. The result is kept with the call, and the model will hear whether it succeeded. Do not run the call again.`,
      );
    },
  }),
];

async function requireCall(db: Db, id: string): Promise<ClientCall> {
  return found(await findClientCall(db, id), 'client call', id);
}

/** What changes when there is a new call to find, or the turn ends. A turn's calls include those of its sub-agents. */
async function topicsOfCalls(
  db: Db,
  { turn, session }: { turn?: string; session?: string },
): Promise<Topic[]> {
  if (turn === undefined) return [session === undefined ? topic('client.waiting') : topic('event', session)];
  const row = await findTurn(db, turn);
  const rootId = row && (await findSession(db, row.sessionId))?.rootId;
  return [topic('event', rootId)];
}

async function endingOf(db: Db, caller: Caller, turn?: string): Promise<{ turnEnded: true } | undefined> {
  if (turn === undefined) return undefined;
  await requireOwn(db, caller, 'turn', turn);
  return isOpen(found(await findTurn(db, turn), 'turn', turn)) ? undefined : { turnEnded: true };
}

function viewClientCall(row: ListedClientCall): ClientCallView {
  const { id, tool, status, claims } = row;
  return {
    id,
    session: row.sessionId,
    turn: row.turnId,
    tool,
    ...fromJson(row.details),
    status,
    claims,
    claimTimeoutMs: row.claimTimeoutMs ?? undefined,
    createdAt: isoTime(row.createdAt),
    deadline: isoTime(row.deadline),
  };
}

function withResult(row: ClientCall): ClientCallView {
  return { ...viewClientCall(row), result: fromJson(row.result) };
}
