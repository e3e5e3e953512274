// Which words and signs differ between two texts. It knows no language, so it works on any.
import { diffArrays } from 'diff';

/** Stands for unchanged code between two changes. No token is empty, so it is never taken for one. */
export const KEPT = '';

const FINE = /[\p{L}\p{M}\p{N}_$]+|./gsu;
/** What has changed as a whole is one token, so that strings of any length can vary in the same place. */
const COARSE = /"[^"\n]*"|'[^'\n]*'|[\p{L}\p{M}\p{N}_$]+|[ \t]+|./gsu;
const WORDS = /[\p{L}\p{M}\p{N}_$]+/gu;
/** Comparing costs the square of this. Texts that differ more count as replaced whole. */
export const MOST_DIFFERENCES = 200;
const CONTEXT_TOKENS = 8;

export interface TokenChange {
  removed: string[];
  added: string[];
  /** The unchanged code next to the change, as far as the nearest word of its line. */
  before: string;
  after: string;
}

export function classOf(token: string): 'word' | 'literal' | 'sign' {
  if (/^(["'].|[\p{N} \t])/su.test(token)) return 'literal';
  return /^[\p{L}_$]/u.test(token) ? 'word' : 'sign';
}

export function wordsOf(line: string): Set<string> {
  return new Set(line.match(WORDS));
}

export function compareTokens(oldText: string, newText: string): TokenChange {
  const [old, now] = [oldText.match(FINE) ?? [], newText.match(FINE) ?? []];
  const shorter = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === now[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === now.at(-1 - end)) end++;
  const runs = changedRuns(old.slice(start, old.length - end), now.slice(start, now.length - end));
  const side = (name: keyof Run): string[] =>
    runs.flatMap((run, at) => [...(at > 0 ? [KEPT] : []), ...(run[name].match(COARSE) ?? [])]);
  return {
    removed: side('removed'),
    added: side('added'),
    before: upToWord(old.slice(0, start).toReversed()).toReversed().join('').trim(),
    after: upToWord(old.slice(old.length - end))
      .join('')
      .trim(),
  };
}

interface Run {
  removed: string;
  added: string;
}

function changedRuns(old: string[], now: string[]): Run[] {
  const parts = old.length > 0 && now.length > 0 && diffArrays(old, now, { maxEditLength: MOST_DIFFERENCES });
  if (!parts) return [{ removed: old.join(''), added: now.join('') }];
  let run: Run = { removed: '', added: '' };
  const runs = [run];
  for (const { value, added, removed } of parts) {
    const text = value.join('');
    // A space that happens to be on both sides does not part two changes.
    if (!added && !removed && text !== ' ') runs.push((run = { removed: '', added: '' }));
    else {
      if (!added) run.removed += text;
      if (!removed) run.added += text;
    }
  }
  return runs;
}

function upToWord(tokens: string[]): string[] {
  const taken: string[] = [];
  for (const token of tokens) {
    if (token === '\n' || taken.length === CONTEXT_TOKENS) break;
    if (taken.length > 0 || token.trim() !== '') taken.push(token);
    if (wordsOf(token).size > 0) break;
  }
  return taken;
}
