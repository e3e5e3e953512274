// The chat's two areas. Finished lines go to the terminal's own scrollback, once. Below them a frame is drawn again
// whenever something changes.
import { visible, type Colors } from '../terminal/output.js';
import { withoutTabs, wrapText } from '../terminal/width.js';

/** All that is needed to turn something into lines. */
export interface Look {
  readonly columns: number;
  readonly colors: Colors;
}

export type Tone = 'dim' | 'yellow' | 'red';

export class Page implements Look {
  #finished: string[] = [];
  #endsBlank = true;

  constructor(
    private readonly terminal: { columns: number },
    readonly colors: Colors,
    /** Asks for the next frame. */
    readonly changed: () => void,
  ) {}

  /** The last column stays free, since terminals differ in what they do when it is written to. */
  get columns(): number {
    return Math.max(10, (this.terminal.columns || 80) - 1);
  }

  /** Takes lines in which others' text has already been made `visible`. */
  print(lines: readonly string[]): void {
    for (const line of lines) this.#finished.push(withoutTabs(line));
    if (lines.length > 0) this.#endsBlank = lines.at(-1) === '';
    this.changed();
  }

  /** The same, with an empty line before them. */
  printApart(lines: readonly string[]): void {
    if (lines.length > 0) this.print(this.#endsBlank ? lines : ['', ...lines]);
  }

  /** Takes any text. */
  say(text: string, tone: Tone = 'dim'): void {
    this.printApart(wrapText(visible(text).trimEnd(), this.columns).map(this.colors[tone]));
  }

  takeFinished(): string[] {
    return this.#finished.splice(0);
  }
}

/** Puts a mark before the first line, and a margin as wide before the others. */
export function hang(mark: string, margin: string, lines: readonly string[]): string[] {
  return lines.map((line, at) => (at === 0 ? mark : line && margin) + line);
}

/** The start and the end of many lines, with a count of those between. */
export function abridge(lines: readonly string[], head: number, tail: number): string[] {
  const left = lines.length - head - tail;
  if (left <= 1) return [...lines];
  return [...lines.slice(0, head), `… ${left} more lines`, ...lines.slice(head + left)];
}
