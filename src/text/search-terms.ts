// Splits text into the terms that sessions are indexed and searched by. The databases' own parsers disagree with each
// other about paths, symbols and scripts without spaces, so they are only ever given these.
import { startOf } from './clip.js';

/** Nothing marks the end of a word in these scripts, so each character is a term, and a word is a run of terms. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc`;
/** A word, or any other visible character by itself. */
const TERM = new RegExp(
  String.raw`(?:[a-zA-Z0-9]|(?![${UNSPACED}])[\p{L}\p{N}]\p{M}*|[\u0300-\u036f])+|[^\s\p{C}]\p{M}*`,
  'gu',
);
const HUMP = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/;
const LONGEST_TERM = 64;
/** A shorter one would begin most words. */
const SHORTEST_PREFIX = 3;

/** Terms that must follow one another. */
export interface Phrase {
  terms: string[];
  /** Its last term may be only the start of a word. */
  isPrefix: boolean;
}

/** Without case, accents, or variants such as full-width letters. */
function fold(word: string): string {
  const plain = /^[!-~]+$/.test(word)
    ? word
    : word
        .normalize('NFKD')
        .replace(/[\u0300-\u036f\ufe0f\s]/g, '')
        .normalize('NFC');
  return startOf(plain.toLowerCase().replaceAll('ς', 'σ'), LONGEST_TERM);
}

/** Every term in order, each between spaces, and then the parts of names in camel case. */
export function indexedForm(text: string): string {
  const words = text.match(TERM) ?? [];
  const parts = [...new Set(words)].flatMap((word) => (HUMP.test(word) ? word.split(HUMP).slice(1) : []));
  return ` ${[...words, ...new Set(parts)].map(fold).filter(Boolean).join(' ')} `;
}

/** One phrase for each word, or for several in double quotes. No other character has a meaning. */
export function parseSearch(search: string): Phrase[] {
  return [...search.matchAll(/["“]([^"“”]*[^\s"“”][^"“”]*)["”](?!\S)|\S+/g)].flatMap(([word, quoted]) => {
    // A sentence's punctuation is not part of the word before it.
    const text = quoted ?? word.replace(/(?<=[\p{L}\p{N}])[,.;:?!]$/u, '');
    const terms = (text.match(TERM) ?? []).map(fold).filter(Boolean);
    const last = terms.at(-1);
    return last ? [{ terms, isPrefix: quoted === undefined && last.length >= SHORTEST_PREFIX }] : [];
  });
}

/** What the indexed form of a text contains if the text has the phrase. */
export function needleOf({ terms, isPrefix }: Phrase): string {
  return ` ${terms.join(' ')}${isPrefix ? '' : ' '}`;
}

/** Where the text first has the phrase. */
export function locate(text: string, phrase: Phrase): { start: number; end: number } | undefined {
  const words = [...text.matchAll(TERM)]
    .map(({ 0: word, index }) => ({ term: fold(word), start: index, end: index + word.length }))
    .filter(({ term }) => term !== '');
  const { terms, isPrefix } = phrase;
  const fits = (found: string | undefined, at: number): boolean =>
    isPrefix && at === terms.length - 1 ? Boolean(found?.startsWith(terms[at] ?? '')) : found === terms[at];
  const first = words.findIndex((_, from) => terms.every((__, at) => fits(words[from + at]?.term, at)));
  const [head, tail] = [words[first], words[first + terms.length - 1]];
  if (head && tail) return { start: head.start, end: tail.end };
  return words.find(({ start, end }) => indexedForm(text.slice(start, end)).includes(needleOf(phrase)));
}
