// The decision: a pure function of the facts. Each step answers or leaves the call to the next.
import type { RuleEntry } from '../config/settings.js';
import { findAllowRule, findCover, onlyReads } from './cover.js';
import type { Decision } from './decision.js';
import { deny } from './denials.js';
import type { Facts } from './facts.js';
import { pathsOf, type Subject } from './subjects.js';
import { findHits, findPossibleHits, type Hit } from './guards.js';
import { findCriticalAct, findProtectedWrite, findRedLine } from './hazards.js';
import { isInside } from './paths/territory.js';
import { askByPolicy, findPolicyHits, type PolicyHit } from './policies.js';
import { namePath, nameRule, nameSubject, sentence } from './wording.js';

/** `ofOriginal` are the policies that the call's input matched before a hook changed it. */
export function decide(facts: Facts, ofOriginal: readonly PolicyHit[] = []): Decision {
  const inEveryMode = deny(facts) ?? heedRefusals(facts) ?? applyPolicies([facts], ofOriginal);
  if (inEveryMode) return inEveryMode;
  const decision =
    requirePerson(facts) ??
    applyAskRules(facts) ??
    heedHook(facts) ??
    protectPaths(facts) ??
    heedTool(facts) ??
    applyModeAndAllowRules(facts);
  if (decision.behavior !== 'ask' || facts.mode !== 'dontAsk') return decision;
  const reason = `${decision.reason} In dontAsk mode nobody is asked, so it is denied.`;
  return { behavior: 'deny', by: 'mode', rule: decision.rule, reason };
}

function heedRefusals({ hook, verdict }: Facts): Decision | undefined {
  if (hook?.behavior === 'deny') return { behavior: 'deny', by: 'hook', reason: hook.reason };
  return verdict?.behavior === 'deny' ? { behavior: 'deny', by: 'tool', reason: verdict.reason } : undefined;
}

/** The approvers' answer settles the whole call, so they are also told what else would have asked a person. */
export function applyPolicies(all: readonly Facts[], more: readonly PolicyHit[] = []): Decision | undefined {
  const hits = [...all.flatMap(findPolicyHits), ...more];
  const [facts] = all;
  if (!facts || hits.length === 0) return undefined;
  const { verdict, hook } = facts;
  const causes = [
    verdict?.behavior === 'ask' && verdict.reason,
    requirePerson(facts)?.reason,
    hook?.behavior === 'ask' && hook.reason,
  ];
  return askByPolicy(hits, [...new Set(causes.filter(Boolean))].join(' '));
}

/** These come before ask rules only so that the answer says that nothing but a person can settle it. */
function requirePerson(facts: Facts): Decision | undefined {
  const { verdict } = facts;
  const critical = findCriticalAct(facts);
  if (critical) return { behavior: 'ask', by: 'protection', needsPerson: true, reason: sentence(critical) };
  if (verdict?.behavior === 'ask' && verdict.needsPerson) {
    return { behavior: 'ask', by: 'tool', needsPerson: true, reason: verdict.reason };
  }
  const [possible] = findPossibleHits(facts.rules.deny, facts);
  return possible && { ...askByRule(possible, 'may match'), needsPerson: true };
}

function applyAskRules(facts: Facts): Decision | undefined {
  const isOpen = (hit: Hit): boolean => listAsked(hit, facts).some((subject) => !findGrant(subject, facts));
  const sure = findHits(facts.rules.ask, facts).find(isOpen);
  if (sure) return askByRule(sure, 'matches');
  const possible = findPossibleHits(facts.rules.ask, facts).find(isOpen);
  return possible && askByRule(possible, 'may match');
}

function askByRule({ rule, what }: Hit, verb: string): Decision {
  return { behavior: 'ask', by: 'rule', rule, reason: sentence(`${nameRule(rule)} ${verb} ${what}`) };
}

/** The subjects that grants must cover to answer an ask rule. */
export function listAsked({ subject }: Pick<Hit, 'subject'>, { subjects }: Facts): Subject[] {
  if (subject) return [subject];
  const acting = subjects.filter((one) =>
    one.kind === 'line'
      ? one.analysis.doubt !== undefined
      : one.kind !== 'file' || one.path.access !== 'mention',
  );
  return acting.length > 0 ? acting : subjects;
}

function findGrant(subject: Subject, facts: Facts): RuleEntry | undefined {
  return findAllowRule(facts.grants, subject, facts);
}

