// The input line: its draft, history and completion, and whether it is answering a request.
import { InputError } from '../../errors/input-error.js';
import type { Completer, Menu } from './completion.js';
import { draftOf, edit, insert, type Draft } from './draft.js';
import type { Entry, History } from './history.js';
import { MOST_CHARS, type Input } from './keyboard.js';
import { droppedImage, mentionOf, mentionsIn } from './mentions.js';
import type { Prompt } from './requests.js';

export interface Line extends Entry {
  /** The prompt that had the input line when its first key was typed. It can answer no other. */
  begunFor?: Prompt;
}

/** A prompt takes the input line only when the line is empty, and no key has been typed for this long. */
export const QUIET_MS = 700;

export class Composer {
  draft: Draft = draftOf('');
  /** The suggestion that Tab would take. */
  chosen = 0;
  #pasted: string[] = [];
  #offered: Prompt | undefined;
  #owner: Prompt | undefined;
  #quiet: NodeJS.Timeout | undefined;
  #menuClosedFor: string | undefined;

  constructor(
    private readonly history: History,
    private readonly completer: Pick<Completer, 'menuFor'>,
    private readonly changed: () => void,
  ) {}

  get entry(): Entry {
    return { text: this.draft.text, pasted: this.#pasted };
  }

  get isAnswering(): boolean {
    return this.#owner !== undefined && this.#owner === this.#offered;
  }

  get menu(): Menu | undefined {
    return this.draft.text === this.#menuClosedFor ? undefined : this.completer.menuFor(this.draft);
  }

  /** Called whenever a frame is drawn, with the prompt that is in it. */
  offer(prompt: Prompt | undefined): void {
    if (prompt === this.#offered) return;
    this.#offered = prompt;
    this.#waitForQuiet();
  }

  /**
   * Returns the line if the input ends it.
   * @throws {InputError} if it would make the line too long.
   */
  take(input: Input): Line | undefined {
    try {
      if (input.type === 'key') return this.#press(input.name);
      this.#add(input.type === 'paste' ? this.#readPaste(input.text) : input.text);
      return undefined;
    } finally {
      this.#waitForQuiet();
    }
  }

  /** False if there was none. */
  closeMenu(): boolean {
    const wasOpen = this.menu !== undefined;
    this.#menuClosedFor = this.draft.text;
    return wasOpen;
  }

  /** Up brings it back. */
  discard(): void {
    this.history.add(this.entry, { save: false });
    this.#show({ text: '', pasted: [] });
  }

  /** Puts a text in the line as a message, unless the person has begun another. */
  restore(entry: Entry): void {
    if (this.draft.text !== '') return;
    this.#owner = undefined;
    this.#show(entry);
  }

  #show({ text, pasted }: Entry): void {
    this.draft = draftOf(text);
    this.#pasted = pasted;
    this.#menuClosedFor = text;
    this.#waitForQuiet();
    this.changed();
  }

  #waitForQuiet(): void {
    clearTimeout(this.#quiet);
    if (this.draft.text !== '' || this.isAnswering) return;
    this.#owner = undefined;
    this.#pasted = [];
    if (!this.#offered) return;
    this.#quiet = setTimeout(() => {
      this.#owner = this.#offered;
      this.changed();
    }, QUIET_MS).unref();
  }

  #readPaste(text: string): string {
    const image = droppedImage(text);
    if (image !== undefined)
      return `${/\S$/.test(this.draft.text.slice(0, this.draft.cursor)) ? ' ' : ''}${mentionOf(image)} `;
    this.#pasted = [...this.#pasted, ...mentionsIn(text)];
    this.#menuClosedFor = insert(this.draft, text).text;
    return text;
  }

  #add(text: string): void {
    if (this.draft.text.length + text.length > MOST_CHARS)
      throw new InputError(
        `A message takes ${MOST_CHARS.toLocaleString('en-US')} characters. Save this to a file, and name the file.`,
      );
    this.draft = insert(this.draft, text);
    this.chosen = 0;
  }

  #press(key: string): Line | undefined {
    const { menu } = this;
    // Tab brings back the suggestions that a paste, a recalled line or Esc has closed.
    if (key === 'tab') this.#menuClosedFor = undefined;
    if (menu && this.#pressInMenu(menu, key)) return undefined;
    if (key === 'return') return this.#end();
    const edited = edit(this.draft, key);
    this.chosen = 0;
    if (edited) this.draft = edited;
    else if (key === 'up' || key === 'down') {
      const recalled = this.history.step(key === 'up' ? -1 : 1, this.entry);
      if (recalled) this.#show(recalled);
    }
    return undefined;
  }

  #pressInMenu({ from, suggestions }: Menu, key: string): boolean {
    const { length } = suggestions;
    if (key === 'up' || key === 'down') {
      this.chosen = (this.chosen + length + (key === 'up' ? -1 : 1)) % length;
      return true;
    }
    const text = suggestions[Math.min(this.chosen, length - 1)]?.text ?? '';
    // Enter takes a suggestion only if it was moved to. Otherwise "thanks @sam" would attach sample.txt.
    if (key !== 'tab' && (key !== 'return' || this.chosen === 0)) return false;
    this.draft = insert(this.draft, text, from);
    this.#pasted = this.#pasted.filter((mention) => !mentionsIn(text).includes(mention));
    this.chosen = 0;
    return true;
  }

  #end(): Line | undefined {
    const { text, cursor } = this.draft;
    if (text[cursor - 1] === '\\') {
      this.draft = insert(this.draft, '\n', cursor - 1);
      return undefined;
    }
    const line = { ...this.entry, begunFor: this.#owner };
    this.#show({ text: '', pasted: [] });
    return text.trim() === '' ? undefined : line;
  }
}
