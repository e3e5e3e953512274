// One person's approval of a request under a policy.
import { ForbiddenError } from '../errors/input-error.js';
import { pendingWithPolicies, settleApproval, updateApproval, type Approval } from '../store/approvals.js';
import { audit } from '../store/audit.js';
import { ConflictError } from '../store/errors.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import { paced } from '../store/paced.js';
import type { Tx } from '../store/store.js';
import type { Tally, Voter } from '../store/tables/approvals.js';
import { originOfRequest } from './approval-requests.js';
import { approversOf, countsFor, describeNeeded, isMet, tallyColumns, withVote } from './tally.js';

export interface Vote {
  voter: Voter;
  reason?: string;
  answers?: Record<string, string>;
}

/** Why the vote would not count, if it would not. */
export function refusalOfVote(
  id: string,
  tally: Tally,
  { voter, answers }: Vote,
  submitters: readonly string[],
): Error | undefined {
  const needs = `It needs ${describeNeeded(tally)}.`;
  const approvers = approversOf(tally);
  if (submitters.includes(voter.name))
    return new ForbiddenError(`"${voter.name}" submitted this work, and so cannot approve ${id}. ${needs}`);
  if (!tally.policies.some((policy) => countsFor(policy, voter))) {
    return approvers.includes(voter.name)
      ? new ConflictError(`"${voter.name}" has already approved ${id}. ${needs}`)
      : new ForbiddenError(
          `"${voter.name}" is in no group that can approve ${id}, and may only deny it. ${needs}`,
        );
  }
  if (approvers.length === 0 || spell(answers) === spell(tally.answers)) return undefined;
  return new ConflictError(
    `All who approve ${id} must give the same answers, and ${approvers.join(', ')} gave ${spell(tally.answers)}.`,
  );
}

function spell(answers: Record<string, string> = {}): string {
  return JSON.stringify(answers, Object.keys(answers).sort());
}

/** For a vote that `refusalOfVote` lets through. True if it has settled the request; the caller wakes the call. */
export async function countVote(tx: Tx, approval: Approval, before: Tally, vote: Vote): Promise<boolean> {
  const { voter, reason, answers } = vote;
  const { id } = approval;
  const by = voter.name;
  const tally = { ...withVote(before, voter), answers };
  const origin = originOfRequest(approval);
  const { tool, summary } = fromJson(approval.request);
  await updateApproval(tx, id, tallyColumns(tally, approval.createdAt));
  await audit(tx, { action: 'approval.voted', by, subject: id, tool, summary, reason }, origin.session);
  if (isMet(tally))
    return settleApproval(tx, approval, 'approved', { by, voter, reason, answers, input: tally.edit?.input });
  await emit(tx, origin, {
    type: 'approval.voted',
    approval: id,
    by,
    reason,
    stillNeeded: describeNeeded(tally),
  });
  return false;
}

/** A token may be revoked because it was stolen, so its approvals of requests that still wait go with it. */
export async function retractVotes(tx: Tx, name: string): Promise<void> {
  for await (const approval of paced(await pendingWithPolicies(tx.db))) {
    const before = fromJson(approval.tally);
    if (!before || !approversOf(before).includes(name)) continue;
    const policies = before.policies.map((policy) => ({
      ...policy,
      approvedBy: policy.approvedBy.filter((one) => one !== name),
    }));
    const columns = tallyColumns({ ...before, policies }, approval.createdAt);
    await updateApproval(tx, approval.id, columns);
    // A policy that was met has its timers back.
    if (columns.dueAt !== approval.dueAt) await wake(tx, approval.turnId, approval.callKey);
  }
}
