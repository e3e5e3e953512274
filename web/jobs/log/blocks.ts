// A log as blocks of text. Long output is several blocks, so that a new line redraws only the last of them.
import type { LogEntry } from '../../../src/client/index.js';
import { renderScreen } from '../../../src/text/screen.js';

export interface Block {
  /** Counts from the log's start. */
  number: number;
  kind: LogEntry['type'];
  text: string;
}

const BLOCK_CHARS = 20_000;
const BLOCK_LINES = 200;
const TREES = { combined: ", with other items' changes", alone: ", without other items' changes" };

export class LogBlocks {
  readonly blocks: Block[] = [];
  /** Of all that was added, dropped or not. */
  length = 0;
  #kept = 0;

  /** Past `mostChars`, the earliest blocks are dropped. */
  constructor(private readonly mostChars: number) {}

  add(entry: LogEntry): void {
    const added = entry.type === 'output' ? renderScreen(entry.text) : lineOf(entry);
    let number = (this.blocks.at(-1)?.number ?? -1) + 1;
    const continued = entry.type === 'output' && this.blocks.at(-1)?.kind === 'output' && this.blocks.pop();
    if (continued) number = continued.number;
    for (const text of piecesOf((continued ? continued.text : '') + added))
      this.blocks.push({ number: number++, kind: entry.type, text });
    this.length += added.length;
    this.#kept += added.length;
    while (this.#kept > this.mostChars) this.#kept -= this.blocks.shift()?.text.length ?? this.#kept;
  }
}

/** Cut at the ends of lines, and within a line only if it is longer than a block. */
function* piecesOf(text: string): Generator<string> {
  const lines = new RegExp(`(?:[^\\n]*\\n){1,${BLOCK_LINES}}`, 'y');
  for (let at = 0; at < text.length;) {
    const most = text.slice(at, at + BLOCK_CHARS);
    lines.lastIndex = 0;
    const whole = lines.exec(most)?.[0];
    const isLast = at + most.length === text.length && !most.includes('\n', whole?.length);
    const piece = isLast ? most : (whole ?? most.replace(/[\ud800-\udbff]$/, ''));
    yield piece;
    at += piece.length;
  }
}

function lineOf(entry: Exclude<LogEntry, { type: 'output' }>): string {
  switch (entry.type) {
    case 'step': {
      const { step, of, number, commit, tree } = entry;
      const name = `${of === undefined ? '' : `${of}: `}${step}${number > 1 ? ` (${number})` : ''}`;
      return `== ${name}${commit ? ` on ${commit.slice(0, 12)}` : ''}${tree ? TREES[tree] : ''} ==`;
    }
    case 'prompt':
      return entry.text.trimEnd().replace(/^/gm, '> ');
    case 'words':
      return entry.text.trimEnd();
    case 'call':
      return `${entry.tool === 'Bash' ? '$' : entry.tool} ${entry.input.trimEnd()}`;
    case 'callFailed':
      return `✗ ${entry.errorKind}`;
    case 'notice':
      return `[${entry.text}]`;
  }
}

/** The whole log, for a file. */
export async function logAsText(entries: AsyncIterable<LogEntry>): Promise<string[]> {
  const pieces: string[] = [];
  for await (const entry of entries) {
    const isInLine = pieces.at(-1)?.endsWith('\n') === false;
    pieces.push(entry.type === 'output' ? entry.text : `${isInLine ? '\n' : ''}${lineOf(entry)}\n`);
  }
  return pieces;
}
