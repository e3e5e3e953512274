// A call in the chat: its latest output while it runs, and then its outcome with a diff or a few lines of its result.
import { renderScreen } from '../../text/screen.js';
import { subjectOf } from '../terminal/describe.js';
import { colorDiff, plain, visible } from '../terminal/output.js';
import { hunksIn, readableResult } from '../terminal/result-text.js';
import { clipLine, widthOf, wrapText } from '../terminal/width.js';
import { abridge, type Look } from './page.js';

export interface ShownCall {
  tool: string;
  summary: string;
  output: string;
}

export interface EndedCall extends ShownCall {
  errorKind?: string;
  input?: unknown;
  /** The output is only the start of the result. */
  isCut: boolean;
}

const BAR = '  │ ';
const LIVE_LINES = 5;
const DIFF_LINES = 200;
const NEW_FILE_LINES = 20;

/** Such a result has no diff, since the model knows what it wrote. The call's input has the content. */
export function tellsOfNewFile(result: string): boolean {
  return result.startsWith('Created ');
}

export function runningCallLines(call: ShownCall, look: Look): string[] {
  const { colors, columns } = look;
  const output = plain(renderScreen(call.output)).trimEnd();
  const latest = output === '' ? [] : output.split('\n').slice(-LIVE_LINES);
  return [
    heading(colors.cyan('●'), call, '', look),
    ...latest.map((line) => colors.dim(BAR + clipLine(line, columns - BAR.length))),
  ];
}

export function endedCallLines(call: EndedCall, look: Look): string[] {
  const { colors } = look;
  const { errorKind } = call;
  const mark = errorKind ? colors.red('✗') : colors.green('✓');
  const result = resultLines(call, look).map((line) => colors.dim(BAR) + line);
  return [heading(mark, call, errorKind ? ` (${errorKind})` : '', look), ...result];
}

function resultLines({ input, output, errorKind, isCut }: EndedCall, { colors, columns }: Look): string[] {
  const text = readableResult(output);
  if (text === '') return [];
  const room = columns - BAR.length;
  const hunks = errorKind ? undefined : hunksIn(text);
  const more = isCut ? [colors.dim('…')] : [];
  if (hunks !== undefined) {
    const lines = abridge(hunks.split('\n'), DIFF_LINES, 0);
    return [...lines.flatMap((line) => diffLines(line, { colors, columns: room })), ...more];
  }
  const content = (input as { content?: unknown } | null | undefined)?.content;
  if (!errorKind && tellsOfNewFile(text) && typeof content === 'string' && content !== '') {
    const added = visible(content)
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => `+${line}`);
    return abridge(added, NEW_FILE_LINES, 0).flatMap((line) => diffLines(line, { colors, columns: room }));
  }
  const lines = errorKind ? wrapText(text, room) : text.split('\n');
  const [head, tail] = errorKind ? [6, 8] : [3, 3];
  const shown = (isCut ? lines.slice(0, head) : abridge(lines, head, tail)).map((line) =>
    clipLine(line, room),
  );
  return [...(errorKind ? shown : shown.map(colors.dim)), ...more];
}

/** Each piece of a long line has the line's sign and colour, so that none reads as a line of another kind. */
function diffLines(line: string, { colors, columns }: Look): string[] {
  return abridge(wrapText(line.slice(1), columns - 1), 8, 0).map((piece) =>
    colorDiff(line.charAt(0) + piece, colors),
  );
}

function heading(
  mark: string,
  { tool, summary }: ShownCall,
  remark: string,
  { colors, columns }: Look,
): string {
  const name = clipLine(visible(tool), columns - 2);
  const room = columns - 3 - widthOf(name) - remark.length;
  const subject = room > 1 ? clipLine(visible(subjectOf(tool, summary)), room) : '';
  return `${mark} ${colors.bold(name)}${subject && ` ${subject}`}${remark && colors.dim(remark)}`;
}
