import toMilliseconds, { type StringValue } from 'ms';

/** `90s`, `1h30m` or `2 hours`, in milliseconds. A bare number is none: it could be seconds or minutes. */
export function parseDuration(text: string): number | undefined {
  const parts = text.trim().split(/(?<=[a-z])\s*(?=\d)/i);
  if (!parts.every((part) => /^\d.*[a-z]$/i.test(part))) return undefined;
  const total = parts.reduce((sum, part) => sum + toMilliseconds(part as StringValue), 0);
  return total >= 1 ? Math.round(total) : undefined;
}

/** The two largest units: `45s`, `12m 5s`, `3h 20m`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
