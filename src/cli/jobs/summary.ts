// Where a job stands, where its work is, and what needs a person.
import type { ActionView, HoldfastClient, ItemView, JobView } from '../../client/index.js';
import { groupFailures } from '../../jobs/report/failures.js';
import {
  describeBudget,
  describeCounts,
  describeFinalVerify,
  describeSpend,
} from '../../jobs/report/figures.js';
import { describeRepeat } from '../../jobs/report/repeat.js';
import { describeCause, describeStepCount } from '../../jobs/report/steps.js';
import { describeFailedRepos, describeRepos } from '../../jobs/report/repos.js';
import { countOf } from '../../text/count.js';
import { formatDuration } from '../../text/duration.js';
import { colorsFor, indent, plain, print, printJson, visible, wantsJson } from '../terminal/output.js';
import { describeBlocked } from './blocked.js';

const MOST_GROUPS = 5;
const MOST_KEYS = 3;

export async function printJob(client: HoldfastClient, job: JobView): Promise<void> {
  if (wantsJson()) return printJson(job);
  const failed = job.counts.failed > 0 ? await client.jobs.items(job.job, { status: 'failed' }) : [];
  const repos = job.repos?.failed ? await client.jobs.repos(job.job) : [];
  const { green, red, yellow, cyan } = colorsFor(process.stdout);
  const paint = { running: cyan, paused: yellow, completed: green, failed: red, cancelled: yellow }[
    job.status
  ];
  print(`${visible(job.name)} (${job.job}) ${paint(job.status)}: ${describeCounts(job)}`);
  const facts = [
    job.repos && `Repositories: ${describeRepos(job.repos)}`,
    job.reason,
    // The reason tells of a failure.
    job.finalVerify !== 'failed' && describeFinalVerify(job)?.replace(/^/, 'finalVerify '),
    job.waitingFor && `Waiting. ${job.waitingFor}`,
    job.trial && 'A trial: it lands nothing',
    job.branch &&
      `Branch ${job.branch} ${job.remote ? `at ${job.remote}` : `in ${job.repos ? 'each repository' : job.repo}`}`,
    job.finishedAt
      ? `Took ${formatDuration(Date.parse(job.finishedAt) - Date.parse(job.createdAt))}`
      : `${job.concurrency} at a time`,
    describeRepeat(job),
    describeSpend(job)?.replace(/^/, 'Spent '),
    describeBudget(job)?.replace(/^/, 'Budget: '),
    ...(job.actions ?? []).map(describeAction),
  ];
  for (const fact of facts) if (fact) print(indent(plain(fact)));
  for (const section of [
    describeSteps(job),
    describeHosts(job),
    describeFailedRepos(repos),
    describeFailures(failed),
    await describeBlocked(client, job),
    nextSteps(job),
  ])
    if (section.length > 0) print(`\n${visible(section.join('\n'))}`);
}

/** One that has ended tells how things stood then, so it says when that was. */
function describeAction({ kind, status, summary, finishedAt }: ActionView): string {
  if (!finishedAt) return `Its ${kind}: ${status}. ${summary ?? ''}`.trim();
  const age = formatDuration(Math.max(0, Date.now() - Date.parse(finishedAt)));
  return `Its ${kind} ${status} ${age} ago${summary ? `, and said:\n${indent(summary)}` : ''}`;
}

function describeSteps({ steps = [] }: JobView): string[] {
  const width = Math.max(...steps.map(({ name }) => name.length));
  return steps.map((step) => `${step.name.padEnd(width)}  ${describeStepCount(step)}`);
}

function describeHosts({ hosts = [] }: JobView): string[] {
  const width = Math.max(...hosts.map(({ host }) => host.length));
  return hosts.map(({ host, status, running, finished, reason }) => {
    const standing = status === 'cutOff' ? 'cut off' : status;
    const why = reason ? `. ${reason.replace(/\s+/g, ' ')}` : '';
    return `${host.padEnd(width)}  ${standing.padEnd(7)}  ${running} running, ${finished} finished${why}`;
  });
}

function describeFailures(failed: readonly ItemView[]): string[] {
  const groups = groupFailures(failed);
  const lines = groups.slice(0, MOST_GROUPS).flatMap(({ cause, step, withheld, message, items }) => {
    const keys = items.slice(0, MOST_KEYS).map(({ key }) => key.replaceAll('\n', '\\n'));
    return [
      `${countOf(items.length, 'item')} failed (${describeCause({ cause, step })}): ${message}`,
      `  ${keys.join(', ')}${items.length > MOST_KEYS ? ', …' : ''}`,
      ...(withheld ? [`  ${withheld}`] : []),
    ];
  });
  const more = groups.length - MOST_GROUPS;
  return more > 0 ? [...lines, `… and ${countOf(more, 'more kind')} of failure`] : lines;
}

function nextSteps({ job, status, counts, approvals, trial, repos }: JobView): string[] {
  const hasEnded = status === 'failed' || status === 'cancelled';
  const isAllDone = !repos && counts.succeeded + counts.unchanged + counts.reverted === counts.total;
  const steps: [boolean, string, string][] = [
    [approvals > 0, `To answer ${countOf(approvals, 'approval')}`, `approvals --session ${job}`],
    [repos !== undefined, 'To see each repository', `job repos ${job}`],
    [counts.failed > 0, 'To see every failure', `job report ${job}`],
    [
      hasEnded && !trial,
      isAllDone ? 'To check the branch again' : 'To run what is left',
      `job retry ${job} [EDITED_FILE]`,
    ],
    [status === 'paused', 'To go on', `job resume ${job}`],
    [
      status === 'paused' && counts.failed > 0 && !trial,
      'To go on, with the failed items too',
      `job retry ${job} [EDITED_FILE] --resume`,
    ],
    [status === 'running', 'To follow it', `job wait ${job}`],
  ];
  return steps
    .filter(([applies]) => applies)
    .map(([, purpose, command]) => `${purpose}: holdfast ${command}`);
}
