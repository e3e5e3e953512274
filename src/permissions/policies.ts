// Finds the approval policies that a call must meet: those of the settings, and any that its tool names.
import { quorumOf, type ApprovalPolicy, type MatchedPolicy } from '../config/approval-policy.js';
import type { RuleEntry, Settings } from '../config/settings.js';
import { plural } from '../text/clip.js';
import type { Decision } from './decision.js';
import type { Facts } from './facts.js';
import { findHits, findPossibleHits } from './guards.js';
import { RuleSet } from './rules/rule-set.js';
import { originOf } from './wording.js';

export interface PolicyHit {
  policy: MatchedPolicy;
  /** A sentence or two: what is needed, and why. */
  reason: string;
}

interface Compiled {
  policy: ApprovalPolicy;
  rules: RuleSet;
}

const compiled = new WeakMap<readonly RuleEntry[], Compiled[]>();

function compilePolicies(entries: readonly RuleEntry[]): Compiled[] {
  const known = compiled.get(entries);
  if (known) return known;
  const byTerms = new Map<string, Compiled>();
  for (const entry of entries) {
    if (!entry.policy) continue;
    const terms = JSON.stringify(entry.policy);
    const one = byTerms.get(terms) ?? { policy: entry.policy, rules: new RuleSet() };
    // As a deny rule, which matches the most: one on reading a file also covers writing it.
    one.rules.add({ ...entry, behavior: 'deny' });
    byTerms.set(terms, one);
  }
  const all = [...byTerms.values()];
  compiled.set(entries, all);
  return all;
}

export function hasPolicies({ rules }: Settings): boolean {
  return compilePolicies(rules).length > 0;
}

export function findPolicyHits(facts: Facts): PolicyHit[] {
  const ofSettings = compilePolicies(facts.settings.rules).flatMap(({ policy, rules }): PolicyHit[] => {
    const [sure] = findHits(rules, facts);
    const hit = sure ?? findPossibleHits(rules, facts)[0];
    if (!hit) return [];
    const { text, source } = hit.rule;
    const why = `The policy on ${text} in ${originOf(source)} ${sure ? 'matches' : 'may match'} ${hit.what}.`;
    return [{ policy: { ...policy, match: text }, reason: `${why} ${describeNeed(policy)}` }];
  });
  const { verdict } = facts;
  const named = verdict?.behavior === 'ask' ? [verdict.policy ?? []].flat() : [];
  const ofTool = named.map((policy) => ({ policy, reason: describeNeed(policy) }));
  return [...ofSettings, ...ofTool];
}

function describeNeed(policy: ApprovalPolicy): string {
  return `It needs ${plural(quorumOf(policy), 'approval')} from ${policy.from}.`;
}

/** Undefined if there are no hits. `also` is another cause to ask, which the approvers should know of. */
export function askByPolicy(hits: readonly PolicyHit[], also?: string): Decision | undefined {
  const byTerms = new Map<string, PolicyHit>();
  for (const hit of hits) {
    const terms = JSON.stringify({ ...hit.policy, match: undefined });
    if (!byTerms.has(terms)) byTerms.set(terms, hit);
  }
  const distinct = [...byTerms.values()];
  if (distinct.length === 0) return undefined;
  return {
    behavior: 'ask',
    by: 'policy',
    needsPerson: true,
    policies: distinct.map(({ policy }) => policy),
    reason: [...(also ? [also] : []), ...distinct.map(({ reason }) => reason)].join(' '),
  };
}
