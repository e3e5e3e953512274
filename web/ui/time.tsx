import type { VNode } from 'preact';
import { Cell, useCell } from '../data/cell.js';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

const ticks = new Cell(0);
setInterval(() => ticks.set(ticks.value + 1), 20_000);

/** Such as "5m ago", kept current, with the exact time as its tooltip. */
export function Time({ at }: { at: string | number }): VNode {
  useCell(ticks);
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={exact.format(date)}>
      {describe(date.getTime() - Date.now())}
    </time>
  );
}

function describe(aheadMs: number): string {
  const unit = UNITS.find(([, ms]) => Math.abs(aheadMs) >= ms);
  if (unit) return relative.format(Math.trunc(aheadMs / unit[1]), unit[0]);
  return aheadMs > 5000 ? 'in under a minute' : 'just now';
}
