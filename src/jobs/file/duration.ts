const UNITS: [RegExp, number][] = [
  [/^(ms|millis(econds?)?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];
const PART = /(\d+(?:\.\d+)?)\s*([a-z]+)\s*/gy;

/** `90s`, `1h30m` or `2 hours`, in milliseconds. A bare number is none: it could be seconds or minutes. */
export function parseDuration(text: string): number | undefined {
  const written = text.trim().toLowerCase();
  let total = 0;
  let length = 0;
  for (const [part, amount, unit = ''] of written.matchAll(PART)) {
    total += Number(amount) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? NaN);
    length += part.length;
  }
  return length === written.length && total >= 1 ? Math.round(total) : undefined;
}

/** The two largest units: `45s`, `12m 5s`, `3h 20m`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
