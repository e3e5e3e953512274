// How a decision names rules and the things that they matched.
import type { RuleEntry, Source } from '../config/settings.js';
import { startOf } from '../text/clip.js';
import type { Facts } from './facts.js';
import type { PathFact } from './paths/locate.js';
import type { Part } from './shell/analysis.js';
import type { Subject } from './subjects.js';

const MAX_QUOTED_CHARS = 160;

export function nameRule({ text, behavior, source }: RuleEntry): string {
  if (source.layer === 'grant') return `the grant ${text}`;
  return `the ${behavior} rule ${text} from ${originOf(source)}`;
}

export function originOf({ file, layer }: Source): string {
  return file ?? (layer === 'flag' ? 'the command line' : `${layer} settings`);
}

function quote(text: string): string {
  const line = startOf(text, MAX_QUOTED_CHARS).replace(/\s+/g, ' ');
  return `\`${line}${text.length > MAX_QUOTED_CHARS ? '…' : ''}\``;
}

export function spellPart({ lead, words }: Part): string {
  return lead + words.map((word) => word.raw).join(' ');
}

export function namePath({ real, names, shown, certain }: PathFact): string {
  if (!certain) return quote(shown);
  return names[0] === real ? real : `${names[0]} (which leads to ${real})`;
}

export function nameSubject(subject: Subject, facts: Facts): string {
  switch (subject.kind) {
    case 'tool':
      return facts.toolNames[0]!;
    case 'file':
      return `${subject.path.access === 'write' ? 'writing' : 'reading'} ${namePath(subject.path)}`;
    case 'line':
      return quote(subject.line);
    case 'part':
      return quote(spellPart(subject.part));
    case 'environment':
      return subject.read ? `reading the variable ${subject.read.name}` : "reading a process's environment";
    case 'domain':
      return `the host ${subject.host}`;
    case 'name':
      return `${facts.toolNames[0]}(${subject.name})`;
  }
}

/** Names a path together with the command that touches it. */
export function nameTouch(path: PathFact, subject: Subject, facts: Facts): string {
  return subject.kind === 'part' ? `${namePath(path)} in ${nameSubject(subject, facts)}` : namePath(path);
}

export function sentence(text: string): string {
  return `${text.replace(/^(?:the|writing|reading|no) /, (word) => word[0]!.toUpperCase() + word.slice(1))}.`;
}
