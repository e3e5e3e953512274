import type { ItemView, JobView } from '../../contract/jobs.js';
import { formatCount } from '../../text/count.js';

/** `990 of 1,000 succeeded, 4 failed, 6 not begun` */
export function describeCounts({ counts, waiting, parked }: JobView): string {
  const others = {
    unchanged: counts.unchanged,
    reverted: counts.reverted,
    failed: counts.failed,
    cancelled: counts.cancelled,
    blocked: counts.blocked,
    running: counts.running - waiting - parked,
    parked,
    'waiting for a person': waiting,
    'not begun': counts.pending,
  };
  return [
    `${formatCount(counts.succeeded)} of ${formatCount(counts.total)} succeeded`,
    ...Object.entries(others).flatMap(([label, count]) =>
      count > 0 ? `${formatCount(count)} ${label}` : [],
    ),
  ].join(', ');
}

export function describeBeyond(
  { files, count }: NonNullable<ItemView['beyond']>,
  show: (file: string) => string,
  separator: string,
): string {
  const more = count > files.length ? [`and ${formatCount(count - files.length)} more`] : [];
  return [...files.map(show), ...more].join(separator);
}

/** Nothing for a job that has used no model. */
export function describeSpend({
  usage: { tokens, cost },
}: {
  usage: { tokens: number; cost?: number };
}): string | undefined {
  if (tokens === 0) return undefined;
  const short =
    tokens < 1e4
      ? formatCount(tokens)
      : tokens < 1e6
        ? `${Math.round(tokens / 1e3)}k`
        : `${(tokens / 1e6).toFixed(1)}M`;
  return `${short} tokens${cost === undefined ? '' : ` (cost ${cost.toFixed(2)})`}`;
}

/** `40,000 tokens, cost 5` */
export function describeBudget({ budget }: JobView): string | undefined {
  const limits = [
    budget?.maxTokens && `${formatCount(budget.maxTokens)} tokens`,
    budget?.maxCost && `cost ${budget.maxCost}`,
  ];
  return limits.filter(Boolean).join(', ') || undefined;
}

export function describeFinalVerify({ finalVerify }: JobView): string | undefined {
  const words = {
    running: 'is running',
    bisecting: 'failed; bisecting to find the item that broke it',
    passed: 'passed',
    failed: 'failed',
  };
  return finalVerify && words[finalVerify];
}
