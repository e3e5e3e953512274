// The words for the repositories of a job with `repos`.
import { REPO_STATUSES, type RepoCounts, type RepoView } from '../../contract/job-repos.js';
import type { JobView } from '../../contract/jobs.js';
import { formatCount } from '../../text/count.js';
import { shellWord } from './commands.js';

const MOST_IN_SUMMARY = 10;
const MOST_LINES = 4;

export function countOfRepos(count: number): string {
  return `${formatCount(count)} ${count === 1 ? 'repository' : 'repositories'}`;
}

/** `17 of 20 succeeded, 2 unchanged, 1 failed` */
export function describeRepos(counts: RepoCounts): string {
  const others = REPO_STATUSES.filter((status) => status !== 'succeeded' && counts[status] > 0);
  return [
    `${formatCount(counts.succeeded)} of ${formatCount(counts.total)} succeeded`,
    ...others.map((status) => `${formatCount(counts[status])} ${status}`),
  ].join(', ');
}

export function describeFailedRepos(repos: readonly RepoView[]): string[] {
  const failed = repos.filter(({ status }) => status === 'failed');
  const lines = failed.slice(0, MOST_IN_SUMMARY).map(({ name, reason = '' }) => {
    const all = reason.split('\n');
    // The last line of a command's failure says how to see its log.
    const shown = all.length > MOST_LINES ? [...all.slice(0, MOST_LINES - 1), ...all.slice(-1)] : all;
    return `Repository ${name} failed: ${shown.join('\n  ')}`;
  });
  const more = failed.length - lines.length;
  return more > 0 ? [...lines, `… and ${formatCount(more)} more`] : lines;
}

/** A repository that failed before it had items would otherwise be missing from the table. */
export function rowsOfFailedRepos(repos: readonly RepoView[]): object[] {
  return repos
    .filter(({ status, counts }) => status === 'failed' && counts.failed === 0)
    .map(({ name, status, reason }) => ({ key: name, status, cause: 'repository', detail: reason }));
}

export function repoSections(
  { job }: JobView,
  repos: readonly RepoView[],
  { span, block }: Record<'span' | 'block', (text: string) => string>,
): string[] {
  if (repos.length === 0) return [];
  const failed = repos.filter(({ status }) => status === 'failed');
  const lines = repos.map(({ name, source, status, counts, notices = [] }) => {
    const items = counts.total === 0 ? '' : `, ${counts.succeeded} of ${counts.total} items succeeded`;
    return `- ${span(name)} (${span(source)}): ${[status + items, ...notices.map(span)].join('. ')}`;
  });
  return [
    ...(failed.length > 0 ? [`## Repositories that failed (${failed.length})`] : []),
    ...failed.flatMap(({ name, reason }) => [`### ${span(name)}`, block(reason ?? '')]),
    `## Repositories (${repos.length})`,
    lines.join('\n'),
    `To get the branch of one that was cloned, in a clone of your own: ${span(`holdfast job fetch ${shellWord(job)} REPO`)}`,
  ];
}
