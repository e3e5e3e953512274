// Output only ever grows downwards: the cursor is never moved, so a terminal, a log file and a pipe all read alike.
import { colorsFor, type Colors } from './output.js';
import { clipLine, wrapText } from './width.js';

const MOST_HELD = 2000;
const NARROWEST = 10;

export type Output = Pick<NodeJS.WriteStream, 'isTTY' | 'columns'> & { write(text: string): unknown };

export class Screen {
  /** The call that wrote the last line, if one did. Its next line then needs no new heading. */
  owner: object | undefined;
  #midLine = false;
  #held: { texts: string[]; dropped: boolean } | undefined;

  constructor(
    private readonly stream: Output,
    readonly colors: Colors = colorsFor(stream),
  ) {}

  /** Running text, which may stop in the middle of a line. */
  write(text: string): void {
    if (text === '') return;
    this.owner = undefined;
    this.#midLine = !text.endsWith('\n');
    if (!this.#held) this.stream.write(text);
    else if (this.#held.texts.push(text) > MOST_HELD)
      this.#held = { texts: this.#held.texts.slice(MOST_HELD / 2), dropped: true };
  }

  line(text: string, owner?: object): void {
    this.endLine();
    this.write(`${text}\n`);
    this.owner = owner;
  }

  endLine(): void {
    if (this.#midLine) this.write('\n');
  }

  /** Keeps everything back, while a person is being asked something. */
  hold(): void {
    if (this.#held) return;
    this.endLine();
    this.owner = undefined;
    this.#held = { texts: [], dropped: false };
  }

  release(): void {
    if (!this.#held) return;
    const gap = this.#held.dropped ? '(More happened meanwhile; "holdfast logs" has it all.)\n' : '';
    this.stream.write(gap + this.#held.texts.join(''));
    this.#held = undefined;
  }

  /** Breaks a line of plain text, at spaces where it can, to fit beside a margin. A pipe has no width. */
  wrap(line: string, margin: number): string[] {
    return wrapText(line, this.#room(margin));
  }

  /** Makes one line of plain text that fits beside a margin. */
  clip(text: string, margin: number): string {
    return clipLine(text, this.#room(margin));
  }

  #room(margin: number): number {
    return Math.max(NARROWEST, ((this.stream.isTTY && this.stream.columns) || Infinity) - margin);
  }
}
