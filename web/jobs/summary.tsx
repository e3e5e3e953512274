import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { describeUsage, formatCost, formatDuration, formatTokens } from '../ui/measures.js';
import { describeProgress, finishedIn, ProgressBar } from './progress.js';
import { countsOf } from './states.js';

export function Summary({ job }: { job: JobView }): VNode {
  const { unchanged, failed, running, cancelled, blocked, reverted, waiting, parked } = countsOf(job);
  const { repos, budget } = job;
  const elapsed = (job.finishedAt ? Date.parse(job.finishedAt) : Date.now()) - Date.parse(job.createdAt);
  const rare = {
    Cancelled: cancelled,
    Blocked: blocked,
    Reverted: reverted,
    Waiting: waiting,
    Parked: parked,
  };
  const figures = {
    ...(repos && {
      Repositories: (
        <>
          {formatCount(repos.succeeded + repos.unchanged + repos.failed)} of {formatCount(repos.total)}{' '}
          {repos.failed > 0 && <small class="trouble">{formatCount(repos.failed)} failed</small>}
        </>
      ),
    }),
    [repos ? 'Their items' : 'Finished']: (
      <>
        {describeProgress(job)}{' '}
        <small class="muted">{Math.floor((100 * finishedIn(job)) / (job.counts.total || 1))}%</small>
      </>
    ),
    Unchanged: formatCount(unchanged),
    Failed: formatCount(failed),
    ...Object.fromEntries(
      Object.entries(rare).flatMap(([name, count]) => (count > 0 ? [[name, formatCount(count)]] : [])),
    ),
    Running: (
      <>
        {formatCount(running)} <small class="muted">of at most {formatCount(job.concurrency)}</small>
      </>
    ),
    Spent: describeUsage(job.usage) ?? 'No tokens',
    ...(budget && { Budget: describeBudget(budget) }),
    [job.finishedAt ? 'Took' : 'Elapsed']: formatDuration(Math.max(1000, Math.round(elapsed / 1000) * 1000)),
  };
  return (
    <section class="card padded stack" aria-label="Progress">
      <dl class="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <ProgressBar job={job} />
    </section>
  );
}

function describeBudget({ maxTokens, maxCost }: NonNullable<JobView['budget']>): string {
  return [maxTokens && `${formatTokens(maxTokens)} tokens`, maxCost && `cost ${formatCost(maxCost)}`]
    .filter(Boolean)
    .join(' · ');
}
