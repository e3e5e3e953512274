// The client's side of a call to a client tool. Each of its two steps may be sent any number of times.
import { cancellationOf, identityOf } from '../../runtime/scope.js';
import { getCall } from '../../store/calls.js';
import {
  clientCallClaimedWith,
  findClientCall,
  listClientCalls,
  updateClientCall,
  type ClientCall,
  type ClientCallFilter,
  type ListedClientCall,
} from '../../store/client-calls.js';
import { storeTime } from '../../store/clock.js';
import { ConflictError } from '../../store/errors.js';
import { emit } from '../../store/events.js';
import { toJson } from '../../store/json.js';
import { wake } from '../../store/outbox.js';
import { getSession } from '../../store/sessions.js';
import type { Db, Tx } from '../../store/store.js';
import type { ClientResult } from '../../store/tables/client-calls.js';
import { getTurn } from '../../store/turns.js';
import { digest } from '../../text/ids.js';
import { sendNote } from '../mailbox.js';
import { isOpenClientCall, originOf } from './offer.js';

export interface Claimant {
  submitter: string;
  /** As a token's name, for people. */
  name: string;
  key: string;
}

const claimKeyOf = ({ submitter, key }: Claimant): string => digest(`${submitter} ${key}`);

/** False if a claim would surely get nothing, so that a long poll need not write. */
export async function mayFindCall(db: Db, claimant: Claimant, filter: ClientCallFilter): Promise<boolean> {
  const earlier = await clientCallClaimedWith(db, claimKeyOf(claimant));
  return (earlier ?? (await firstClaimable(db, claimant, filter))) !== undefined;
}

/**
 * Hands out the oldest waiting call. A key gets at most one call: sent again, it renews that claim, and is `spent`
 * once the call has ended.
 * @throws {ConflictError} for the key of a call that has its result.
 */
export async function claimClientCall(
  tx: Tx,
  claimant: Claimant,
  filter: ClientCallFilter,
): Promise<ClientCall | 'spent' | undefined> {
  const claimKey = claimKeyOf(claimant);
  const claimedAt = await storeTime(tx.db);
  const earlier = await clientCallClaimedWith(tx.db, claimKey);
  // A program that sent one key for ever would run its call again after each crash, so it fails at its second call.
  if (earlier?.result) {
    throw new ConflictError(
      `This key claimed ${earlier.id}, which has its result. Make a new random key for each claim.`,
    );
  }
  if (earlier?.status === 'claimed') {
    const call = await getCall(tx.db, earlier.callKey);
    const isOver = cancellationOf({ call, turn: await getTurn(tx.db, call.turnId) }) !== undefined;
    if (isOver || claimedAt >= earlier.deadline) return 'spent';
    await updateClientCall(tx, earlier.id, { claimedAt });
    return earlier;
  }
  const free = await firstClaimable(tx.db, claimant, earlier ? { id: earlier.id } : filter);
  if (!free) return earlier && 'spent';

  await updateClientCall(tx, free.id, { status: 'claimed', claims: free.claims + 1, claimKey, claimedAt });
  const row = (await findClientCall(tx.db, free.id))!;
  const about = { ...identityOf(await getCall(tx.db, row.callKey)), clientCall: row.id };
  await emit(tx, originOf(row), { type: 'client.claimed', ...about, by: claimant.name });
  // So that its workflow sets a timer for the end of the claim.
  if (row.claimTimeoutMs !== null) await wake(tx, row.turnId, row.callKey);
  return row;
}

async function firstClaimable(
  db: Db,
  { submitter }: Claimant,
  filter: ClientCallFilter,
): Promise<ListedClientCall | undefined> {
  const claimable = { by: submitter, at: await storeTime(db) };
  return (await listClientCalls(db, { ...filter, claimable }, 1))[0];
}

/**
 * Keeps the first result of a call that was claimed, also one that comes after the call has ended.
 * @throws {ConflictError} if it was never claimed, or has another result.
 */
export async function completeClientCall(tx: Tx, row: ClientCall, given: ClientResult): Promise<ClientCall> {
  const result = toJson(given);
  if (row.result === result) return row;
  if (row.result !== null) throw new ConflictError(`${row.id} has another result already, which stands.`);
  if (row.claims === 0) {
    throw new ConflictError(
      row.status === 'waiting'
        ? `${row.id} has not been claimed. Claim a call before you run it, so that no other process does.`
        : `${row.id} ended before anyone claimed it, and must not be run.`,
    );
  }
  const late = !isOpenClientCall(row);
  const status = late ? row.status : 'completed';
  await updateClientCall(tx, row.id, { status, result });
  const { call, tool } = identityOf(await getCall(tx.db, row.callKey));
  await emit(tx, originOf(row), { type: 'client.completed', call, tool, clientCall: row.id, late });
  if (late) {
    // Without the content, which no PostToolUse hook has seen.
    const text = `The ${tool} call ${call}, which was reported as interrupted, has since ${given.isError ? 'ended with an error' : 'succeeded'}. Its result came too late to be shown here; the user can read it as ${row.id}.`;
    await sendNote(tx, await getSession(tx.db, row.sessionId), { sender: 'task', text, wakes: false });
  } else {
    await wake(tx, row.turnId, row.callKey);
  }
  return { ...row, status, result };
}
