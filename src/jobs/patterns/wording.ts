// What the terminal and the console both say of a pattern.
import type { PatternEdit, PatternPiece, PatternVariation } from '../../contract/job-patterns.js';

const ABOUT: Record<PatternEdit['about'], string | undefined> = {
  lines: undefined,
  newFile: 'a new file',
  deletedFile: 'a deleted file, whose content is not compared',
  rename: 'a renamed file',
  mode: "a file's mode",
  binary: 'a binary file, by the hash of its new content',
};

const count = (number: number): string => number.toLocaleString('en');

/** Such as "a new file, in 12 of the 40 items, once in each". */
export function describeUse({ about, items, times: { least, most } }: PatternEdit, total: number): string {
  const often = most === 1 ? 'once' : `${least < most ? `${count(least)} to ` : ''}${count(most)} times`;
  const where = items < total && `in ${count(items)} of the ${count(total)} items`;
  return [ABOUT[about], where, `${often} in each`].filter(Boolean).join(', ');
}

/** One side of an edit. Where only white space changes, it is drawn. Empty if that side has nothing of its own. */
export function shownPieces(pieces: PatternPiece[]): PatternPiece[] {
  const own = pieces.filter(({ kind }) => kind !== 'kept');
  if (own.length === 0) return [];
  const isBlank = own.every(({ text }) => text.trim() === '');
  return pieces.map(({ kind, text }, at) => ({
    kind,
    text: isBlank ? shownValue(text) : at === pieces.length - 1 ? text.replace(/\n$/, '') : text,
  }));
}

export function shownValue(text: string): string {
  if (text === '') return '(nothing)';
  if (text.trim() !== '') return text;
  return text.replaceAll(' ', '·').replaceAll('\t', '→').replaceAll('\r', '␍').replaceAll('\n', '↵');
}

/** At most `most` values, from both ends. `hidden` is how many lie between the two lists. */
export function someValues(
  { values, distinct }: PatternVariation,
  most: number,
): { commonest: PatternVariation['values']; hidden: number; rarest: PatternVariation['values'] } {
  const shown = Math.min(most, values.length);
  const half = Math.ceil(shown / 2);
  return {
    commonest: values.slice(0, half),
    hidden: distinct - shown,
    rarest: values.slice(values.length - (shown - half)),
  };
}
