// A grant covers later calls, and releases those that wait. Judging thousands of them takes too long for a
// transaction, so it is planned first; whatever opened meanwhile is woken, and judges itself.
import { InputError } from '../config/input-error.js';
import { judge } from '../permissions/judge.js';
import { checkRule } from '../permissions/rules/check-rule.js';
import { withOriginal } from '../pipeline/permission.js';
import { parseCall } from '../pipeline/prepare.js';
import type { Service } from '../pipeline/runtime.js';
import { loadCallScope, requestOf, situationOf } from '../pipeline/scope.js';
import { pendingApprovals, type Approval } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { grantedRule, type GrantPlan } from '../store/grants.js';
import { fromJson } from '../store/json.js';

export function checkGrantable(rule: string): void {
  const { error } = checkRule(rule, 'allow');
  if (error) throw new InputError(`${JSON.stringify(rule)} is not a valid rule: ${error}`);
}

export async function planGrant(service: Service, rootIds: string[], rules: string[]): Promise<GrantPlan> {
  const plan: GrantPlan = { rootIds: rules.length > 0 ? rootIds : [], rules, covers: new Map() };
  for (const rootId of plan.rootIds) {
    for (const approval of await pendingApprovals(service.store.db, { rootId })) {
      plan.covers.set(approval.id, await wouldAllow(service, approval, rules));
    }
  }
  return plan;
}

async function wouldAllow(
  service: Service,
  approval: Approval,
  rules: string[],
): Promise<boolean | undefined> {
  const scope = await loadCallScope(service, await getCall(service.store.db, approval.callKey));
  const parsed = parseCall(requestOf(scope.call, fromJson(scope.call.hooked)?.updatedInput), scope);
  if (parsed.refusal || scope.session.host !== service.host) return undefined;
  const situation = await situationOf(service, scope);
  const grants = [...situation.grants, ...rules.map(grantedRule)];
  return judge(withOriginal(scope, parsed), { ...situation, grants }).behavior === 'allow';
}
