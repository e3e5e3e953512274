// A grant covers later calls, and releases those that wait. Judging thousands of them takes too long for a
// transaction, so it is planned first; only what opened meanwhile is judged in the transaction.
import { checkRule } from '../config/rules/check-rule.js';
import { leadsFamily } from '../config/rules/parse-rule.js';
import { InputError } from '../errors/input-error.js';
import { surveyGit } from '../permissions/git/survey.js';
import { judge } from '../permissions/judge.js';
import { compileRules } from '../permissions/rules/rule-set.js';
import { loadCallScope } from '../pipeline/load-scope.js';
import { withOriginal } from '../pipeline/permission.js';
import { parseCall } from '../pipeline/prepare.js';
import { permissionContextOf, requestOf } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { pendingHeads, type ApprovalHead } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { grantedRule, type GrantPlan } from '../store/grants.js';
import { fromJson } from '../store/json.js';
import { paced } from '../store/paced.js';
import { nearNames } from '../text/near-names.js';
import { namesOf } from '../tools/offered.js';
import type { Tool } from '../tools/tool.js';

/**
 * For a rule that a person wrote. Returns where it may not do what it seems to.
 * @throws InputError if it could never allow a call.
 */
export function checkGrantable(rule: string, tools: readonly Tool[]): string[] {
  const { error, warnings } = checkRule(rule, 'allow');
  const quoted = JSON.stringify(rule);
  if (error) throw new InputError(`${quoted} is not a valid rule: ${error}`);
  const useless = warnings.find((warning) => /^it (?:is skipped|allows nothing)/.test(warning));
  if (useless) throw new InputError(`${quoted} cannot be granted: ${useless}`);
  const name = rule.replace(/\(.*/s, '').trim();
  const names = tools.flatMap(namesOf);
  if (!leadsFamily(name) && !compileRules([grantedRule(name)]).allow.findTool(names)) {
    const [near] = nearNames(name, names);
    throw new InputError(
      `${quoted} cannot be granted: this session has no tool named ${name}.${near ? ` Did you mean ${near}?` : ''}`,
    );
  }
  return warnings.map((warning) => `${quoted}: ${warning}.`);
}

/** `decided` are the requests that the person answers directly. Their roots get the grant. */
export async function planGrant(
  service: Service,
  decided: ApprovalHead[],
  rules: string[],
): Promise<GrantPlan> {
  const rootIds = rules.length > 0 ? [...new Set(decided.map(({ rootId }) => rootId))] : [];
  const answered = new Set(decided.map(({ id }) => id));
  const covers: GrantPlan['covers'] = new Map();
  for (const rootId of rootIds) {
    for await (const approval of paced(await pendingHeads(service.store.db, { rootId }))) {
      if (!answered.has(approval.id) && approval.audience === null)
        covers.set(approval.id, await wouldAllow(service, approval, rules));
    }
  }
  return { rootIds, rules, covers, judgeLate: (approval) => wouldAllow(service, approval, rules) };
}

/** Undefined if only the call's worker can tell. */
export async function wouldAllow(
  service: Service,
  approval: ApprovalHead,
  rules: string[],
): Promise<boolean | undefined> {
  const scope = await loadCallScope(service, await getCall(service.store.db, approval.callKey));
  // A question from the server of a running call, which no rule answers.
  if (scope.call.permit !== null) return false;
  const parsed = await parseCall(requestOf(scope.call, fromJson(scope.call.hooked)?.updatedInput), scope);
  if (parsed.refusal || parsed.tool.isStandIn || scope.session.host !== service.host) return undefined;
  const permissionContext = await surveyGit(parsed, await permissionContextOf(service, scope));
  const grants = [...permissionContext.grants, ...rules.map(grantedRule)];
  return judge(await withOriginal(scope, parsed), { ...permissionContext, grants }).behavior === 'allow';
}
