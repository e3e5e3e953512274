// What becomes of a call once it has been answered, perhaps days after it was judged.
import { loadSettings } from '../config/load-settings.js';
import { InputError } from '../errors/input-error.js';
import { approversOf } from '../lifecycle/tally.js';
import type { Decision, JudgedCall, PermissionContext } from '../permissions/decision.js';
import { findDenial } from '../permissions/judge.js';
import {
  contextWithoutGrants,
  permissionContextOf,
  requestOf,
  settingsRequest,
  submitterEnvironment,
  type CallScope,
} from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import type { Approval } from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import type { PolicyCount } from '../store/tables/approvals.js';
import { startOf } from '../text/clip.js';
import type { Prepared } from '../tools/prepared.js';
import type { CallOutcome } from '../workflows/protocol.js';
import { askPerson } from './ask-person.js';
import { findUnmetPolicies } from './policies.js';
import { prepareCall } from './prepare.js';
import { recordDecision, refuseCall, type Ruling } from './record-decision.js';
import { noteConsent } from './unguarded.js';

export async function applyVerdict(
  service: Service,
  scope: CallScope,
  prepared: Prepared,
  approval: Approval,
): Promise<CallOutcome> {
  const { by, voter, reason, input, answers } = fromJson(approval.verdict) ?? { by: 'nobody' };
  const because = reason ? `: ${reason.trim().replace(/[^.?!]$/u, '$&.')}` : '.';
  if (approval.status !== 'approved' && approval.status !== 'edited') {
    const what =
      approval.status === 'denied' ? `${by} denied it` : `The request for approval was ${approval.status}`;
    return recordDecision(service, scope, {
      prepared,
      decision: { behavior: 'deny', by: 'person', reason: what + because },
    });
  }
  await noteConsent(service, approval, by);
  // An edit starts the count again.
  const tally = approval.status === 'approved' ? fromJson(approval.tally) : undefined;
  const approvedBy = tally ? approversOf(tally) : [voter?.name ?? by];
  const editor = tally?.edit?.by ?? by;
  // A preview of the old input says nothing about a changed one.
  const approved = input === undefined || tally ? fromJson(approval.request).preview?.pinned : undefined;
  const told = `${editor} changed the input of call ${fromJson(scope.call.id)} before ${tally ? 'it was approved' : 'approving it'}, to: ${JSON.stringify(input)}`;
  const who = tally ? approvedBy.join(', ') : by;
  const ruling: Ruling = {
    prepared,
    decision: { behavior: 'allow', by: 'person', reason: `${who} approved it${because}` },
    permit: { input, approved, approvedBy, answers },
    effects: input === undefined ? undefined : { messages: [startOf(told, 10_000).toWellFormed()] },
  };
  return allowAfterAnswer(service, scope, ruling, { editor, approval, met: tally?.policies });
}

interface Answered {
  /** Who changed the input, if anyone did. */
  editor: string;
  approval?: Approval;
  /** The policies that have been met for this very input. */
  met?: PolicyCount[];
}

/**
 * Records an allow, unless its changed input is invalid, a deny rule now covers either input, or a policy that has
 * not been met asks about the one that would run.
 */
export async function allowAfterAnswer(
  service: Service,
  scope: CallScope,
  ruling: Ruling,
  { editor, approval, met = [] }: Answered,
): Promise<CallOutcome> {
  const changed = ruling.permit?.input;
  const prepared =
    changed === undefined ? ruling.prepared : await prepareCall(requestOf(scope.call, changed), scope);
  if (prepared.refusal) return refuseCall(service, scope, prepared.refusal);
  const decision =
    (await denialNow(service, scope, { ...prepared, originalInput: ruling.prepared.input })) ??
    (await policiesNow(service, scope, prepared, met));
  if (decision?.behavior === 'ask') {
    const { voter, reason, answers } = fromJson(approval?.verdict ?? null) ?? {};
    const edit = changed === undefined ? undefined : { by: editor, input: changed };
    const carried = { edit, met, vote: voter && { voter, reason, answers } };
    const permissionContext = await permissionContextOf(service, scope);
    return askPerson(service, scope, { prepared, decision, permissionContext, approval, carried });
  }
  if (decision) return recordDecision(service, scope, { prepared, decision });
  const permit = { ...ruling.permit, input: changed ?? fromJson(scope.call.hooked)?.updatedInput };
  return recordDecision(service, scope, { ...ruling, prepared, permit });
}

/** Looks for a denial by the tool, in the turn's settings, and in the files as they are now. */
export async function denialNow(
  service: Service,
  scope: CallScope,
  call: JudgedCall,
): Promise<Decision | undefined> {
  // A changed input has not been judged, so the tool has had no chance to refuse it.
  const verdict = call.tool.checkPermissions(call.input, contextWithoutGrants(service.home, scope));
  if (verdict?.behavior === 'deny') return { behavior: 'deny', by: 'tool', reason: verdict.reason };
  return judgeThenAndNow(service, scope, (then, now) => findDenial(call, then) ?? findDenial(call, now));
}

/** Looks in the same places for policies beyond those that are met. */
export function policiesNow(
  service: Service,
  scope: CallScope,
  call: JudgedCall,
  met: readonly PolicyCount[] = [],
): Promise<Decision | undefined> {
  return judgeThenAndNow(service, scope, (then, now) => findUnmetPolicies(call, [then, now], met));
}

/** `judge` gets the turn's settings, and the files as they are now. If those cannot be read, the call is denied. */
async function judgeThenAndNow(
  service: Service,
  scope: CallScope,
  judge: (
    then: PermissionContext,
    now: PermissionContext,
  ) => Decision | undefined | Promise<Decision | undefined>,
): Promise<Decision | undefined> {
  const then = contextWithoutGrants(service.home, scope);
  const env = await submitterEnvironment(service, scope.turn);
  try {
    const request = settingsRequest(service, scope.session.workspace, scope.request.flags, env);
    return await judge(then, { ...then, settings: loadSettings({ ...request, onlyToDeny: true }) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      behavior: 'deny',
      by: 'protection',
      reason: `The settings can no longer be read. ${error.message}`,
    };
  }
}
