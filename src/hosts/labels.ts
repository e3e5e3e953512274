import { InputError } from '../errors/input-error.js';
import type { Host } from '../store/hosts.js';

/** The name of a host or a pool. Undefined if none was given. */
export function checkLabel(text: string | undefined, what: string): string | undefined {
  const label = text?.trim();
  if (!label) return undefined;
  if (/^\w[\w.-]{0,63}$/.test(label)) return label;
  throw new InputError(
    `${what} takes up to 64 letters, digits, dots, dashes and underscores; got ${JSON.stringify(label.slice(0, 100))}.`,
  );
}

/** Such as `45 s`, `12 min` or `3 days`. */
export function roughly(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function explainAbsence({ name, status, awayMs }: Pick<Host, 'name' | 'status' | 'awayMs'>): string {
  if (status === 'retired') return `Host ${name} has been retired.`;
  if (status === 'leaving') return `Host ${name} is shutting down.`;
  const since = awayMs < 1000 ? 'its worker has just stopped' : `last seen ${roughly(awayMs)} ago`;
  return `Host ${name} is away (${since}).`;
}
