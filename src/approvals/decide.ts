// A person's decision is stored first, and the first one wins. Only then is the waiting call woken.
import { InputError } from '../config/input-error.js';
import { saveLocalRule } from '../config/save-rule.js';
import { expire } from '../pipeline/ask-person.js';
import { prepareCall } from '../pipeline/prepare.js';
import type { Service } from '../pipeline/runtime.js';
import { loadCallScope, requestOf, type CallScope } from '../pipeline/scope.js';
import { denialNow } from '../pipeline/verdict.js';
import { findApproval, pendingApprovals, settleApproval, type Approval } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { ConflictError, NotFoundError } from '../store/errors.js';
import { commitGrant } from '../store/grants.js';
import { fromJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import type { Db, Tx } from '../store/store.js';
import { findTool } from '../tools/pool.js';
import { checkGrantable, planGrant } from './grant.js';

export interface PersonsDecision {
  behavior: 'allow' | 'deny';
  by: string;
  reason?: string;
  input?: unknown;
  answers?: Record<string, string>;
  /** Decide every waiting request of the same group. */
  group?: boolean;
  /** Rules to grant, or true for the suggested ones. */
  always?: true | string[];
  /** Also save the granted rules to the project's local settings. */
  save?: boolean;
}

export interface Decided {
  decided: string[];
  /** Other requests that the granted rules cover. */
  released: string[];
  granted: string[];
  savedTo?: string;
  notices: string[];
}

/** `id` names an approval or a group. */
export async function decideApproval(
  service: Service,
  id: string,
  decision: PersonsDecision,
): Promise<Decided> {
  const { store } = service;
  const named = await findApproval(store.db, id);
  const groupId = named ? (decision.group ? named.groupId : undefined) : id;
  const waiting = (db: Db): Promise<Approval[]> =>
    pendingApprovals(db, groupId === undefined ? { id } : { groupId });
  const targets = await waiting(store.db);
  const [first] = targets;
  if (!first) throw await whatHappened(store.db, id);

  const scope = await loadCallScope(service, await getCall(store.db, first.callKey));
  if (decision.behavior === 'allow')
    await checkAllowance(service, scope, first, decision, groupId !== undefined);
  const granted = rulesToGrant(scope, first, decision);
  const plan = await planGrant(service, [...new Set(targets.map(({ rootId }) => rootId))], granted);

  const outcome = await store.write(async (tx) => {
    const decided = await settleAll(tx, await waiting(tx.db), decision);
    return { decided, released: decided.length > 0 ? await commitGrant(tx, plan, decision.by) : [] };
  });
  if (outcome.decided.length === 0) throw await whatHappened(store.db, id);
  return { ...outcome, granted, ...(decision.save ? save(scope, granted) : { notices: [] }) };
}

async function settleAll(tx: Tx, approvals: Approval[], decision: PersonsDecision): Promise<string[]> {
  const { behavior, by, reason, input, answers } = decision;
  const decided: string[] = [];
  for (const approval of approvals) {
    if (approval.expiresAt !== null && approval.expiresAt <= Date.now()) {
      await expire(tx, approval);
    } else {
      await settleApproval(tx, approval, behavior === 'allow' ? 'approved' : 'denied', {
        by,
        reason,
        input,
        answers,
      });
      decided.push(approval.id);
    }
    await wake(tx, approval.turnId, approval.callKey);
  }
  return decided;
}

/** Refuses what the worker would refuse, while the person can still try again. */
async function checkAllowance(
  service: Service,
  scope: CallScope,
  approval: Approval,
  { input, answers }: PersonsDecision,
  isGroup: boolean,
): Promise<void> {
  const request = fromJson(approval.request);
  const tool = findTool(service.tools, request.tool);
  if (answers && tool && !tool.checkAnswers)
    throw new InputError(`${approval.id} asks no question; approve or deny it.`);
  const unanswered = tool?.checkAnswers?.(request.input, answers ?? {});
  if (unanswered) throw new InputError(unanswered);
  if (input === undefined) return;
  if (isGroup) throw new InputError('A changed input is for one request, not for a group.');
  // Only the worker has a custom tool. It makes these checks again in any case.
  if (!tool) return;
  const prepared = await prepareCall(requestOf(scope.call, input), scope);
  if (prepared.refusal) throw new InputError(prepared.refusal.content);
  const denial = await denialNow(service, scope, prepared);
  if (denial) throw new InputError(`The changed input is denied. ${denial.reason}`);
}

function rulesToGrant(
  scope: CallScope,
  approval: Approval,
  { behavior, always, save }: PersonsDecision,
): string[] {
  if (!always && !save) return [];
  if (behavior === 'deny') throw new InputError('A rule can be granted only with an approval.');
  if (scope.settings.managedRulesOnly) throw new InputError('Managed settings allow only their own rules.');
  const rules = Array.isArray(always) ? always : fromJson(approval.request).suggestions;
  if (rules.length === 0) throw new InputError('No rule can allow this call; it needs a decision each time.');
  rules.forEach(checkGrantable);
  return rules;
}

function save({ settings }: CallScope, rules: string[]): Pick<Decided, 'savedTo' | 'notices'> {
  try {
    const savedTo = rules.map((rule) => saveLocalRule(settings.projectRoot, rule)).at(-1);
    const untrusted = `Other sessions will ignore it until you run: holdfast trust ${settings.projectRoot}`;
    return { savedTo, notices: settings.trusted ? [] : [untrusted] };
  } catch (error) {
    return { notices: [`The decision stands, but the rule was not saved: ${(error as Error).message}`] };
  }
}

async function whatHappened(db: Db, id: string): Promise<Error> {
  const approval = await findApproval(db, id);
  if (!approval) return new NotFoundError(`There is no approval, and no waiting group, with the id ${id}.`);
  const { by, at, reason } = fromJson(approval.verdict) ?? { by: 'nobody', at: Date.now() };
  const when = new Date(at).toISOString();
  return new ConflictError(
    `${id} was already ${approval.status} by ${by} at ${when}${reason ? `: ${reason}` : '.'}`,
  );
}
