// A model's response as it streams. Each block of Markdown is printed once the next has begun.
import { endOf } from '../../text/clip.js';
import { renderMarkdown, settledLength } from './markdown.js';
import type { Page } from './page.js';

/** An unfinished block is drawn anew for each frame. Past this size only its end is drawn, to keep up. */
const LONG_BLOCK = 20_000;

export class Answer {
  #unsettled = '';

  constructor(private readonly page: Page) {}

  add(text: string): void {
    this.#unsettled += text;
    if (text.includes('\n')) this.#print(settledLength(this.#unsettled));
  }

  finish(): void {
    this.#print(this.#unsettled.length);
  }

  liveLines(): string[] {
    const text = this.#unsettled;
    if (text.length <= LONG_BLOCK) return renderMarkdown(text, this.page);
    const fence = /^\s*(?:`{3,}|~{3,})\w*\n/.exec(text)?.[0] ?? '';
    return renderMarkdown(fence + endOf(text, LONG_BLOCK / 2), this.page);
  }

  #print(length: number): void {
    if (length === 0) return;
    this.page.printApart(renderMarkdown(this.#unsettled.slice(0, length), this.page));
    this.#unsettled = this.#unsettled.slice(length);
  }
}
