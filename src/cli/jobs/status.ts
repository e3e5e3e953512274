// `job status`: where a job stands, and how its pull requests do.
import type { PullRequestsView } from '../../client/index.js';
import { nameSome } from '../../text/clip.js';
import { countOf } from '../../text/count.js';
import { formatDuration } from '../../text/duration.js';
import { connect } from '../connect.js';
import { print, printJson, visible, wantsJson } from '../terminal/output.js';
import { printJob } from './summary.js';

const REFRESH_MS = 10_000;
const INTERVALS = 23;
const BARS = '▁▂▃▄▅▆▇█';

export async function showStatus(id: string): Promise<void> {
  const client = await connect();
  const pulls = await client.jobs.pullRequests(id, { wait: REFRESH_MS, intervals: INTERVALS });
  const job = await client.jobs.get(id);
  const isPublished = pulls.burnDown.length > 0;
  if (wantsJson()) return printJson({ ...job, pullRequests: isPublished ? pulls : undefined });
  await printJob(client, job);
  if (isPublished) print(`\n${visible(describePullRequests(id, pulls, Date.now()).join('\n'))}`);
}

export function describePullRequests(id: string, view: PullRequestsView, now: number): string[] {
  const { counts, items, open, checkedAt, problems, parts } = view;
  const age = checkedAt
    ? `as of ${formatDuration(Math.max(0, now - Date.parse(checkedAt)))} ago`
    : 'not checked yet';
  const ofOpen = figures([
    [open.failing, 'failing'],
    [open.conflicting, 'in conflict'],
    [open.changesRequested, 'with changes requested'],
    [open.pending, 'awaiting checks'],
    [open.approved, 'approved'],
    [open.draft, 'in draft'],
    [open.byGit, 'followed only by git'],
    [open.unchecked, 'not checked yet'],
  ]);
  const names = parts.map(({ repo, name }) => (repo === undefined ? name : `${repo}: ${name}`));
  const width = Math.max(...names.map(({ length }) => length));
  return [
    `Pull requests: ${describeTally(counts)} (${age})`,
    ...problems.map(({ message, count }) => `  Could not check ${countOf(count, 'part')}: ${message}`),
    `  Items: ${describeTally(items)}`,
    `  ${describeBurnDown(view)}`,
    ofOpen && `  Of those open: ${ofOpen}`,
    ...parts.map(
      ({ url, following }, at) =>
        `  ${[names[at]!.padEnd(width), url, describePart(following)].filter(Boolean).join('  ')}`,
    ),
    counts.open > parts.length && `  … and ${counts.open - parts.length} more that are open`,
    open.failing + open.changesRequested > 0 && `To have them fixed: holdfast job mend ${id}`,
    open.conflicting > 0 && `To end the conflicts: holdfast job sync ${id}, then holdfast job publish ${id}`,
  ].filter((line): line is string => Boolean(line));
}

function figures(counts: [number, string][]): string {
  return counts.flatMap(([count, what]) => (count > 0 ? `${count} ${what}` : [])).join(', ');
}

function describeTally({ open, merged, closed }: PullRequestsView['counts']): string {
  return `${merged} of ${open + merged + closed} merged, ${open} open${closed > 0 ? `, ${closed} closed` : ''}`;
}

function describeBurnDown({ burnDown }: PullRequestsView): string {
  const most = Math.max(1, ...burnDown.map(({ items }) => items.open));
  const bars = burnDown.map(({ items }) => BARS[Math.ceil((items.open / most) * (BARS.length - 1))]);
  const span = Date.parse(burnDown.at(-1)!.at) - Date.parse(burnDown[0]!.at);
  return `Open items over ${formatDuration(span)}: ${bars.join('')}`;
}

function describePart({
  checks,
  failed = [],
  review,
  conflicts,
  draft,
}: PullRequestsView['parts'][number]['following']): string {
  const ofChecks = checks?.failed
    ? `failed: ${nameSome(
        failed.map(({ name }) => name),
        3,
      )}`
    : checks?.pending
      ? 'checks pending'
      : checks?.passed && 'checks passed';
  return [
    draft && 'draft',
    ofChecks,
    conflicts && 'conflicts',
    review !== 'none' && review?.replace('_', ' '),
  ]
    .filter(Boolean)
    .join('; ');
}
