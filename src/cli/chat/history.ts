// The messages that were sent from this machine, for the Up key.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../errors/message-of.js';

const entry = z.object({
  text: z.string(),
  /** The mentions that came with pasted text, and attach nothing. */
  pasted: z.array(z.string()).default([]),
});
export type Entry = z.infer<typeof entry>;

export const MOST_ENTRIES = 500;
/** A longer message can be recalled only until the chat is closed. */
const LONGEST_SAVED = 10_000;

export class History {
  #entries: Entry[] = [];
  #linesInFile = 0;
  /** While the person is going through it: where they are, and what they had been writing. */
  #visit: { at: number; own: Entry } | undefined;
  #hasFailed = false;

  constructor(
    private readonly file: string,
    private readonly warn: (text: string) => void,
  ) {
    this.#withFile(() => {
      const saved = this.#read();
      this.#linesInFile = saved.length;
      this.#entries = saved.slice(-MOST_ENTRIES);
    });
  }

  /** As in a shell, a message that begins with a space is not saved. */
  add(added: Entry, { save }: { save: boolean } = { save: true }): void {
    this.#visit = undefined;
    if (added.text === this.#entries.at(-1)?.text) return;
    this.#entries = [...this.#entries, added].slice(-MOST_ENTRIES);
    if (save && added.text.length <= LONGEST_SAVED && !added.text.startsWith(' '))
      this.#withFile(() => this.#save(added));
  }

  /** The entry before or after the one that is shown. After the last comes what the person had been writing. */
  step(by: -1 | 1, shown: Entry): Entry | undefined {
    const { at, own } = this.#visit ?? { at: this.#entries.length, own: shown };
    const next = at + by;
    if (next < 0 || next > this.#entries.length) return undefined;
    this.#visit = next === this.#entries.length ? undefined : { at: next, own };
    return this.#entries[next] ?? own;
  }

  /** Lines are appended, so that several chats can share the file. It is rewritten only when it has doubled. */
  #save(added: Entry): void {
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    appendFileSync(this.file, lineOf(added), { mode: 0o600 });
    if (++this.#linesInFile < 2 * MOST_ENTRIES) return;
    const replacement = `${this.file}.${process.pid}`;
    writeFileSync(replacement, this.#read().slice(-MOST_ENTRIES).map(lineOf).join(''), { mode: 0o600 });
    renameSync(replacement, this.file);
    this.#linesInFile = MOST_ENTRIES;
  }

  #read(): Entry[] {
    if (!existsSync(this.file)) return [];
    return readFileSync(this.file, 'utf8')
      .split('\n')
      .flatMap((line) => {
        try {
          return entry.parse(JSON.parse(line));
        } catch {
          return []; // It is empty, or a crash has cut it short.
        }
      });
  }

  #withFile(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!this.#hasFailed) this.warn(`The history of your messages is not being kept: ${messageOf(error)}`);
      this.#hasFailed = true;
    }
  }
}

function lineOf(saved: Entry): string {
  return `${JSON.stringify(saved)}\n`;
}
