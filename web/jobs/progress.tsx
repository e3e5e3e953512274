import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { countsOf, ITEM_STATUSES } from './states.js';

export function ProgressBar({ job }: { job: JobView }): VNode {
  const counts = countsOf(job);
  const present = ITEM_STATUSES.filter((status) => counts[status] > 0);
  return (
    <div
      class="progress"
      role="img"
      aria-label={
        present.map((status) => `${formatCount(counts[status])} ${status}`).join(', ') || 'No items'
      }
    >
      {present.map((status) => (
        <i key={status} data-status={status} style={{ flexGrow: counts[status] }} />
      ))}
    </div>
  );
}

export function finishedIn({ counts }: JobView): number {
  return counts.succeeded + counts.unchanged + counts.reverted + counts.failed;
}

export function describeProgress(job: JobView): string {
  return `${formatCount(finishedIn(job))} of ${formatCount(job.counts.total)}`;
}
