// The worker's side of a call to a client tool: it offers the call, and looks again whenever it is woken.
import { cancellationOf, identityOf } from '../../runtime/scope.js';
import { getCall, type Call } from '../../store/calls.js';
import {
  clientCallOf,
  insertClientCall,
  updateClientCall,
  type ClientCall,
} from '../../store/client-calls.js';
import { storeTime } from '../../store/clock.js';
import { emit, type Origin } from '../../store/events.js';
import { fromJson, toJson } from '../../store/json.js';
import { metadataOfTurn } from '../../store/metadata.js';
import { getSession } from '../../store/sessions.js';
import type { Tx } from '../../store/store.js';
import type { ClientCallDetails, ClientResult, ClientTool } from '../../store/tables/client-calls.js';
import { getTurn } from '../../store/turns.js';
import { derivedId } from '../../text/ids.js';

export interface Offer {
  key: string;
  submitter: string;
  tool: ClientTool;
  details: ClientCallDetails;
}

export type Standing =
  | { state: 'open'; id: string; lookAgainInMs: number }
  | { state: 'completed'; result: ClientResult }
  /** Without `cancelledFor`, its deadline has passed. */
  | { state: 'ended'; wasClaimed: boolean; cancelledFor?: string };

/** The start of the topic that such a call parks on. Its id follows. */
export const CLIENT_CALL_TOPIC = 'client call:';

export async function offerClientCall(tx: Tx, offer: Offer): Promise<Standing> {
  const now = await storeTime(tx.db);
  const call = await getCall(tx.db, offer.key);
  const cancelledFor = cancellationOf({ call, turn: await getTurn(tx.db, call.turnId) });
  const known = await clientCallOf(tx.db, call.key);
  if (!known && cancelledFor !== undefined) return { state: 'ended', wasClaimed: false, cancelledFor };
  const row = known ?? (await open(tx, call, offer, now));
  if (row.status === 'completed') return { state: 'completed', result: fromJson(row.result)! };

  if (!isOpenClientCall(row) || cancelledFor !== undefined || now >= row.deadline) {
    await closeClientCall(tx, call.key);
    return { state: 'ended', wasClaimed: row.claims > 0, cancelledFor };
  }
  const lapsesAt = row.status === 'claimed' ? row.claimedAt! + (row.claimTimeoutMs ?? Infinity) : Infinity;
  if (now < lapsesAt)
    return { state: 'open', id: row.id, lookAgainInMs: Math.min(lapsesAt, row.deadline) - now };
  await updateClientCall(tx, row.id, { status: 'waiting' });
  await announce(tx, call, row);
  return { state: 'open', id: row.id, lookAgainInMs: row.deadline - now };
}

export function isOpenClientCall({ status }: Pick<ClientCall, 'status'>): boolean {
  return status === 'waiting' || status === 'claimed';
}

/** From here on nobody can claim the call, and a result is late. */
export async function closeClientCall(tx: Tx, callKey: string): Promise<void> {
  const row = await clientCallOf(tx.db, callKey);
  if (row && isOpenClientCall(row))
    await updateClientCall(tx, row.id, { status: row.claims > 0 ? 'interrupted' : 'not_run' });
}

async function open(
  tx: Tx,
  call: Call,
  { submitter, tool, details }: Offer,
  now: number,
): Promise<ClientCall> {
  const turn = await getTurn(tx.db, call.turnId);
  const session = await getSession(tx.db, turn.sessionId);
  await insertClientCall(tx, {
    id: derivedId('cc', call.key),
    callKey: call.key,
    sessionId: session.id,
    rootId: session.rootId,
    turnId: turn.id,
    submitter,
    tool: tool.name,
    status: 'waiting',
    claimTimeoutMs: tool.claimTimeoutMs,
    createdAt: now,
    deadline: now + tool.timeoutMs,
    details: toJson({ ...details, metadata: await metadataOfTurn(tx.db, turn.id) }),
  });
  const row = (await clientCallOf(tx.db, call.key))!;
  await announce(tx, call, row);
  return row;
}

function announce(tx: Tx, call: Call, row: ClientCall): Promise<void> {
  const deadline = new Date(row.deadline).toISOString();
  return emit(tx, originOf(row), {
    type: 'client.waiting',
    ...identityOf(call),
    clientCall: row.id,
    deadline,
  });
}

export function originOf({ sessionId, rootId, turnId }: ClientCall): Origin {
  return { session: { id: sessionId, rootId }, turn: { id: turnId } };
}
