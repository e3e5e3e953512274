// Whatever a user, a file or a command wrote goes in code spans and blocks, where no Markdown or HTML is read.
import { stripVTControlCharacters } from 'node:util';
import type { RepoView } from '../../contract/job-repos.js';
import type { ItemView, JobView } from '../../contract/jobs.js';
import { capped, oneLine } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';
import { formatDuration } from '../../text/duration.js';
import { itemCommand } from './commands.js';
import { effortOf } from './effort.js';
import { CAUSES, groupFailures, type FailureGroup } from './failures.js';
import { describeBeyond, describeCounts, describeFinalVerify, describeSpend } from './figures.js';
import { describeStepCount } from './steps.js';
import { describeRepos, repoSections } from './repos.js';

const MOST_LISTED = 100;

export function markdownReport(
  job: JobView,
  items: readonly ItemView[],
  repos: readonly RepoView[] = [],
): string {
  const groups = groupFailures(items);
  const waiting = items.filter(({ status }) => status === 'waiting');
  const blocks = [
    `# Job ${span(job.name)}: ${job.status}`,
    listFacts(job, items),
    ...(job.reason ? [block(job.reason)] : []),
    ...(job.steps
      ? [
          '## Steps',
          job.steps.map((step, at) => `${at + 1}. ${span(step.name)}: ${describeStepCount(step)}`).join('\n'),
        ]
      : []),
    ...repoSections(job, repos, { span, block }),
    ...(waiting.length > 0
      ? [
          `## Waiting for a person (${waiting.length})`,
          `To see the requests: ${span(`holdfast approvals --session ${job.job}`)}`,
          listItems(job, waiting),
        ]
      : []),
    ...groups.flatMap((group, index) => [
      ...(group.cause === groups[index - 1]?.cause ? [] : [headCause(group, groups)]),
      ...describeGroup(job, group),
    ]),
    ...listSome('Cancelled', items, ({ status, patch }) =>
      status === 'cancelled' ? (patch ? `its work is kept at ${span(patch)}` : '') : undefined,
    ),
    ...listSome('Blocked', items, ({ blockedBy }) => blockedBy && `needs ${span(blockedBy)}`),
    ...(groups.length > 0 ? [`To run the failed items again: ${span(`holdfast job retry ${job.job}`)}`] : []),
    ...describeRedos(items),
    ...listSome(
      'Changed beyond the item',
      items,
      ({ beyond }) => beyond && describeBeyond(beyond, span, ', '),
    ),
    ...listSome(
      'Ignored files that were dropped',
      items,
      ({ discarded }) => discarded && describeBeyond(discarded, span, ', '),
    ),
    ...listSome(
      'Redos that failed, after which the old change stays',
      items,
      ({ redoFailure }) => redoFailure && quote(`${redoFailure.cause}: ${redoFailure.detail}`),
    ),
    ...listSome(
      'Reverted',
      items.filter(({ status }) => status === 'reverted'),
      ({ previous }) => (previous ? `its commit was ${span(previous)}` : ''),
    ),
    ...listSome(
      'Unchanged',
      items.filter(({ status }) => status === 'unchanged'),
      ({ lastWords, gone }) => (gone ? 'gone from the base' : lastWords ? quote(lastWords) : ''),
    ),
    ...listSome(
      'What the agents of succeeded items said',
      items.filter(({ status }) => status === 'succeeded'),
      ({ lastWords }) => lastWords && quote(lastWords),
    ),
    `Any item's change: ${span(`holdfast job diff ${job.job} ITEM`)}. Every item, as a table: ${span(`holdfast job report ${job.job} --format csv`)}.`,
  ];
  return `${blocks.join('\n\n')}\n`;
}

