import { stripVTControlCharacters } from 'node:util';
import { capped, startOf } from './clip.js';

const LONGEST = 80;

/** One line, with nothing that could drive a terminal or reorder the text around it. */
export function asLine(text: string): string {
  return text.toWellFormed().replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ');
}

/** The first paragraph of a prompt that has a word in it, cut to fit a list. */
export function titleFrom(prompt: string): string | undefined {
  const paragraphs = stripVTControlCharacters(startOf(prompt.trimStart(), 2000)).split(/\n\s*\n/);
  const first = paragraphs.find((text) => /[\p{L}\p{N}]/u.test(text)) ?? paragraphs[0] ?? '';
  const line = asLine(first.replace(/^#+ /, '')).trim();
  if (line.length <= LONGEST) return line || undefined;
  return capped(line, LONGEST).replace(/ \S{0,20}…$/, '…');
}
