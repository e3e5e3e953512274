// How many columns plain text takes in a terminal, and how to make it fit.
import { eastAsianWidth } from 'get-east-asian-width';

const NO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;
/** It turns the narrow symbol before it into a wide emoji. */
const AS_EMOJI = '\ufe0f';

function columnsOf(char: string): number {
  if (char < '\u00ad' || char === AS_EMOJI) return 1;
  return NO_WIDTH.test(char) ? 0 : eastAsianWidth(char.codePointAt(0) ?? 0);
}

export function widthOf(text: string): number {
  let width = 0;
  for (const char of text) width += columnsOf(char);
  return width;
}

/** The index up to which the text fits in so many columns. */
export function endOfFit(text: string, columns: number): number {
  if (text.length * 2 <= columns) return text.length;
  let end = 0;
  let used = 0;
  for (const char of text) {
    used += columnsOf(char);
    if (used > columns) break;
    end += char.length;
  }
  return end;
}

export function withoutTabs(text: string): string {
  return text.replaceAll('\t', '    ');
}

/** Where each piece of a line starts and ends, once it is broken to fit: at spaces, where it can be. */
export function breakLine(line: string, columns: number): [start: number, end: number][] {
  // Any character fits in two columns, so each piece has at least one.
  const room = Math.max(2, columns);
  const pieces: [number, number][] = [];
  for (let start = 0; ;) {
    const rest = line.slice(start);
    const end = endOfFit(rest, room);
    if (end === rest.length) return [...pieces, [start, line.length]];
    const space = rest.lastIndexOf(' ', end);
    const atSpace = space > end / 2;
    pieces.push([start, start + (atSpace ? space : end)]);
    start += atSpace ? space + 1 : end;
  }
}

/** Breaks each line of a text to fit. */
export function wrapText(text: string, columns: number): string[] {
  return withoutTabs(text)
    .split('\n')
    .flatMap((line) => breakLine(line, columns).map(([start, end]) => line.slice(start, end)));
}

/** Makes one line that fits. */
export function clipLine(text: string, columns: number): string {
  const line = withoutTabs(text).replaceAll('\n', ' ');
  return endOfFit(line, columns) === line.length ? line : `${line.slice(0, endOfFit(line, columns - 1))}…`;
}