function listFacts(job: JobView, items: readonly ItemView[]): string {
  const commits = items.filter(({ commit }) => commit !== undefined).length;
  const { taskRuns, verifyRuns } = effortOf(items);
  const facts = {
    Job: span(job.job),
    Items: describeCounts(job),
    Work: `${countOf(taskRuns, 'task run')}, ${countOf(verifyRuns, 'verify run')}`,
    '`finalVerify`': describeFinalVerify(job),
    Repository: !job.repos && span(job.remote ?? job.repo),
    Repositories: job.repos && describeRepos(job.repos),
    Trial: job.trial && 'it lands nothing',
    Branch: job.branch && `${span(job.branch)}, with ${countOf(commits, 'commit')}`,
    Started: job.createdAt,
    Took: job.finishedAt && formatDuration(Date.parse(job.finishedAt) - Date.parse(job.createdAt)),
    Spent: describeSpend(job),
  };
  return Object.entries(facts)
    .flatMap(([label, fact]) => (fact ? `- ${label}: ${fact}` : []))
    .join('\n');
}

function describeRedos(items: readonly ItemView[]): string[] {
  const { redone, sharedFile } = effortOf(items);
  const reasons = {
    'after a conflict': redone.conflict,
    'after failing `verify` only with what had landed meanwhile': redone.verify,
    'after the loss of a host': redone.lostHost,
  };
  const lines = Object.entries(reasons).flatMap(([why, count]) =>
    count > 0 ? `- ${countOf(count, 'item')} ${why}` : [],
  );
  if (lines.length === 0) return [];
  const advice =
    sharedFile &&
    `${countOf(sharedFile.items, 'item')} conflicted in ${span(sharedFile.path)}. Leave that file out of the task and change it once afterwards, or set \`concurrency: 1\`.`;
  return ['## Redone', lines.join('\n'), ...(advice ? [advice] : [])];
}

/** A section of the items of which `describe` has something to say, even if that is empty. */
function listSome(
  title: string,
  items: readonly ItemView[],
  describe: (item: ItemView) => string | undefined,
): string[] {
  const lines = items.flatMap((item) => {
    const text = describe(item);
    return text === undefined ? [] : `- ${span(item.key)}${text && `: ${text}`}`;
  });
  if (lines.length === 0) return [];
  const more = lines.length - MOST_LISTED;
  return [
    `## ${title} (${countOf(lines.length, 'item')})`,
    lines.slice(0, MOST_LISTED).join('\n'),
    ...(more > 0 ? [`The CSV report has the other ${formatCount(more)}.`] : []),
  ];
}

function quote(words: string): string {
  return span(capped(oneLine(stripVTControlCharacters(words)), 300));
}

function headCause({ cause }: FailureGroup, groups: readonly FailureGroup[]): string {
  const total = groups.reduce((sum, group) => sum + (group.cause === cause ? group.items.length : 0), 0);
  return `## ${CAUSES[cause]} (${span(cause)}, ${countOf(total, 'item')})`;
}

function describeGroup(job: JobView, { message, step, items }: FailureGroup): string[] {
  const [first] = items;
  return [
    `### ${countOf(items.length, 'item')}${step === undefined ? '' : ` in ${span(step)}`}: ${span(message || 'no message')}`,
    ...(first?.failure?.detail ? [`From ${span(first.key)}:`, block(first.failure.detail)] : []),
    listItems(job, items),
  ];
}

function listItems({ job }: JobView, items: readonly ItemView[]): string {
  const lines = items.map(({ key, patch, lastWords }) => {
    const commands = [itemCommand('logs', job, key), ...(patch ? [itemCommand('diff', job, key)] : [])];
    return `- ${span(key)}: ${commands.map(span).join(', ')}${lastWords ? `. Its agent said: ${quote(lastWords)}` : ''}`;
  });
  return lines.join('\n');
}

export function span(text: string): string {
  const ticks = ticksAround(text, 1);
  const padding = /^[` ]|[` ]$/.test(text) ? ' ' : '';
  return `${ticks}${padding}${text.replaceAll('\n', '\\n').replaceAll('\r', '\\r')}${padding}${ticks}`;
}

function block(text: string): string {
  const plain = stripVTControlCharacters(text).trimEnd();
  const fence = ticksAround(plain, 3);
  return `${fence}text\n${plain}\n${fence}`;
}

function ticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
