import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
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

export function indent(text: string, margin: string = '  '): string {
  return text.replace(/\n$/, '').replace(/^/gm, margin);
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
  process.stderr.write(`${visible(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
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
