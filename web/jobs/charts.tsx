import type { VNode } from 'preact';
import type { JobHistory, JobView } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { usePulse } from '../data/pulse.js';
import { useResource } from '../data/resource.js';
import { describeUsage, formatCost, formatDuration, formatTokens } from '../ui/measures.js';
import { Loaded } from '../ui/states.js';
import { Chart } from './chart.js';
import { concerns, isUnderWay } from './states.js';

export function Charts({ job }: { job: JobView }): VNode {
  const history = useResource((client) => client.jobs.history(job.job), [job.job], {
    refreshOn: concerns(job.job),
    pauseMs: 2000,
  });
  usePulse(history.reload, 10_000, isUnderWay(job));
  return (
    <Loaded resource={history}>
      {(value) => (
        <div class="charts">
          <Throughput {...value} />
          {job.usage.tokens > 0 && <Spend {...value} isPriced={job.usage.cost !== undefined} />}
        </div>
      )}
    </Loaded>
  );
}

function secondsOf(intervals: JobHistory['intervals']): number[] {
  return intervals.map(({ start }) => Date.parse(start) / 1000);
}

function Throughput({ intervals, intervalMs }: JobHistory): VNode {
  const finished = intervals.map(({ succeeded, unchanged, failed }) => succeeded + unchanged + failed);
  const failed = intervals.map((interval) => interval.failed);
  // Each series is drawn over the one before, so each includes those that follow it.
  const uncommitted = intervals.map((interval) => interval.unchanged + interval.failed);
  return (
    <Chart
      title="Throughput"
      summary={`At most ${countOf(Math.max(...finished), 'item')} per ${formatDuration(intervalMs)}`}
      kind="bars"
      data={[secondsOf(intervals), finished, uncommitted, failed]}
      tones={['success', 'neutral', 'danger']}
      format={formatCount}
      describe={(index) =>
        `${formatCount(finished[index] ?? 0)} finished, ${formatCount(intervals[index]?.unchanged ?? 0)} unchanged, ${formatCount(failed[index] ?? 0)} failed`
      }
    />
  );
}

function Spend({ intervals, isPriced }: JobHistory & { isPriced: boolean }): VNode {
  let [tokens, cost] = [0, 0];
  const totals = intervals.map((interval) => {
    [tokens, cost] = [tokens + interval.tokens, cost + interval.cost];
    return { tokens, cost: isPriced ? cost : undefined };
  });
  const describe = (index: number): string => describeUsage(totals.at(index) ?? { tokens: 0 }) ?? 'Nothing';
  return (
    <Chart
      title="Spend"
      summary={`${describe(-1)} in all`}
      kind="area"
      data={[secondsOf(intervals), totals.map((total) => total.cost ?? total.tokens)]}
      tones={['accent']}
      format={isPriced ? formatCost : formatTokens}
      describe={describe}
    />
  );
}
