// The entry point for permission decisions. `facts.ts` gathers what they depend on, and `decide.ts` holds their order.
import type { RuleEntry } from '../config/settings.js';
import { TooSlowError, withinTime } from '../text/time-limit.js';
import { applyPolicies, decide } from './decide.js';
import type { Decision, JudgedCall, PermissionContext } from './decision.js';
import { deny } from './denials.js';
import { gatherFacts, type Facts } from './facts.js';
import { findHits, findPossibleHits } from './guards.js';
import { findPolicyHits } from './policies.js';
import { compileRules } from './rules/rule-set.js';

/** Judging blocks the worker's thread, and a call's input decides how many folders and paths it must look at. */
const JUDGE_MS = 2000;

export function judge(call: JudgedCall, context: PermissionContext): Decision {
  if (call.tool.givesOutput) return judgeAnswer(context);
  const { tool, originalInput } = call;
  return inTime(() => {
    if (originalInput === undefined) return decide(gatherFacts(call, context));
    const original = gatherFacts({ tool, input: originalInput }, context);
    return deny(original) ?? decide(gatherFacts(call, context), findPolicyHits(original));
  }, denyUnchecked);
}

/** A turn's output touches nothing, so even a rule on every tool leaves it alone. A hook may still refuse it. */
function judgeAnswer({ hook }: PermissionContext): Decision {
  return hook?.behavior === 'deny'
    ? { behavior: 'deny', by: 'hook', reason: hook.reason }
    : { behavior: 'allow', by: 'tool', reason: 'An agent may always give its answer.' };
}

/** Only what nothing can allow: deny rules, Holdfast's own state, and the settings that confine a session. */
export function findDenial(call: JudgedCall, context: PermissionContext): Decision | undefined {
  if (call.tool.givesOutput) return undefined;
  return inTime(() => denyOriginal(call, context) ?? deny(gatherFacts(call, context)), denyUnchecked);
}

/** Only what policies ask, in any of the contexts. It is a denial if the call is too complex to tell. */
export function findPolicyAsk(call: JudgedCall, ...contexts: PermissionContext[]): Decision | undefined {
  const { tool, input, originalInput } = call;
  if (tool.givesOutput) return undefined;
  const inputs = originalInput === undefined ? [input] : [input, originalInput];
  const gather = (context: PermissionContext): Facts[] =>
    inputs.map((one) => gatherFacts({ tool, input: one }, context));
  return inTime(() => applyPolicies(contexts.flatMap(gather)), denyUnchecked);
}

function denyOriginal({ tool, originalInput }: JudgedCall, context: PermissionContext): Decision | undefined {
  return originalInput === undefined ? undefined : deny(gatherFacts({ tool, input: originalInput }, context));
}

/** For a hook's `if`. It matches as an ask rule would, so a command that cannot be read matches too. */
export function matchesRule(ruleText: string, call: JudgedCall, context: PermissionContext): boolean {
  const rules: RuleEntry[] = [{ text: ruleText, behavior: 'ask', source: { layer: 'flag' } }];
  const matches = (): boolean => {
    const facts = gatherFacts(call, { ...context, settings: { ...context.settings, rules } });
    const { ask } = compileRules(rules);
    return findHits(ask, facts).length > 0 || findPossibleHits(ask, facts).length > 0;
  };
  return inTime(matches, () => true);
}

function inTime<T>(work: () => T, otherwise: (error: TooSlowError) => T): T {
  try {
    return withinTime('checking it against the rules', JUDGE_MS, work);
  } catch (error) {
    if (error instanceof TooSlowError) return otherwise(error);
    throw error;
  }
}

/** It is denied and not asked about, since a deny rule that was never reached may cover it. */
function denyUnchecked({ message }: TooSlowError): Decision {
  const reason = `This call is too complex: ${message}. Split it into smaller calls that name fewer paths.`;
  return { behavior: 'deny', by: 'protection', reason };
}
