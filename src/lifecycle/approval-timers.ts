// A waiting request's reminders, escalations and expiry. The store has their times, so a timer only prompts a look.
import { findApproval, updateApproval, type Approval } from '../store/approvals.js';
import { audit } from '../store/audit.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import type { PolicyCount } from '../store/tables/approvals.js';
import { expire, originOfRequest } from './approval-requests.js';
import { describeNeeded, groupsOf, nextEscalation, nextReminder, tallyColumns } from './tally.js';

/** When something next happens by itself. Infinity if nothing will. */
export function nextTimeOf({ expiresAt, dueAt }: Pick<Approval, 'expiresAt' | 'dueAt'>): number {
  return Math.min(expiresAt ?? Infinity, dueAt ?? Infinity);
}

/** Does what is due. Returns the next time, or undefined if the request no longer waits. */
export async function runTimers(tx: Tx, id: string, now: number = Date.now()): Promise<number | undefined> {
  const approval = await findApproval(tx.db, id);
  if (approval?.status !== 'pending') return undefined;
  if ((approval.expiresAt ?? Infinity) <= now) {
    await expire(tx, approval);
    return undefined;
  }
  const before = fromJson(approval.tally);
  if (!before || nextTimeOf(approval) > now) return nextTimeOf(approval);

  const { createdAt } = approval;
  const escalating = before.policies.filter((policy) => nextEscalation(policy, createdAt) <= now);
  // Reminders that came due while the service was down are sent as one.
  const reminding = before.policies.filter((policy) => nextReminder(policy, createdAt) <= now);
  const policies = before.policies.map((policy): PolicyCount => ({
    ...policy,
    ...(escalating.includes(policy) && { isEscalated: true }),
    ...(reminding.includes(policy) && { remindedAt: now }),
  }));
  const tally = { ...before, policies };
  const columns = tallyColumns(tally, createdAt);
  await updateApproval(tx, id, columns);

  const origin = originOfRequest(approval);
  const about = { approval: id, stillNeeded: describeNeeded(tally) };
  if (reminding.length > 0) {
    const groups = [...new Set(reminding.flatMap(groupsOf))];
    await emit(tx, origin, { type: 'approval.reminded', ...about, groups });
  }
  for (const { from, escalate } of escalating) {
    const to = escalate?.to ?? from;
    await emit(tx, origin, { type: 'approval.escalated', ...about, from, to });
    const entry = { by: 'holdfast', subject: id, summary: `from ${from} to ${to}` };
    await audit(tx, { action: 'approval.escalated', ...entry }, origin.session);
  }
  return nextTimeOf({ ...approval, ...columns });
}
