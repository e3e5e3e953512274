import { queuedCalls } from '../store/call-lookups.js';
import { emit, type Origin } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { post, wakeWaiters } from '../store/outbox.js';
import { lock } from '../store/scopes.js';
import { touchSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { FinalStatus, TurnEnding, TurnState } from '../store/tables/turns.js';
import { advanceAndRead, findFollowers, type Turn } from '../store/turns.js';
import { notifyParent } from './agents/report.js';
import { endedWell, wakeModel } from './mailbox.js';
import { requireOutput } from './output.js';
import { markCallEnded } from './script-status.js';
import { cancelledResult, refuse } from './settle.js';

/** Announced when the turn ends, for tools that wait for it. */
export function turnTopic(turnId: string): string {
  return `turn:${turnId}`;
}

/** Ends a turn that has no call in progress, and lets the session's next one begin. False if it has moved on. */
export async function finishTurn(
  tx: Tx,
  turn: Turn,
  asked: FinalStatus,
  given: TurnEnding = {},
  state?: TurnState,
): Promise<boolean> {
  const { status, ending } = requireOutput(turn, asked, given, state);
  const changes = { status, ending: toJson(ending), finishedAt: Date.now(), state: state && toJson(state) };
  // `turn` may lack a cancellation, which does not change the version.
  const ended = await advanceAndRead(tx, turn, changes);
  if (!ended) return false;
  tx.maySyncLater = false;
  const session = await touchSession(tx.db, turn.sessionId, changes.finishedAt);
  // In these phases every call has its result.
  if (ended.phase !== 'model' && ended.phase !== 'stopping')
    await cancelQueuedCalls(tx, { session, turn }, turn, ending.error ?? 'its turn has ended');
  await emit(tx, { session, turn }, { type: 'turn.finished', status, ...ending });
  lock(tx, 'topic', turnTopic(turn.id));
  const { hasWaiters, nextStatus, hasNotes } = await findFollowers(tx.db, session.id, turnTopic(turn.id));
  if (hasWaiters) await wakeWaiters(tx, turnTopic(turn.id));
  if (nextStatus === 'queued') await post(tx, session.host, { action: 'drain', session: session.id });
  if (hasNotes && !nextStatus && endedWell(ended) && ended.cancelReason === null)
    await wakeModel(tx, session, ended);
  await notifyParent(tx, session, ended);
  if (fromJson(turn.request).script !== undefined) await markCallEnded(tx, turn.id);
  return true;
}

export async function cancelQueuedCalls(tx: Tx, origin: Origin, turn: Turn, reason: string): Promise<void> {
  const queued = await queuedCalls(tx.db, turn.id, turn.step);
  for (const { key } of queued) await refuse(tx, origin, key, cancelledResult(reason.replace(/\.$/, '')));
}
