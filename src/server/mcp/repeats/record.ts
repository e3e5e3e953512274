// The transactions that keep track of whether a call's result has reached its client.
import type { McpDelivery, McpWaiter } from '../../../contract/mcp-calls.js';
import { cancelTurn } from '../../../lifecycle/cancel.js';
import { submitTurn, type Submission } from '../../../lifecycle/submit.js';
import { fromJson } from '../../../store/json.js';
import { findMcpCall, insertMcpCall, mcpCallOfRequest, updateMcpCall } from '../../../store/mcp-calls.js';
import type { Db, Tx } from '../../../store/store.js';
import { getTurn, isOpen } from '../../../store/turns.js';
import type { Caller } from '../../access/caller.js';
import { findEarlier, progressOf } from './earlier.js';
import { digestFor, type Identity } from './identity.js';

export interface Accepted {
  id: string;
  attached?: boolean;
  follows?: string;
}

export async function submitOrAttach(
  tx: Tx,
  caller: Caller,
  call: Identity,
  waiter: McpWaiter,
  submission: Submission & { host: string },
): Promise<Accepted> {
  const awaited = {
    state: 'awaited',
    request: digestFor(caller, waiter.request),
    clientSession: waiter.session,
    process: JSON.stringify(waiter.process),
    askedAt: waiter.askedAt,
  } as const;
  const earlier = await findEarlier(tx.db, call, waiter, caller.agent?.owner);
  if (earlier?.action === 'attach') {
    await updateMcpCall(tx, earlier.turn, awaited);
    return { id: earlier.turn, attached: true };
  }
  if (earlier) await updateMcpCall(tx, earlier.turn, { state: 'replaced' });
  const repeats = earlier && (await firstAttempt(tx.db, earlier.turn));
  const request = { ...submission.request, repeats };
  const id = await submitTurn(tx, submission.host, { ...submission, request });
  await insertMcpCall(tx, { turnId: id, identity: call.identity, work: call.work, ...awaited });
  return { id, follows: earlier?.mayHaveActed ? earlier.turn : undefined };
}

async function firstAttempt(db: Db, turnId: string): Promise<string> {
  return fromJson((await getTurn(db, turnId)).request).repeats ?? turnId;
}

export async function recordDelivery(tx: Tx, caller: Caller, delivery: McpDelivery): Promise<void> {
  const { outcome, fetched } = delivery;
  const request = digestFor(caller, delivery.request);
  const call = await (fetched === undefined ? mcpCallOfRequest(tx.db, request) : findMcpCall(tx.db, fetched));
  if (!call || call.state === 'replaced') return;
  if (outcome === 'delivered') {
    // The client's cancellation may have reached another replica, and so overtaken this.
    if (call.state === 'abandoned' && call.request === request) return;
    // If a power cut loses this, the next like call only gets this result again, and is told so.
    tx.maySyncLater = true;
    const { isUnsure } = await progressOf(tx.db, call.turnId);
    await updateMcpCall(tx, call.turnId, { request, state: isUnsure ? 'unsure' : 'delivered' });
    return;
  }
  await updateMcpCall(tx, call.turnId, { state: 'abandoned' });
  const turn = await getTurn(tx.db, call.turnId);
  if (outcome === 'cancelled' && isOpen(turn)) await cancelTurn(tx, turn, 'the MCP client cancelled it');
}
