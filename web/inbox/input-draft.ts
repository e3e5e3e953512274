// A call's input as text to edit, and back.
import { HIDDEN } from '../../src/text/hidden-characters.js';

export interface FieldDraft {
  name: string;
  text: string;
  isJson: boolean;
}

/** A text box would hide some characters and drop carriage returns, so a string that has any is edited as JSON. */
export function draftOf(name: string, value: unknown): FieldDraft {
  if (typeof value === 'string' && !HIDDEN.test(value)) return { name, text: value, isJson: false };
  const escape = (run: string): string =>
    run.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return {
    name,
    text: JSON.stringify(value, null, 2).replace(new RegExp(HIDDEN, 'gu'), escape),
    isJson: true,
  };
}

export function inputOf(
  drafts: FieldDraft[],
): { input: Record<string, unknown>; problem?: undefined } | { input?: undefined; problem: string } {
  const entries: [string, unknown][] = [];
  for (const { name, text, isJson } of drafts) {
    try {
      if (!isJson) entries.push([name, text]);
      else if (text.trim() !== '') entries.push([name, JSON.parse(text)]);
    } catch (error) {
      return { problem: `${name} is not valid JSON: ${(error as Error).message}` };
    }
  }
  return { input: Object.fromEntries(entries) };
}
