import { once } from 'node:events';
import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Colours, and the two sequences that programs send along with them: erase to the end of the line, and plain ASCII. */
// oxlint-disable-next-line no-control-regex
const STYLING = /\u001b(?:\[[\d;:]*[mK]|\(B)/g;

let isJson = false;
let listener: ((text: string) => void) | undefined;

/** `--json` holds for the whole process, whichever command it runs. */
export function enableJson(): void {
  isJson = true;
}

export function wantsJson(): boolean {
  return isJson;
}

/** A pipe has no `isTTY`. Left undefined, the choice would be the library's, which is colour wherever `CI` is set. */
export function colorsFor({ isTTY = false }: { isTTY?: boolean }): Colors {
  return picocolors.createColors(isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
}

/** Shows control and direction characters, so that what a model or a file wrote cannot drive the terminal. */
export function visible(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** What a command wrote, without its colours, and with a line that redraws itself shown as it was last drawn. */
export function plain(output: string): string {
  const lines = output.replace(STYLING, '').split('\n');
  return visible(lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n'));
}

export function indent(text: string, margin: string = '  '): string {
  // Not `/^/m`, for which a carriage return ends a line too.
  return margin + text.replace(/\r?\n$/, '').replaceAll('\n', () => `\n${margin}`);
}

export function colorDiff(diff: string, colors: Colors): string {
  const paints: Record<string, (line: string) => string> = {
    '+': colors.green,
    '-': colors.red,
    '@': colors.cyan,
  };
  return diff.replace(/^[-+@].*$/gm, (line) => paints[line.charAt(0)]?.(line) ?? line);
}

/** Writes a line of the answer. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Writes a line for the person, apart from the answer. */
export function tell(text: string): void {
  if (listener) listener(text);
  else process.stderr.write(`${visible(text)}\n`);
}

/** For a display that owns the screen, and would be torn by any other write. Undefined gives stderr its lines back. */
export function divertTelling(to: ((text: string) => void) | undefined): void {
  listener = to;
}

/** JSON leaves some control characters bare. Escaped, they mean the same to a parser and nothing to a terminal. */
export function printJson(value: unknown): void {
  print(visible(JSON.stringify(value)));
}

/** Prints the value under `--json`, and otherwise the sentence that describes it. */
export function printAnswer(value: unknown, sentence: string): void {
  if (isJson) printJson(value);
  else print(sentence);
}

/** Resolves once stdout can take more, so that a slow reader does not fill this process's memory. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

/** Prints rows under their headings, in aligned columns. */
export function printTable(headings: string[], rows: string[][]): void {
  const table = [headings, ...rows.map((row) => row.map((cell) => visible(cell).replace(/\s*\n\s*/g, ' ')))];
  const widths = headings.map((_, column) =>
    table.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  for (const row of table)
    print(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}
