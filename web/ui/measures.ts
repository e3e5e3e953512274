import { formatCount } from '../../src/text/count.js';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** Such as "340 ms", "4.2 s" and "3 h 5 min". */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const parts = Object.entries({
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    min: Math.floor(seconds / 60) % 60,
    s: seconds % 60,
  });
  const first = parts.findIndex(([, count]) => count > 0);
  return parts
    .slice(first, first + 2)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(' ');
}

/** With no sign, since the `prices` setting does not say which currency it is in. */
export function formatCost(cost: number): string {
  return cost.toFixed(cost > 0 && cost < 0.1 ? 3 : 2);
}

export function formatTokens(tokens: number): string {
  return tokens < 1000 ? formatCount(tokens) : compact.format(tokens);
}

/** Undefined where no model was used. */
export function describeUsage({ tokens, cost }: { tokens: number; cost?: number }): string | undefined {
  if (tokens === 0) return undefined;
  return `${formatTokens(tokens)} tokens${cost === undefined ? '' : ` (cost ${formatCost(cost)})`}`;
}
