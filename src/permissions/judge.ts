// The door to permission decisions. Facts are gathered here; `decide.ts` holds the order.
import type { RuleEntry } from '../config/settings.js';
import { decide } from './decide.js';
import type { Decision, JudgedCall, Situation } from './decision.js';
import { deny } from './denials.js';
import { gatherFacts } from './facts.js';
import { findHits, findPossibleHits } from './guards.js';
import { compileRules } from './rules/rule-set.js';

export function judge(call: JudgedCall, situation: Situation): Decision {
  return denyOriginal(call, situation) ?? decide(gatherFacts(call, situation));
}

/** Only what nothing can allow: deny rules, Holdfast's own state, and the settings that confine a session. */
export function findDenial(call: JudgedCall, situation: Situation): Decision | undefined {
  return denyOriginal(call, situation) ?? deny(gatherFacts(call, situation));
}

function denyOriginal({ tool, originalInput }: JudgedCall, situation: Situation): Decision | undefined {
  return originalInput === undefined
    ? undefined
    : deny(gatherFacts({ tool, input: originalInput }, situation));
}

/** For a hook's `if`. It matches as an ask rule would, so a command that cannot be read matches too. */
export function matchesRule(ruleText: string, call: JudgedCall, situation: Situation): boolean {
  const rules: RuleEntry[] = [{ text: ruleText, behavior: 'ask', source: { layer: 'flag' } }];
  const facts = gatherFacts(call, { ...situation, settings: { ...situation.settings, rules } });
  const { ask } = compileRules(rules);
  return findHits(ask, facts).length > 0 || findPossibleHits(ask, facts).length > 0;
}
