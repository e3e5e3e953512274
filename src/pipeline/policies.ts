// The policies that an answered call has yet to meet: its input may have been changed, or the settings files.
import { quorumOf, type MatchedPolicy } from '../config/approval-policy.js';
import type { Decision, JudgedCall, PermissionContext } from '../permissions/decision.js';
import { surveyGit } from '../permissions/git/survey.js';
import { findPolicyAsk } from '../permissions/judge.js';
import { hasPolicies } from '../permissions/policies.js';
import type { PolicyCount } from '../store/tables/approvals.js';

/** An ask for every policy that any of the contexts has for the call, unless `met` covers them all. */
export async function findUnmetPolicies(
  call: JudgedCall,
  contexts: readonly PermissionContext[],
  met: readonly PolicyCount[],
): Promise<Decision | undefined> {
  const surveyed: PermissionContext[] = [];
  for (const context of contexts)
    surveyed.push(hasPolicies(context.settings) ? await surveyGit(call, context) : context);
  const asked = findPolicyAsk(call, ...surveyed);
  return asked?.policies?.every((policy) => findMet(policy, met)) ? undefined : asked;
}

/** Timers are left out of the comparison: a tool may work them out anew each time. */
export function findMet(policy: MatchedPolicy, met: readonly PolicyCount[]): PolicyCount | undefined {
  return met.find(
    (one) =>
      one.from === policy.from &&
      one.approvedBy.length >= quorumOf(policy) &&
      (!one.isEscalated || one.escalate?.to === policy.escalate?.to),
  );
}
