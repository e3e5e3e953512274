// Counts the approvals of a request under its policies. Nothing here touches the store.
import { quorumOf } from '../config/approval-policy.js';
import type { ApprovalView } from '../contract/approvals.js';
import type { Approval } from '../store/approvals.js';
import { fromJson, toJson } from '../store/json.js';
import type { PolicyCount, Tally, Voter } from '../store/tables/approvals.js';
import { plural } from '../text/clip.js';
import { parseDuration } from '../text/duration.js';

/** The groups whose members count at present. */
export function groupsOf({ from, escalate, isEscalated }: PolicyCount): string[] {
  return isEscalated && escalate ? [from, escalate.to] : [from];
}

export function neededBy(policy: PolicyCount): number {
  return Math.max(0, quorumOf(policy) - policy.approvedBy.length);
}

export function isMet({ policies }: Tally): boolean {
  return policies.every((policy) => neededBy(policy) === 0);
}

export function approversOf({ policies }: Tally): string[] {
  return [...new Set(policies.flatMap(({ approvedBy }) => approvedBy))];
}

/** Whether the person belongs to the policy's groups, and has not yet approved. */
export function countsFor(policy: PolicyCount, { name, groups }: Voter): boolean {
  return !policy.approvedBy.includes(name) && groupsOf(policy).some((group) => groups.includes(group));
}

export function withVote(tally: Tally, voter: Voter): Tally {
  const policies = tally.policies.map((policy) =>
    countsFor(policy, voter) ? { ...policy, approvedBy: [...policy.approvedBy, voter.name] } : policy,
  );
  return { ...tally, policies };
}

/** Such as "1 more approval from platform or leads, and 1 approval from security". */
export function describeNeeded({ policies }: Tally): string {
  const clauses = policies
    .filter((policy) => neededBy(policy) > 0)
    .map((policy) => {
      const count = plural(neededBy(policy), policy.approvedBy.length > 0 ? 'more approval' : 'approval');
      return `${count} from ${groupsOf(policy).join(' or ')}`;
    });
  return [...new Set(clauses)].join(', and ');
}

/** A policy's durations were checked when it was read. */
export function timeAfter(createdAt: number, duration: string): number {
  return createdAt + (parseDuration(duration) ?? 0);
}

/** Infinity if none is to come. */
export function nextReminder(policy: PolicyCount, createdAt: number): number {
  const times = [policy.remindAfter ?? []].flat().map((after) => timeAfter(createdAt, after));
  return neededBy(policy) > 0 ? Math.min(...times.filter((at) => at > (policy.remindedAt ?? 0))) : Infinity;
}

/** Infinity if none is to come. */
export function nextEscalation(policy: PolicyCount, createdAt: number): number {
  const { escalate, isEscalated } = policy;
  return escalate && !isEscalated && neededBy(policy) > 0 ? timeAfter(createdAt, escalate.after) : Infinity;
}

/** The tally, with the columns that queries need of it. */
export function tallyColumns(
  tally: Tally,
  createdAt: number,
): Pick<Approval, 'tally' | 'audience' | 'dueAt'> {
  const { policies } = tally;
  const dueAt = Math.min(
    ...policies.flatMap((it) => [nextReminder(it, createdAt), nextEscalation(it, createdAt)]),
  );
  return {
    tally: toJson(tally),
    audience: ` ${[...new Set(policies.flatMap(groupsOf))].join(' ')} `,
    dueAt: dueAt === Infinity ? null : dueAt,
  };
}

type PolicyFields = Pick<ApprovalView, 'policies' | 'stillNeeded' | 'replaces' | 'editedBy'>;

/** Empty for a request under no policy. */
export function viewPolicies(approval: Pick<Approval, 'tally' | 'status' | 'createdAt'>): PolicyFields {
  const tally = fromJson(approval.tally);
  if (!tally) return {};
  const isPending = approval.status === 'pending';
  const policies = tally.policies.map((policy) => {
    const escalatesAt = isPending ? nextEscalation(policy, approval.createdAt) : Infinity;
    return {
      match: policy.match,
      from: policy.from,
      quorum: quorumOf(policy),
      approvedBy: policy.approvedBy,
      needed: neededBy(policy),
      escalatedTo: policy.isEscalated && policy.escalate?.to,
      escalatesAt: escalatesAt === Infinity ? undefined : new Date(escalatesAt).toISOString(),
    };
  });
  const stillNeeded = isPending ? describeNeeded(tally) : undefined;
  return { policies, stillNeeded, replaces: tally.replaces, editedBy: tally.edit?.by };
}
