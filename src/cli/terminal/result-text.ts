// What a call printed or returned, as a person reads it.
import { plain } from './output.js';

/** The event log keeps this much of a result. */
export const EXCERPT_CHARS = 1000;
/** The frame around a result that was saved to a file is written for a model. */
const SAVED_OUTPUT = /^<persisted-output>\n(.*\n).*\n(?:\nIt begins:\n)?/;

export function readableResult(text: string): string {
  return plain(text.replace(SAVED_OUTPUT, '$1')).trimEnd();
}

/** The change, if this is the result of an edit. */
export function hunksIn(result: string): string | undefined {
  const start = result.search(/^@@ -\d/m);
  const isEdit = start !== -1 && result.slice(0, start).includes('\n+++ ') && !result.startsWith('diff ');
  return isEdit ? result.slice(start) : undefined;
}

/** A command's output comes as `{ text }`. Any other update is a line of its own. */
export function progressText(update: unknown): string {
  const text = (update as { text?: unknown } | null)?.text;
  if (typeof text === 'string') return text;
  return `${typeof update === 'string' ? update : JSON.stringify(update ?? null)}\n`;
}
