// Opens a request in the inbox and parks the call on it.
import { relative } from 'node:path';
import { openApproval } from '../lifecycle/approval-requests.js';
import { nextTimeOf, runTimers } from '../lifecycle/approval-timers.js';
import { refuse, stageOf } from '../lifecycle/settle.js';
import { countVote, refusalOfVote, type Vote } from '../lifecycle/votes.js';
import type { Decision, PermissionContext } from '../permissions/decision.js';
import { suggestRules } from '../permissions/suggest.js';
import { cancellationOf, identityOf, type CallScope, type TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { findApproval, latestApproval, type Approval } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { grantedRules } from '../store/grants.js';
import { ancestry, labelOf } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { submittersOf } from '../store/submitters.js';
import type { ApprovalRequest, PolicyCount, Tally } from '../store/tables/approvals.js';
import { getTurn } from '../store/turns.js';
import { startOf } from '../text/clip.js';
import { derivedId } from '../text/ids.js';
import type { Inquiry } from '../tools/builtin/inquiry.js';
import { summarize, type Prepared } from '../tools/prepared.js';
import type { CallOutcome } from '../workflows/protocol.js';
import { foreseeFailure } from './foresee.js';
import { findMet } from './policies.js';
import { logDecision } from './record-decision.js';

export interface Question {
  prepared: Prepared;
  decision: Decision;
  /** What the decision was made in. */
  permissionContext: PermissionContext;
  /** The call's latest approval, when the decision was made. */
  approval?: Approval;
  /** If the call has been answered, and a policy asks all the same: what the new request takes over. */
  carried?: { edit?: Tally['edit']; met: PolicyCount[]; vote?: Vote };
}

const LOOK_AGAIN: CallOutcome = { next: 'permission' };

export async function askPerson(
  service: Service,
  scope: CallScope,
  question: Question,
): Promise<CallOutcome> {
  const { prepared, decision, permissionContext, approval } = question;
  if (approval?.status === 'pending') return keepWaiting(service, approval);
  const request = await describeRequest(service, scope, question);
  const { call, session } = scope;
  const tally = openingTally(question);
  const group = groupOf(scope, request, decision);
  const failure =
    request.preview?.refusal ??
    (await foreseeFailure(service.store.db, session.id, request.preview, permissionContext));

  return service.store.write(async (tx) => {
    if (await isOutdated(tx, scope, question)) return LOOK_AGAIN;
    if (failure)
      return { next: await refuse(tx, scope, call.key, { content: failure, errorKind: 'failed' }) };
    await logDecision(tx, scope, prepared, decision);
    const id = await openApproval(tx, scope, { callKey: call.key, group, request, tally });
    const opened = await findApproval(tx.db, id);
    const { vote } = question.carried ?? {};
    if (!opened || (tally && vote && (await carryVote(tx, opened, tally, vote)))) return LOOK_AGAIN;
    return parkUntil(nextTimeOf(opened));
  });
}

function openingTally({ decision, approval, carried }: Question): Tally | undefined {
  const policies = decision.policies?.map(
    (policy) => findMet(policy, carried?.met ?? []) ?? { ...policy, approvedBy: [] },
  );
  const answers = carried?.vote?.answers;
  return policies && { policies, answers, edit: carried?.edit, replaces: approval?.id };
}

/** Whoever answered the earlier request has seen this input. True if their approval is all that it needs. */
async function carryVote(tx: Tx, opened: Approval, tally: Tally, vote: Vote): Promise<boolean> {
  const refusal = refusalOfVote(opened.id, tally, vote, await submittersOf(tx.db, opened.rootId));
  return !refusal && countVote(tx, opened, tally, vote);
}

/** Checked in the transaction that opens the request, so that no grant or cancellation can slip past it. */
async function isOutdated(
  { db }: Tx,
  scope: CallScope,
  { permissionContext, approval }: Question,
): Promise<boolean> {
  const call = await getCall(db, scope.call.key);
  const turn = await getTurn(db, call.turnId);
  return (
    stageOf(call) !== 'permission' ||
    cancellationOf({ turn, call }) !== undefined ||
    (await latestApproval(db, call.key))?.id !== approval?.id ||
    JSON.stringify(await grantedRules(db, scope.session.rootId)) !== JSON.stringify(permissionContext.grants)
  );
}

export async function keepWaiting({ store }: Service, approval: Approval): Promise<CallOutcome> {
  if (nextTimeOf(approval) > Date.now()) return parkUntil(nextTimeOf(approval));
  const next = await store.write((tx) => runTimers(tx, approval.id));
  return next === undefined ? LOOK_AGAIN : parkUntil(next);
}

function parkUntil(time: number): CallOutcome {
  return { next: 'park', wakeAfterMs: time === Infinity ? undefined : time - Date.now() };
}

async function describeRequest(
  service: Service,
  scope: CallScope,
  question: Question,
): Promise<ApprovalRequest> {
  const { prepared, decision, permissionContext } = question;
  const { tool, input } = prepared;
  const shown: Partial<Inquiry> | undefined = await tool
    .preview?.(input, scope.place, scope.turn.id)
    .catch(() => undefined);
  const { kind, questions, ...preview } = shown ?? {};
  return {
    kind: kind ?? (tool.checkAnswers ? 'question' : 'permission'),
    call: identityOf(scope.call).call,
    tool: tool.name,
    input,
    cwd: scope.place.cwd,
    summary: summarize(prepared),
    reason: [decision.reason, ...describeVariables(scope, input)].join(' '),
    lineage: (await ancestry(service.store.db, scope.session)).map(labelOf),
    preview,
    questions,
    suggestions: decision.policies ? [] : suggestRules(prepared, permissionContext),
    destructive: tool.isDestructive(input) || undefined,
    unguarded: decision.unguarded,
  };
}

/** A job's item reaches a command only as variables, so a person must be told what those stand for. */
function describeVariables({ request }: CallScope, input: unknown): string[] {
  const used = new Set(JSON.stringify(input).match(/\bITEM\w*/g));
  return Object.entries(request.env ?? {})
    .filter(([name]) => used.has(name))
    .map(([name, value]) => `(${name} is ${JSON.stringify(startOf(value, 200))}.)`);
}

/**
 * Requests are alike if one narrow rule would allow them, they run in the same folder of their workspaces, and they
 * are asked about for the same cause. Any other request is like only its exact copies.
 */
function groupOf(
  { settings, session }: TurnScope,
  { tool, input, cwd, suggestions }: ApprovalRequest,
  { by, rule, policies = [] }: Decision,
): string {
  // A rule for a whole tool says nothing about a call: it would put a database's SELECT with its DROP TABLE.
  const isNarrow = suggestions.length > 0 && suggestions.every((suggestion) => suggestion.endsWith(')'));
  const likeness = isNarrow ? [suggestions, relative(session.workspace, cwd)] : [input, cwd];
  return derivedId(
    'grp',
    JSON.stringify([settings.projectRoot, tool, by, rule?.text, likeness, ...policies]),
  );
}
