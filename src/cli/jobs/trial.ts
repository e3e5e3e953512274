// `job run --dry-run --try N`: runs the first items for real, shows what each did, and lands nothing.
import { join } from 'node:path';
import type { HoldfastClient, ItemView, JobRequest, JobView } from '../../client/index.js';
import { MAX_TRIAL_ITEMS, type JobSpec } from '../../config/job-spec.js';
import { InputError } from '../../errors/input-error.js';
import { gitOnce } from '../../git/run.js';
import { checkRepo } from '../../jobs/file/check-repo.js';
import type { JobFile } from '../../jobs/file/job-file.js';
import { inBrief } from '../../jobs/log/brief.js';
import { describeCounts, describeSpend } from '../../jobs/report/figures.js';
import { describeCause, describeStepCount } from '../../jobs/report/steps.js';
import { describeFailedRepos } from '../../jobs/report/repos.js';
import { countOf } from '../../text/count.js';
import { INTERRUPTED } from '../terminal/interrupt.js';
import {
  colorDiff,
  colorsFor,
  indent,
  plain,
  print,
  printJson,
  tell,
  visible,
  wantsJson,
} from '../terminal/output.js';
import { watchJob } from './follow.js';

type TriedItem = ItemView & { diff: string };

const ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function checkTrialOptions(options: { try?: number; dryRun?: boolean; detach?: boolean }): void {
  if (options.try === undefined) return;
  if (!options.dryRun)
    throw new InputError('--try goes with --dry-run. To run a few items first and land them, set `canary`.');
  if (options.detach) throw new InputError("--try shows its items' diffs, so it cannot go with --detach.");
  if (options.try > MAX_TRIAL_ITEMS) throw new InputError(`--try is at most ${MAX_TRIAL_ITEMS}.`);
}

export async function trialSpec(file: JobFile): Promise<JobSpec> {
  const { pool, remote: _remote, author: _author, subdirectory, ...spec } = file.spec;
  if (spec.isolation === 'none')
    throw new InputError(
      `${file.document.placeOf(['isolation'])}: --try needs \`isolation: worktree\`. Without it, the items would change your files.`,
    );
  if (pool === undefined) return { ...spec, trial: true };
  await checkRepo(file);
  const top = await gitOnce(spec.repo, ['rev-parse', '--show-toplevel']).catch(() => spec.repo);
  const repo = join(top, subdirectory ?? '');
  tell(
    `The trial runs in worktrees of ${repo}, not on the hosts of the pool ${pool}, whose tools may differ.`,
  );
  return { ...spec, repo, trial: true };
}

/** `total` is how many items the whole job has, if that is known. */
export async function runTrial(client: HoldfastClient, request: JobRequest, total?: number): Promise<void> {
  const some = (count: number): string =>
    total === undefined ? countOf(count, 'item') : `${count} of ${countOf(total, 'item')}`;
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const signal of ENDINGS) process.once(signal, interrupt);
  let job: JobView;
  try {
    job = await client.jobs.submit(request);
    tell(`Trial ${job.job}: ${some(job.counts.total || (request.spec.canary ?? 0))}. Nothing will land.`);
    job = await watchJob(client, job, interruption.signal);
  } finally {
    for (const signal of ENDINGS) process.off(signal, interrupt);
  }
  // Nobody comes back to a trial, so one that pauses is ended too. The service tidies up before a job ends.
  const paused = job.status === 'paused' ? job.reason : undefined;
  if (job.status === 'running') tell('Cancelling the trial.');
  if (job.status === 'running' || job.status === 'paused')
    job = await client.jobs.wait((await client.jobs.cancel(job.job)).job);
  job = { ...job, reason: paused ?? job.reason };

  const items: TriedItem[] = [];
  for (const item of await client.jobs.items(job.job))
    items.push({ ...item, diff: await client.jobs.diff(job.job, item.position) });
  process.exitCode = interruption.signal.aborted ? INTERRUPTED : job.status === 'completed' ? 0 : 1;
  if (wantsJson()) return printJson({ dryRun: true, ...job, items });
  for (const item of items) printItem(job, item);
  for (const line of describeFailedRepos(job.repos?.failed ? await client.jobs.repos(job.job) : []))
    print(plain(line));
  if (paused) print(`The trial stopped early:\n${indent(plain(paused))}\n`);
  for (const step of job.steps ?? []) print(visible(`${step.name}: ${describeStepCount(step)}`));
  const spend = describeSpend(job);
  print(`Tried ${some(job.counts.total)}: ${describeCounts(job)}.`);
  print(`${spend ? `Spent ${spend}. ` : ''}This was a dry run: nothing landed.`);
}

function printItem({ job }: JobView, { key, status, step, failure, diff }: TriedItem): void {
  if (status === 'pending') return;
  const colors = colorsFor(process.stdout);
  const outcome = failure
    ? colors.red(`${status} (${visible(describeCause({ ...failure, step }))})`)
    : colors.green(status);
  print(`${colors.bold(visible(key))}: ${outcome}`);
  if (failure) print(indent(plain(inBrief(failure.detail, job, key))));
  print(diff === '' ? '' : colorDiff(visible(diff), colors));
}
