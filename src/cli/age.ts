import { InputError } from '../errors/input-error.js';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** `30d`, in milliseconds. */
export function parseAge(text: string, option: string): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?)([a-z])$/.exec(text.trim()) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs !== undefined) return Math.round(Number(count) * unitMs);
  throw new InputError(
    `${option} takes a number and s, m, h, d or w, such as 30d; got ${JSON.stringify(text)}.`,
  );
}

export function momentOf(text: string | undefined, option: string): string | undefined {
  if (text === undefined || text.includes('-')) return text;
  return new Date(Math.max(0, Date.now() - parseAge(text, option))).toISOString();
}
