// Finds old_string in a file: as given if possible, and more loosely only if not.
import type { Span } from '../../files/text-file.js';

export interface Matches {
  /** `literal` is for a string that spells out its CRs; `exact` takes CRLF and LF for the same. */
  kind: 'literal' | 'exact' | 'loose';
  /** Every occurrence that does not overlap an earlier one. */
  spans: Span[];
  /** Another occurrence begins inside the first. */
  overlaps: boolean;
}

const NOTHING = /(?!)/g;
const CARRIAGE_RETURNS = /\r(?=\n)/g;
/** The look-behind keeps a long run of spaces from being scanned once for each of them. */
const TRAILING_SPACE = /(?<![ \t\r])[ \t\r]+(?=\n|$)/g;

export function findMatches(text: string, wanted: string): Matches | undefined {
  return (
    (wanted.includes('\r') ? search('literal', text, wanted, NOTHING) : undefined) ??
    search('exact', text, wanted, CARRIAGE_RETURNS) ??
    (wanted.trim() === ''
      ? undefined
      : search('loose', plainQuotes(text), plainQuotes(wanted), TRAILING_SPACE))
  );
}

/** After a loose match: a line that the edit only repeats keeps the trailing whitespace that it has in the file. */
export function keepTrailingSpace(matched: string, wanted: string, replacement: string): string {
  const found = matched.split(/\r?\n/);
  const spaces = new Map<string, string[]>();
  for (const [index, line] of wanted.split(/\r?\n/).slice(0, -1).entries()) {
    const same = spaces.get(line) ?? [];
    same.push(found[index]?.match(TRAILING_SPACE)?.[0] ?? '');
    spaces.set(line, same);
  }
  const lines = replacement.split('\n');
  const kept = lines.map((line, index) => {
    const space = index < lines.length - 1 ? spaces.get(line)?.shift() : undefined;
    return space === undefined ? line : line.replace(TRAILING_SPACE, '') + space;
  });
  return kept.join('\n');
}

function plainQuotes(text: string): string {
  return text.replace(/[‘’‚‛]/g, "'").replace(/[“”„‟]/g, '"');
}

function search(kind: Matches['kind'], text: string, wanted: string, ignored: RegExp): Matches | undefined {
  const haystack = text.replace(ignored, '');
  const needle = wanted.replace(ignored, '');
  // Once `foo ` has lost its space, it must not match the start of `foobar`.
  const endsLine = kind === 'loose' && /[ \t\r]/.test(wanted.slice(-1));
  const find = (from: number): number => {
    let at = haystack.indexOf(needle, from);
    while (at !== -1 && endsLine && (haystack[at + needle.length] ?? '\n') !== '\n')
      at = haystack.indexOf(needle, at + 1);
    return at;
  };
  const first = find(0);
  if (first === -1) return undefined;

  const locate = locator(text, ignored);
  const spans: Span[] = [];
  for (let at = first; at !== -1; at = find(at + needle.length)) {
    const start = locate(at);
    const splitsCrlf = kind !== 'literal' && text[start] === '\n' && text[start - 1] === '\r';
    spans.push({ start: splitsCrlf ? start - 1 : start, end: locate(at + needle.length - 1) + 1 });
  }
  const second = find(first + 1);
  return { kind, spans, overlaps: second !== -1 && second < first + needle.length };
}

/** Maps positions in the text without its ignored runs, given in rising order, to positions in the text. */
function locator(text: string, ignored: RegExp): (position: number) => number {
  const runs = text.matchAll(ignored);
  let run = runs.next();
  let removed = 0;
  return (position) => {
    for (; !run.done && run.value.index <= position + removed; run = runs.next())
      removed += run.value[0].length;
    return position + removed;
  };
}
