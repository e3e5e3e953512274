// Ends work whose host is gone for good. It needs only the store, so nothing runs, and nothing runs again.
import type { CourseState } from '../lifecycle/course.js';
import { finishTurn } from '../lifecycle/finish.js';
import { cancelledResult, storeResult } from '../lifecycle/settle.js';
import { interrupted } from '../pipeline/execute.js';
import { withdrawApprovals } from '../store/approvals.js';
import { callsWithoutResult } from '../store/call-lookups.js';
import { yieldCompletedCalls, type Call } from '../store/calls.js';
import { fromJson, toJson } from '../store/json.js';
import { getSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { markChanged, topic } from '../store/topics.js';
import { appendMessage, userText } from '../store/transcript.js';
import { getTurn, isOpen, updateTurn, type Turn } from '../store/turns.js';
import type { CallResult } from '../tools/call.js';
import { forgetRequest } from '../turns/model/attempt.js';
import { finishTask } from './finish.js';

/** Cancels a turn, and gives each of its calls a result. `reason` completes "The call was interrupted: ". */
export async function abandonTurn(tx: Tx, id: string, reason: string): Promise<void> {
  const turn = await getTurn(tx.db, id);
  if (!isOpen(turn)) return;
  // A worker that was only frozen stops its tools when it sees this.
  await updateTurn(tx, id, { cancelReason: turn.cancelReason ?? toJson(reason) });
  markChanged(tx, topic('cancellation'));
  await withdrawApprovals(tx, { turnId: id }, reason);
  await forgetRequest(tx, turn);
  if (turn.phase === 'calls') await closeCalls(tx, turn, reason);
  await finishTurn(tx, await getTurn(tx.db, id), 'cancelled', { error: reason });
}

export async function abandonTasks(tx: Tx, tasks: readonly { id: string }[]): Promise<void> {
  for (const { id } of tasks) await finishTask(tx, id, { kind: 'interrupted' });
}

async function closeCalls(tx: Tx, turn: Turn, reason: string): Promise<void> {
  const { db } = tx;
  const origin = { session: await getSession(db, turn.sessionId), turn };
  const open = await callsWithoutResult(db, turn.id);
  for (const call of open) await storeResult(tx, origin, call, resultOf(call, reason));
  await yieldCompletedCalls(tx, turn.id);
  // A typed skill's call has no `tool_use` in the transcript.
  if (!fromJson<CourseState>(turn.state).typedSkill)
    await appendMessage(tx, turn, userText([]), { resultsOf: turn.step });
}

function resultOf(call: Call, reason: string): CallResult {
  if (call.status === 'queued') return cancelledResult(reason);
  if (call.execution === null) return { content: interrupted(reason).content, errorKind: 'interrupted' };
  return {
    content: `The call ran, but its result is withheld: ${reason} before the PostToolUse hooks had seen it. It was not run again.`,
    errorKind: 'interrupted',
  };
}
