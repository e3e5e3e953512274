// One timer for a whole job: the deadlines of its running items, and the times of approvals that have no workflow.
import { nextTimeOf, runTimers } from '../lifecycle/approval-timers.js';
import { cancelTurn } from '../lifecycle/cancel.js';
import { itemsWith, updateItem, type Item } from '../store/items.js';
import { lastWaitBelow, timedApprovals } from '../store/job-deadlines.js';
import type { Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import type { Tx } from '../store/store.js';
import { getTurn } from '../store/turns.js';

export const JOB_CANCELLED = 'the job was cancelled';
export const TIMED_OUT = "the item's time is up";

/** Times out overdue items and runs approvals' timers. Returns the milliseconds to the next deadline, if any. */
export async function keepTime(tx: Tx, job: Job, hasLanes: boolean): Promise<number | undefined> {
  const now = Date.now();
  const { timeoutMs } = fromJson(job.spec);
  // A lane may start an item at any moment, whose deadline is then at least a whole timeout away.
  const times = hasLanes ? [now + timeoutMs] : [];
  for (const item of await itemsWith(tx.db, job.id, ['running'])) {
    if (item.deadline === null) continue;
    const deadline = item.deadline > now ? item.deadline : (await lastWaitBelow(tx.db, item)) + timeoutMs;
    if (deadline <= now) await cancelItemTurn(tx, item, TIMED_OUT);
    else times.push(deadline);
    if (deadline > Math.max(now, item.deadline)) await updateItem(tx, item.id, { deadline });
  }
  for (const approval of await timedApprovals(tx.db, job.id)) {
    // A reminder needs no lane, so the item comes back only when its request has expired.
    const next = nextTimeOf(approval) > now ? nextTimeOf(approval) : await runTimers(tx, approval.id, now);
    if (next === undefined) await wake(tx, approval.turnId);
    else if (next < Infinity) times.push(next);
  }
  return times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) - now : undefined;
}

export async function cancelItemTurn(tx: Tx, item: Item, reason: string): Promise<void> {
  const { turn } = fromJson(item.state);
  if (turn !== undefined) await cancelTurn(tx, await getTurn(tx.db, turn), reason);
}
