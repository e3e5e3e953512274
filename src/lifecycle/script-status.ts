// Changes of a run's status, and what its turns tell it.
import { emit } from '../store/events.js';
import { toJson } from '../store/json.js';
import { wakeWaiters } from '../store/outbox.js';
import { lock, sharesTree } from '../store/scopes.js';
import { BEGUN, scriptCallOfTurn, updateScriptCall } from '../store/script-calls.js';
import {
  appendLog,
  findScript,
  isUnderWay,
  updateScript,
  wakeScript,
  type Script,
} from '../store/scripts.js';
import { getSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { ScriptStatus } from '../store/tables/scripts.js';

export const PAUSED_BY_HAND = 'A person paused it.';

/** Announced when a run pauses or ends. Its agents also wait for this, among `modelWaiters`, while it is paused. */
export function scriptTopic(id: string): string {
  return `script:${id}`;
}

export async function setScriptStatus(
  tx: Tx,
  { id }: Script,
  status: ScriptStatus,
  reason?: string,
): Promise<void> {
  const hasEnded = !isUnderWay({ status });
  await updateScript(tx, id, {
    status,
    reason: reason === undefined ? null : toJson(reason),
    finishedAt: hasEnded ? Date.now() : null,
    ...(hasEnded && { ending: null, woken: 0 }),
  });
  const session = await getSession(tx.db, id);
  await emit(tx, { session }, { type: 'script.changed', script: id, status, reason });
  await wakeScript(tx, id);
  if (status !== 'running') await wakeWaiters(tx, scriptTopic(id));
}

/** The first reason stands. False if the run is over or ending, so that nothing can wait for it. */
export async function pauseScript(tx: Tx, id: string, reason: string): Promise<boolean> {
  const run = await findScript(tx.db, id);
  if (!run || !isUnderWay(run) || run.ending !== null) return false;
  if (run.status === 'paused') return true;
  await updateScript(tx, id, { untold: 1 });
  await appendLog(tx, id, [{ kind: 'notice', text: `Paused. ${reason}` }]);
  await setScriptStatus(tx, run, 'paused', reason);
  return true;
}

/** The run's workflow then stops whatever is left of its work. */
export async function markCancelled(tx: Tx, run: Script, reason: string): Promise<void> {
  if (!isUnderWay(run) || run.ending !== null) return;
  const ending = { status: 'cancelled', reason: `It was cancelled: ${reason}.` } as const;
  await updateScript(tx, run.id, { ending: toJson(ending) });
  await setScriptStatus(tx, run, 'running', 'It is being cancelled.');
}

/** For the turn of one of a script's calls, when it has ended, or when the job that it started has stopped. */
export async function markCallEnded(tx: Tx, turnId: string): Promise<void> {
  const call = await lockedCallOf(tx, turnId);
  if (!call || !BEGUN.includes(call.status)) return;
  await updateScriptCall(tx, call.scriptId, call.key, { status: 'ended' });
  await wakeScript(tx, call.scriptId);
}

/** An agent gives up its slot. A tool call keeps its own, or one grant would set all such calls going at once. */
export async function markCallWaiting(tx: Tx, turnId: string): Promise<void> {
  const call = await lockedCallOf(tx, turnId);
  if (call?.status !== 'running') return;
  if (call.kind === 'agent') await updateScriptCall(tx, call.scriptId, call.key, { status: 'waiting' });
  await wakeScript(tx, call.scriptId);
}

/** The turn's call, which the run's own step cannot change from here on. */
async function lockedCallOf(tx: Tx, turnId: string): ReturnType<typeof scriptCallOfTurn> {
  const call = await scriptCallOfTurn(tx.db, turnId);
  if (!call || !sharesTree(tx)) return call;
  lock(tx, 'script', call.scriptId);
  return scriptCallOfTurn(tx.db, turnId);
}
