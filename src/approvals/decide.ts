// A person's decision is stored first, and the first one wins. Only then is the waiting call woken.
import { fingerprintsFor } from '../catalog/grants.js';
import type { DecisionView } from '../contract/approvals.js';
import { InputError } from '../errors/input-error.js';
import { loadCallScope } from '../pipeline/load-scope.js';
import type { CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import type { Approval } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { commitGrant, type GrantPlan } from '../store/grants.js';
import { fromJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import { plural } from '../text/clip.js';
import { describeOutdated } from '../text/decision-wording.js';
import { checkAllowance, type Allowance, type Checked } from './allowance.js';
import type { Decider } from './deciders.js';
import { followAnswer } from './follow-answer.js';
import { checkGrantable, planGrant, wouldAllow } from './grant.js';
import { saveOnHost } from './host-requests.js';
import { findOutdated } from './outdated.js';
import { selectRequests, whatHappened, type Reach } from './selection.js';
import { settleAll } from './settle.js';

export interface PersonsDecision extends Allowance, Reach {
  behavior: 'allow' | 'deny';
  reason?: string;
  /** Rules to grant, or true for the suggested ones. */
  always?: true | string[];
  /** Also save the granted rules to the project's local settings. */
  save?: boolean;
  /** Only tell what the grant would let run. */
  dryRun?: boolean;
}

/** What the door through which a decision comes may add. Either may refuse it by throwing. */
export interface DecisionChecks {
  /** Sees the suggested rules first. */
  vet?: (suggested: string[]) => void;
  /** Runs in the transaction that stores the decision, if it takes effect. */
  alongside?: (tx: Tx) => Promise<void>;
}

/** `id` names an approval or a group. */
export async function decideApproval(
  service: Service,
  id: string,
  decider: Decider,
  decision: PersonsDecision,
  { vet, alongside }: DecisionChecks = {},
): Promise<DecisionView> {
  const { store } = service;
  const { behavior, reason, input } = decision;
  const { first, targets, isGroup } = await selectRequests(store.db, id, decider, decision);
  vet?.(fromJson(first.request).suggestions);
  const scope = await loadCallScope(service, await getCall(store.db, first.callKey));
  const { answers, summary, notices, mayNeedPolicy, isAskedAgain }: Checked =
    behavior === 'allow'
      ? await checkAllowance(service, scope, { approval: first, isGroup }, decision)
      : { notices: [] };
  const status = behavior === 'deny' ? 'denied' : mayNeedPolicy ? 'edited' : 'approved';
  const granted = rulesToGrant(scope, first, decision);
  notices.push(...(await checkWritten(service, scope, first, granted)));
  const plan = {
    ...(await planGrant(service, targets, granted)),
    fingerprints: fingerprintsFor(granted, scope.tools),
  };
  if (decision.dryRun) return foretell(targets, plan, notices);
  // A changed input has no diff that could be out of date.
  const changedFiles = await findOutdated(
    service,
    behavior === 'allow' && input === undefined ? targets : [],
  );

  const stored = await store.write(async (tx) => {
    const settled = await settleAll(tx, targets, decider, { status, reason, input, summary, answers });
    if (settled.decided.length + settled.waiting.length === 0) return undefined;
    await alongside?.(tx);
    return { settled, released: await commitGrant(tx, plan, decider.signature ?? decider.name) };
  });
  if (!stored) throw await whatHappened(store.db, id, decider);
  const isReplaced =
    status === 'edited' || (isAskedAgain && stored.settled.decided.length > 0 && targets.length === 1);
  const outcome = isReplaced ? await followAnswer(store, first, status === 'edited') : stored.settled;
  const saved = decision.save ? await saveOnHost(service, scope, granted) : { notices: [] };
  const outdated = outcome.decided.filter((one) => changedFiles.has(one));
  if (outdated.length > 0)
    notices.push(describeOutdated(outdated.flatMap((one) => changedFiles.get(one) ?? [])));
  return {
    ...outcome,
    outdated: outdated.length > 0 ? outdated : undefined,
    released: stored.released,
    granted,
    ...saved,
    notices: [...notices, ...outcome.notices, ...saved.notices],
  };
}

function foretell(targets: { id: string }[], { rules, covers }: GrantPlan, notices: string[]): DecisionView {
  if (rules.length === 0)
    throw new InputError('A dry run tells what a grant would let run. Give a rule to grant.');
  const unknown = [...covers.values()].filter((covered) => covered === undefined).length;
  const more = `Up to ${plural(unknown, 'more waiting call')} may run too. Only their workers can tell.`;
  return {
    decided: targets.map(({ id }) => id),
    waiting: [],
    released: [...covers].filter(([, covered]) => covered).map(([id]) => id),
    granted: rules,
    notices: unknown > 0 ? [...notices, more] : notices,
  };
}

/** Checks the rules that were not suggested, and returns what the person should know of them. */
async function checkWritten(
  service: Service,
  { tools }: CallScope,
  approval: Approval,
  rules: string[],
): Promise<string[]> {
  const { suggestions } = fromJson(approval.request);
  const written = rules.filter((rule) => !suggestions.includes(rule));
  const warnings = written.flatMap((rule) => checkGrantable(rule, tools));
  if (written.length === 0 || (await wouldAllow(service, approval, rules)) !== false) return warnings;
  return [
    ...warnings,
    `${rules.join(', ')} does not cover this call, so one like it will be asked about again.`,
  ];
}

function rulesToGrant(
  scope: CallScope,
  approval: Approval,
  { behavior, always, save }: PersonsDecision,
): string[] {
  if (!always && !save) return [];
  if (behavior === 'deny') throw new InputError('A rule can be granted only with an approval.');
  if (approval.tally !== null)
    throw new InputError('A policy asks each time, so no rule can be granted here.');
  if (scope.settings.managedRulesOnly) throw new InputError('Managed settings allow only their own rules.');
  const rules = Array.isArray(always) ? always : fromJson(approval.request).suggestions;
  if (rules.length === 0) throw new InputError('No rule can allow this call; it needs a decision each time.');
  return rules;
}