function heedHook({ hook }: Facts): Decision | undefined {
  return hook && { behavior: hook.behavior === 'allow' ? 'allow' : 'ask', by: 'hook', reason: hook.reason };
}

function protectPaths(facts: Facts): Decision | undefined {
  const write = facts.mode === 'bypassPermissions' ? undefined : findProtectedWrite(facts);
  if (!write) return undefined;
  const decision: Decision = { behavior: 'ask', by: 'protection', reason: sentence(write.reason) };
  return write.isSettings ? decision : offerToClassifier(decision, facts);
}

function heedTool(facts: Facts): Decision | undefined {
  const { verdict, mode } = facts;
  if (verdict?.behavior === 'allow') return { behavior: 'allow', by: 'tool', reason: verdict.reason };
  if (!verdict || mode === 'bypassPermissions') return undefined;
  // No grant answers it. A tool asks for what it sees in this input, such as an amount, and no rule can express that.
  return offerToClassifier({ behavior: 'ask', by: 'tool', reason: verdict.reason }, facts);
}

function applyModeAndAllowRules(facts: Facts): Decision {
  const { mode, subjects } = facts;
  if (mode === 'bypassPermissions')
    return { behavior: 'allow', by: 'mode', reason: 'The mode is bypassPermissions.' };
  const covered = subjects.map((subject) => ({ subject, cover: findCover(subject, facts) }));
  const open = covered.filter(({ cover }) => !cover).map(({ subject }) => subject);
  if (open.length > 0) return askAbout(open.find(({ kind }) => kind === 'line') ?? open[0]!, facts);
  const ruled = covered.flatMap(({ subject, cover }) =>
    typeof cover === 'object' ? [{ subject, rule: cover }] : [],
  );
  const distinct = ruled.filter(({ rule }, at) => ruled.findIndex((other) => other.rule === rule) === at);
  if (distinct.length === 0) {
    const what = subjects.every((subject) => onlyReads(subject, facts)) ? 'reading' : 'editing';
    return {
      behavior: 'allow',
      by: 'mode',
      reason: `The ${mode} mode allows ${what} inside the working directories.`,
    };
  }
  const { rule } = distinct.find((one) => one.rule.source.layer === 'grant') ?? distinct[0]!;
  const clauses = distinct
    .slice(0, 4)
    .map((one) => `${nameRule(one.rule)} covers ${nameSubject(one.subject, facts)}`);
  return {
    behavior: 'allow',
    by: rule.source.layer === 'grant' ? 'grant' : 'rule',
    rule,
    reason: sentence(clauses.join('; ')),
  };
}

function askAbout(subject: Subject, facts: Facts): Decision {
  const what = nameSubject(subject, facts);
  if (facts.mode === 'plan' && !onlyReads(subject, facts)) {
    return { behavior: 'ask', by: 'mode', reason: `The plan mode only reads, and ${what} may do more.` };
  }
  const reason = sentence(`no rule allows ${what}${explainGap(subject, facts)}`);
  return offerToClassifier({ behavior: 'ask', by: 'default', reason }, facts);
}

function explainGap(subject: Subject, facts: Facts): string {
  if (subject.kind === 'line') return `, which no pattern can allow since ${subject.analysis.doubt}`;
  if (subject.kind === 'environment') return ', which may hold a secret';
  if (subject.kind === 'part' && subject.part.exactOnly) return ', which needs an exact rule';
  if (subject.kind === 'part' && subject.part.effect === 'other') return '';
  if (subject.kind === 'part' && subject.caveat !== undefined) return `, which ${subject.caveat}`;
  const path = pathsOf(subject).find(
    (one) => !one.certain || !isInside(one.real, one.access === 'write', facts.territory),
  );
  if (!path) return '';
  const where = path.certain
    ? 'is outside the working directories'
    : 'may lead outside the working directories';
  return subject.kind === 'file' ? `, which ${where}` : `, and ${namePath(path)} ${where}`;
}

function offerToClassifier(decision: Decision, facts: Facts): Decision {
  if (facts.mode !== 'auto' || !facts.offersClassifier) return decision;
  const redLine = findRedLine(facts);
  if (redLine) return { ...decision, reason: `${decision.reason} A person must decide, since ${redLine}.` };
  return { ...decision, classifiable: true };
}
