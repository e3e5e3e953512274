// Proposes the rules that a person could grant so that a call, and others like it, need not ask again.
import { dirname } from 'node:path';
import { escapeGlob } from '../config/rules/glob.js';
import { escapeCommand } from '../config/rules/wildcard.js';
import type { RuleEntry } from '../config/settings.js';
import { findAllowRule, findCover } from './cover.js';
import { listAsked } from './decide.js';
import type { JudgedCall, PermissionContext } from './decision.js';
import { gatherFacts, type Facts } from './facts.js';
import { findHits, findPossibleHits } from './guards.js';
import { judge } from './judge.js';
import { childOf, isWithin } from './paths/links.js';
import type { PathFact } from './paths/locate.js';
import type { Territory } from './paths/territory.js';
import { POWERSHELL } from './powershell/names.js';
import { findPrefix } from './rules/command-prefix.js';
import type { Subject } from './subjects.js';
import { spellPart } from './wording.js';

const MAX_RULES = 8;

/** Empty if the call is allowed already, or if no grant could allow it. */
export function suggestRules(call: JudgedCall, context: PermissionContext): string[] {
  const { behavior, needsPerson } = judge(call, context);
  if (behavior === 'allow' || needsPerson) return [];
  const facts = gatherFacts(call, context);
  const hits = [...findHits(facts.rules.ask, facts), ...findPossibleHits(facts.rules.ask, facts)];
  const asked = hits.flatMap((hit) => listAsked(hit, facts));
  const open = facts.subjects.filter((subject) =>
    asked.includes(subject) ? !findAllowRule(facts.grants, subject, facts) : !findCover(subject, facts),
  );
  const guarded = new Set(hits.map((hit) => hit.subject));
  const narrow = open.map((subject) => propose(subject, guarded.has(subject), facts));
  const whole = open.map((subject) =>
    'line' in subject && subject.line ? [exactly(subject.line, facts)] : propose(subject, true, facts),
  );
  const candidates = open.some(({ kind }) => kind === 'line') ? [whole] : [narrow, whole];
  const works = (rules: string[]): boolean => {
    const grants = rules.map((text): RuleEntry => ({ text, behavior: 'allow', source: { layer: 'grant' } }));
    return judge(call, { ...context, grants: [...context.grants, ...grants] }).behavior === 'allow';
  };
  return (
    candidates
      .map((lists) => [...new Set(lists.flat())].sort())
      .find((rules) => rules.length <= MAX_RULES && works(rules)) ?? []
  );
}

function shellOf({ toolNames }: Facts): string {
  return toolNames.includes(POWERSHELL) ? POWERSHELL : 'Bash';
}

function exactly(command: string, facts: Facts): string {
  return `${shellOf(facts)}(${escapeCommand(command)})`;
}

function propose(subject: Subject, isGuarded: boolean, facts: Facts): string[] {
  const tool = facts.toolNames[0]!;
  switch (subject.kind) {
    case 'tool':
      return [tool];
    case 'domain':
      return [`WebFetch(domain:${subject.host.toLowerCase()})`];
    case 'name':
      return [`${tool}(${escapeCommand(subject.name)})`];
    case 'line':
      return [exactly(subject.line, facts)];
    case 'environment':
      return [exactly(subject.read ? `printenv ${subject.read.name}` : subject.line, facts)];
    case 'file':
      return proposePath(subject.path, isGuarded, facts.territory);
    case 'part': {
      const { part } = subject;
      const prefix = findPrefix(part, isGuarded);
      const lead = part.leadIsHarmless ? '' : part.lead;
      return [
        prefix
          ? `${shellOf(facts)}(${escapeCommand(lead + prefix)} *)`
          : exactly(spellPart({ ...part, lead }), facts),
      ];
    }
  }
}

function proposePath(path: PathFact, isGuarded: boolean, territory: Territory): string[] {
  const tool = path.access === 'write' ? 'Edit' : 'Read';
  return [path.names[0]!, path.real].map((name) => {
    const folder = path.tree ? name : dirname(name);
    const isTooWide =
      dirname(folder) === '/' ||
      [...territory.workspace, ...territory.userHome].some((root) => isWithin(folder, root));
    const isSingle = !path.tree && (isGuarded || isTooWide);
    const root = territory.workspace.find((workspace) => isWithin(workspace, name));
    const pattern = isSingle ? escapeGlob(name) : childOf(escapeGlob(folder), '**');
    return `${tool}(${root && root !== '/' ? pattern.slice(escapeGlob(root).length) : `/${pattern}`})`;
  });
}
