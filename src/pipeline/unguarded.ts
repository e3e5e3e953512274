// On a host that cannot guard commands, a person is asked once before the first one runs.
import type { Decision } from '../permissions/decision.js';
import { allowsUnguarded } from '../permissions/guard-plan.js';
import { GUARD_REMEDY, recordConsent, unansweredLack } from '../processes/guard/consent.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { pendingUnguarded, wakeCalls, type Approval } from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import type { Prepared } from '../tools/prepared.js';

/** What the host lacks to guard this call, if nobody has yet said that it may run all the same. */
export async function lackOfGuard(
  service: Service,
  scope: TurnScope,
  { tool, input }: Prepared,
): Promise<string | undefined> {
  if (!tool.needsGuard?.(input, scope.place)) return undefined;
  return unansweredLack(service.home.root, allowsUnguarded(scope, service.env));
}

/** The decision as it stands, or a question that only a person can answer. */
export async function heedGuard(
  service: Service,
  scope: TurnScope,
  prepared: Prepared,
  decision: Decision,
): Promise<Decision> {
  const lack = decision.behavior !== 'deny' && (await lackOfGuard(service, scope, prepared));
  if (!lack) return decision;
  const problem = `This host cannot guard commands (${lack}), so one could read Holdfast's token and approve calls, or outlive its timeout.`;
  if (scope.mode === 'dontAsk') {
    const reason = `${problem} In dontAsk mode nobody is asked. ${GUARD_REMEDY}, or set guard.allowUnguarded.`;
    return { behavior: 'deny', by: 'protection', reason };
  }
  const also = decision.behavior === 'ask' ? `${decision.reason} ` : '';
  const reason = `${also}${problem} To approve this call is to let commands run unguarded here from now on. Otherwise: ${GUARD_REMEDY}.`;
  return {
    behavior: 'ask',
    by: 'protection',
    needsPerson: true,
    unguarded: true,
    reason,
    policies: decision.policies,
  };
}

/** If the approval answered that question, the other calls that wait for it are judged again. */
export async function noteConsent({ store, home }: Service, approval: Approval, by: string): Promise<void> {
  if (!fromJson(approval.request).unguarded) return;
  recordConsent(home.root, by);
  await store.write(async (tx) => wakeCalls(tx, await pendingUnguarded(tx.db)));
}
