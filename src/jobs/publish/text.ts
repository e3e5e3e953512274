// The title and text of a part's pull request. What users wrote stays text: it mentions nobody and closes nothing.
import { amountSpent } from '../../budgets/budget.js';
import { NANOS } from '../../models/prices.js';
import type { Totals } from '../../store/tables/models.js';
import type { PartContents } from '../../store/tables/parts.js';
import { capped } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';
import { span } from '../report/markdown.js';
import { EVERYTHING } from './groups.js';

export interface PartFacts {
  job: { id: string; name: string };
  name: string;
  groups: string[];
  /** The items' keys, and the subjects of the commits that people added. */
  items: string[];
  commits: string[];
  files: number;
  notes: string[];
  checks: PartContents['checks'];
  /** Absent in a dry run. */
  head?: string;
  usage: Totals[];
}

/** The forges take 255. */
const MOST_TITLE_CHARS = 240;
/** GitHub takes 65,536 characters. The rest is left for what people add. */
const MOST_LIST_BYTES = 40_000;
const MOST_NOTES = 10;
const END = '<!-- holdfast end -->';

/** It shows as nothing. */
const JOINER = '\u2060';

/** A title that the user gave is meant as it is, so only what is put into it is made harmless. */
export function titleOf(
  { job, name, groups }: Pick<PartFacts, 'job' | 'name' | 'groups'>,
  template?: string,
): string {
  const part = defuse(labelOf(name, groups));
  const isWhole = name === EVERYTHING;
  const own = defuse(capped(job.name, 160)).replace(/^(\[?)(?=wip\b|draft\b)/i, `$1${JOINER}`);
  const title =
    template === undefined
      ? `${own}${isWhole ? '' : ` (${part})`}`
      : isWhole || /\{\{\s*part\s*\}\}/.test(template)
        ? template.replace(/\{\{\s*part\s*\}\}/g, () => part)
        : `${template} (${part})`;
  return capped(title.replace(/[\s\p{Cc}]+/gu, ' ').trim(), MOST_TITLE_CHARS).toWellFormed();
}

/** `acme/web, acme/api`, or `src/a, 2` for a group's second part. */
function labelOf(name: string, groups: string[]): string {
  const label = capped(groups.map((group) => group.replace(/^@+/, '')).join(', '), 70);
  const count = /-(\d+)$/.exec(name)?.[1];
  return count === undefined || label.endsWith(count) ? label : `${label}, ${count}`;
}

/** For a title, where no code span is read. */
function defuse(text: string): string {
  return breakKeywords(text).replace(/@(?=\w)|[#!](?=\d)|\bGH-(?=\d)/gi, `$&${JOINER}`);
}

/** GitLab finds closing keywords even in code. */
function breakKeywords(text: string): string {
  const keyword =
    /\b(clos|fix|resolv|implement|reopen)(?=[a-z]{0,3}:?\s+(issues?\s+)?\S{0,200}?([#!-]\d|\/\d))/gi;
  return text.replace(keyword, (word) => `${word[0]}${JOINER}${word.slice(1)}`);
}

function code(text: string, most: number = 300): string {
  return span(
    breakKeywords(capped(text, most).replace(/[^\P{Cc}\n\r]/gu, ' '))
      .replaceAll('<!--', `<${JOINER}!--`)
      .toWellFormed(),
  );
}

/** `mark` names the part. It and the last line enclose what Holdfast keeps up to date. */
export function bodyOf(facts: PartFacts, mark: string): string {
  const { job, name, groups, items, commits, files, notes } = facts;
  const share = name === EVERYTHING ? 'the changes' : `the changes for ${code(groups.join(', '))}`;
  return [
    mark,
    `These are ${share} of the Holdfast job ${code(job.name)} (${code(job.id)}): ${countOf(items.length, 'item')}, ${countOf(files, 'file')}.`,
    ...notes.slice(0, MOST_NOTES),
    '### Checks',
    describeChecks(facts),
    '### Cost',
    describeCost(facts.usage),
    ...(items.length > 0 ? ['### Items', list(items, MOST_LIST_BYTES)] : []),
    ...(commits.length > 0
      ? ["### Commits that people added to the job's branch", list(commits, MOST_LIST_BYTES / 8)]
      : []),
    END,
  ].join('\n\n');
}

/** What a person wrote above or below stays. Undefined if they have taken Holdfast's text out. */
export function replaceBody(present: string, body: string, mark: string): string | undefined {
  const [start, end] = [present.indexOf(mark), present.lastIndexOf(END)];
  return start < 0 || end < start
    ? undefined
    : present.slice(0, start) + body + present.slice(end + END.length);
}

function describeChecks({ checks: { verify, finalVerify, skipped }, items, head }: PartFacts): string {
  const passed = [
    ...(verify && items.length > 0
      ? [
          `- ${code(verify)} for ${items.length === 1 ? 'its item' : `each of its ${formatCount(items.length)} items`}`,
        ]
      : []),
    ...(finalVerify ? [`- ${code(finalVerify)}`] : []),
  ];
  const heading = head
    ? `These passed on ${code(head.slice(0, 12))}, in a clean checkout without the job's other parts:`
    : "These are to pass in a clean checkout without the job's other parts:";
  return [
    passed.length > 0 ? `${heading}\n\n${passed.join('\n')}` : 'No check was run on this part.',
    ...(skipped ? [`The job's final check, ${code(skipped)}, was skipped for this part.`] : []),
  ].join('\n\n');
}

function describeCost(usage: Totals[]): string {
  const sum = (of: (totals: Totals) => number): number => usage.reduce((all, totals) => all + of(totals), 0);
  const [requests, unpriced] = [sum((it) => it.requests), sum((it) => it.unpriced)];
  if (requests === 0)
    return 'Holdfast made no model request for these items. It cannot see what a command spends.';
  const cost = requests > unpriced ? `, at a cost of ${(sum((it) => it.nanos) / NANOS).toFixed(2)}` : '';
  const rest = unpriced > 0 ? ` No price is known for ${countOf(unpriced, 'request')}.` : '';
  return `${countOf(
    sum((it) => amountSpent(it).tokens),
    'token',
  )} in ${countOf(requests, 'model request')}${cost}.${rest}`;
}

function list(entries: string[], mostBytes: number): string {
  const lines: string[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const line = `- ${code(entry)}`;
    bytes += Buffer.byteLength(line) + 1;
    if (bytes > mostBytes)
      return [...lines, `- and ${formatCount(entries.length - lines.length)} more: see the commits`].join(
        '\n',
      );
    lines.push(line);
  }
  return lines.join('\n');
}
