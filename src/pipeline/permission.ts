// Step 7: rules, policies and modes first, then the classifier, then hooks that answer for a person, then a person.
import { fingerprintsFor, revokeStaleGrants } from '../catalog/grants.js';
import type { PermissionSuggestion } from '../hooks/input.js';
import type { Decision, JudgedCall, PermissionContext } from '../permissions/decision.js';
import { surveyGit } from '../permissions/git/survey.js';
import { findDenial, findPolicyAsk, judge } from '../permissions/judge.js';
import { hasPolicies } from '../permissions/policies.js';
import { suggestRules } from '../permissions/suggest.js';
import { permissionContextOf, requestOf, type CallScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { latestApproval } from '../store/approvals.js';
import { report } from '../store/facts.js';
import { commitGrant } from '../store/grants.js';
import { fromJson } from '../store/json.js';
import type { CallEffects } from '../store/tables/calls.js';
import type { Prepared } from '../tools/prepared.js';
import type { CallOutcome } from '../workflows/protocol.js';
import { askPerson, keepWaiting } from './ask-person.js';
import { consultClassifier } from './classifier.js';
import { fireHooks } from './fire-hooks.js';
import { parseCall } from './prepare.js';
import { recordDecision } from './record-decision.js';
import { callFields, hooksFor } from './tool-hooks.js';
import { heedGuard } from './unguarded.js';
import { allowAfterAnswer, applyVerdict, denialNow, policiesNow } from './verdict.js';

/** The call with its input from before any hook rewrote it, which deny rules judge too. */
export async function withOriginal(scope: CallScope, prepared: Prepared): Promise<JudgedCall> {
  if (fromJson(scope.call.hooked)?.updatedInput === undefined) return prepared;
  const original = await parseCall(requestOf(scope.call), scope);
  return original.refusal ? prepared : { ...prepared, originalInput: original.input };
}

export async function decide(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  signal: AbortSignal,
): Promise<CallOutcome> {
  report(() => ({ kind: 'judging', turn: scope.turn.id, call: fromJson(scope.call.id), at: Date.now() }));
  const approval = scope.lacks?.approvals
    ? undefined
    : await latestApproval(runtime.store.db, scope.call.key);
  if (approval && approval.status !== 'pending' && approval.status !== 'granted') {
    return applyVerdict(runtime, scope, prepared, approval);
  }
  // Nothing but its approvers can answer it, and it may be about a changed input, so it is not judged again.
  if (approval && approval.tally !== null) return keepWaiting(runtime, approval);
  const call = await withOriginal(scope, prepared);
  await revokeStaleGrants(runtime, scope.session.rootId, prepared.tool);
  const known = await permissionContextOf(runtime, scope);
  const permissionContext =
    scope.request.operator && !hasPolicies(scope.settings) ? known : await surveyGit(call, known);
  const permit = { input: fromJson(scope.call.hooked)?.updatedInput };
  let decision =
    (approval && (await denialNow(runtime, scope, call))) ??
    (scope.request.operator ? judgeOperator : judge)(call, permissionContext);
  // A grant has released it, but the files may have gained a policy while it waited.
  if (approval && decision.behavior === 'allow')
    decision = (await policiesNow(runtime, scope, call)) ?? decision;

  if (!approval && decision.behavior === 'ask' && decision.classifiable) {
    decision = await consultClassifier(runtime, scope, prepared, decision, signal);
  }
  decision = await heedGuard(runtime, scope, prepared, decision);
  if (decision.behavior !== 'ask') {
    const blocked = decision.by === 'classifier' && decision.behavior === 'deny';
    const effects = blocked ? await fireDeniedHooks(runtime, scope, prepared, decision, signal) : undefined;
    return recordDecision(runtime, scope, { prepared, decision, permit, effects });
  }
  const answered = approval
    ? undefined
    : await askHooks(runtime, scope, prepared, permissionContext, decision, signal);
  return answered ?? askPerson(runtime, scope, { prepared, decision, permissionContext, approval });
}

/** The person who wrote a job's line has approved it. Only a denial, a hook that blocks or a policy stands in its way. */
function judgeOperator(call: JudgedCall, permissionContext: PermissionContext): Decision {
  const { hook } = permissionContext;
  const denial = findDenial(call, permissionContext);
  if (denial) return denial;
  if (hook?.behavior === 'deny') return { ...hook, behavior: 'deny', by: 'hook' };
  const asked = hasPolicies(permissionContext.settings) ? findPolicyAsk(call, permissionContext) : undefined;
  return asked ?? { behavior: 'allow', by: 'person', reason: "It is one of the job's own lines." };
}

/** PermissionRequest hooks answer in a person's place. Undefined if none does. */
async function askHooks(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  permissionContext: PermissionContext,
  asked: Decision,
  signal: AbortSignal,
): Promise<CallOutcome | undefined> {
  const hooks = hooksFor(runtime, scope, prepared, 'PermissionRequest');
  if (hooks.length === 0) return undefined;
  const outcome = await fireHooks(runtime, scope, {
    subject: scope.call.key,
    hooks,
    input: {
      hook_event_name: 'PermissionRequest',
      tool_name: prepared.tool.name,
      tool_input: prepared.input,
      permission_suggestions: suggestRules(prepared, permissionContext).map(asSuggestion),
    },
    signal,
  });
  signal.throwIfAborted();
  const { opinion, updatedInput, addRules = [], stop } = outcome;
  if (opinion?.behavior === 'deny' || stop !== undefined) {
    const decision: Decision = { behavior: 'deny', by: 'hook', reason: opinion?.reason ?? stop ?? '' };
    return recordDecision(runtime, scope, { prepared, decision, effects: { stop } });
  }
  // A hook's allow never beats an ask rule, here any more than before the call.
  if (opinion?.behavior !== 'allow' || asked.needsPerson || asked.by === 'rule') return undefined;
  const plan = {
    rootIds: [scope.session.rootId],
    rules: addRules,
    covers: new Map<string, boolean>(),
    fingerprints: fingerprintsFor(addRules, scope.tools),
  };
  if (addRules.length > 0)
    await runtime.store.write((tx) => commitGrant(tx, plan, 'a PermissionRequest hook'));
  const decision: Decision = { behavior: 'allow', by: 'hook', reason: opinion.reason };
  const ruling = { prepared, decision, permit: { input: updatedInput } };
  return allowAfterAnswer(runtime, scope, ruling, { editor: 'a PermissionRequest hook' });
}

function asSuggestion(rule: string): PermissionSuggestion {
  const [, toolName = rule, ruleContent] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
  return { type: 'addRules', rules: [{ toolName, ruleContent }], behavior: 'allow', destination: 'session' };
}

async function fireDeniedHooks(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  { reason }: Decision,
  signal: AbortSignal,
): Promise<CallEffects> {
  const { retry, stop } = await fireHooks(runtime, scope, {
    subject: scope.call.key,
    hooks: hooksFor(runtime, scope, prepared, 'PermissionDenied'),
    input: { hook_event_name: 'PermissionDenied', ...callFields(scope, prepared), reason },
    signal,
  });
  return {
    stop,
    messages: retry ? [`A hook says that you may try the blocked ${prepared.tool.name} call again.`] : [],
  };
}
