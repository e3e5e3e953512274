// The message that is being written: what the editing keys do to it, and how it is laid out.
import { endOf, startOf } from '../../text/clip.js';
import { visible } from '../terminal/output.js';
import { endOfFit, widthOf, withoutTabs } from '../terminal/width.js';

export interface Draft {
  text: string;
  cursor: number;
}

export interface Layout {
  lines: string[];
  cursor: { x: number; y: number };
}

type Move = (draft: Draft) => number;

/** No key, and no frame, looks further than this from the cursor, so that a huge paste slows nothing. */
const NEARBY = 4000;
const LONGEST_CHARACTER = 64;
const characters = new Intl.Segmenter();

const left: Move = ({ text, cursor }) =>
  cursor -
  ([...characters.segment(endOf(text.slice(0, cursor), LONGEST_CHARACTER))].at(-1)?.segment.length ?? 0);
const right: Move = ({ text, cursor }) =>
  cursor + ([...characters.segment(startOf(text.slice(cursor), LONGEST_CHARACTER))][0]?.segment.length ?? 0);
const lineStart: Move = ({ text, cursor }) => text.slice(0, cursor).lastIndexOf('\n') + 1;
const lineEnd: Move = ({ text, cursor }) => `${text}\n`.indexOf('\n', cursor);
const wordLeft: Move = ({ text, cursor }) =>
  cursor - (/(?:(?<!\S)\S+\s*|^\s*)$/.exec(endOf(text.slice(0, cursor), NEARBY))?.[0].length ?? 0);
const wordRight: Move = ({ text, cursor }) => cursor + (/^\s*\S*/.exec(text.slice(cursor))?.[0].length ?? 0);

const MOVES: Record<string, Move> = {
  left,
  right,
  home: lineStart,
  end: lineEnd,
  'ctrl+b': left,
  'ctrl+f': right,
  'ctrl+a': lineStart,
  'ctrl+e': lineEnd,
  'ctrl+left': wordLeft,
  'meta+left': wordLeft,
  'meta+b': wordLeft,
  'ctrl+right': wordRight,
  'meta+right': wordRight,
  'meta+f': wordRight,
};

/** Each deletes from the cursor to where it would move. */
const DELETIONS: Record<string, Move> = {
  backspace: left,
  delete: right,
  'ctrl+d': right,
  'ctrl+w': wordLeft,
  'meta+backspace': wordLeft,
  'meta+d': wordRight,
  'ctrl+u': lineStart,
  'ctrl+k': lineEnd,
};

export function draftOf(text: string): Draft {
  return { text, cursor: text.length };
}

/** Puts text in the place of what lies between `from` and the cursor. */
export function insert({ text, cursor }: Draft, added: string, from: number = cursor): Draft {
  const before = text.slice(0, Math.min(from, cursor)) + added;
  return { text: before + text.slice(Math.max(from, cursor)), cursor: before.length };
}

/** Undefined if the key edits nothing: Up on the first line, for one. */
export function edit(draft: Draft, key: string): Draft | undefined {
  if (key === 'up' || key === 'down') return changeLine(draft, key);
  // Node calls Ctrl-J `enter`, and the Enter key `return`.
  if (key === 'enter' || key === 'meta+return') return insert(draft, '\n');
  const move = MOVES[key];
  if (move) return { ...draft, cursor: move(draft) };
  const deletion = DELETIONS[key];
  return deletion && insert(draft, '', deletion(draft));
}

function changeLine(draft: Draft, way: 'up' | 'down'): Draft | undefined {
  const { text, cursor } = draft;
  const within = { text, cursor: way === 'up' ? lineStart(draft) - 1 : lineEnd(draft) + 1 };
  if (within.cursor < 0 || within.cursor > text.length) return undefined;
  const start = lineStart(within);
  const column = widthOf(text.slice(lineStart(draft), cursor));
  return { text, cursor: start + endOfFit(text.slice(start, lineEnd(within)), column) };
}

/** At most `rows` lines, among them the cursor's. */
export function layOut({ text, cursor }: Draft, columns: number, rows: number): Layout {
  const shown = (part: string): string => withoutTabs(visible(part));
  const before = shown(endOf(text.slice(0, cursor), NEARBY));
  const lines = fill(before + shown(startOf(text.slice(cursor), NEARBY)), columns);
  const upToCursor = fill(before, columns);
  let [x, y] = [widthOf(upToCursor.at(-1) ?? ''), upToCursor.length - 1];
  // At the end of a full row, the cursor belongs on the character that begins the next.
  if (x >= columns && /^[^\n]/.test(text.slice(cursor))) [x, y] = [0, y + 1];
  const top = Math.max(0, y + 1 - rows);
  return { lines: lines.slice(top, top + rows), cursor: { x, y: y - top } };
}

/** Breaks at the edge and not at spaces, so that what is typed never moves what stands before it. */
function fill(text: string, columns: number): string[] {
  return text.split('\n').flatMap((line) => {
    const rows: string[] = [];
    let rest = line;
    do {
      const end = endOfFit(rest, Math.max(2, columns));
      rows.push(rest.slice(0, end));
      rest = rest.slice(end);
    } while (rest !== '');
    return rows;
  });
}
