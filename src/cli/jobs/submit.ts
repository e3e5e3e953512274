import { resolve } from 'node:path';
import type { HoldfastClient, JobRequest, JobView } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import { MAX_CONCURRENCY } from '../../config/job-spec.js';
import { InputError } from '../../errors/input-error.js';
import { checkRepo } from '../../jobs/file/check-repo.js';
import { readJobFile, type JobFile } from '../../jobs/file/job-file.js';
import { loadItems } from '../../jobs/file/load-items.js';
import type { ItemSource } from '../../jobs/file/schema.js';
import { countOfRepos } from '../../jobs/report/repos.js';
import { countOf } from '../../text/count.js';
import { connect, isRemote } from '../connect.js';
import type { MetaOptions } from '../metadata-flag.js';
import { printAnswer, tell, visible } from '../terminal/output.js';
import { describeDrift } from './drift.js';
import { printDryRun } from './dry-run.js';
import { followJob } from './follow.js';
import { redoItems, wantsRedo, type RedoOptions } from './redo.js';
import { forTrial } from './trial-items.js';
import { checkTrialOptions, runTrial, trialSpec } from './trial.js';

export interface RunOptions extends RedoOptions, MetaOptions {
  dryRun?: boolean;
  try?: number;
  detach?: boolean;
  key?: string;
  trust?: boolean;
  settings?: string;
  concurrency?: number;
  model?: string;
  resume?: boolean;
}

export async function runJob(path: string, options: RunOptions): Promise<void> {
  checkTrialOptions(options);
  const file = await readWithOptions(path, options);
  const flags = { trust: options.trust, settingsFile: options.settings && resolve(options.settings) };
  if (file.repos) return runOverRepos(file, file.repos, flags, options);
  const { spec, source } = file;
  const trial = options.try !== undefined && (await trialSpec(file));
  // A remote service's repository need not be here, unless the items come from it.
  if ((!isRemote() && spec.pool === undefined) || source.glob || source.command) await checkRepo(file);
  const items = await loadItems(file, { env: process.env, flags, notify: tell });
  if (trial) {
    const request = {
      ...forTrial(trial, items, options.try),
      metadata: options.meta,
      env: environment(),
      ...flags,
    };
    return runTrial(await connect(), request, items.length);
  }
  if (options.dryRun) {
    const { previewRedirects } = await import('../../jobs/environment/preview.js');
    return printDryRun(spec, items, isRemote() ? [] : await previewRedirects(spec, process.env, flags));
  }
  const client = await connect();
  const job = await client.jobs.submit({
    spec,
    items,
    key: options.key,
    metadata: options.meta,
    env: environment(),
    ...flags,
  });
  await leaveOrFollow(client, job, options);
}

async function runOverRepos(
  file: JobFile,
  source: ItemSource,
  flags: Pick<JobRequest, 'trust' | 'settingsFile'>,
  options: RunOptions,
): Promise<void> {
  const { loadRepos, printReposDryRun } = await import('./repos-file.js');
  const listing = { env: process.env, flags, notify: tell };
  const loaded = await loadRepos(file, source, listing);
  const repos = loaded.repos.map(({ source: key, columns }) => ({ key, columns }));
  const request = { spec: file.spec, repos, metadata: options.meta, env: environment(), ...flags };
  if (options.try !== undefined) {
    const spec = { ...(await trialSpec(file)), canary: options.try };
    return runTrial(await connect(), { ...request, spec }, file.spec.items ? undefined : repos.length);
  }
  if (options.dryRun) return printReposDryRun(loaded);
  const client = await connect();
  await leaveOrFollow(client, await client.jobs.submit({ ...request, key: options.key }), options);
}

export async function retryJob(id: string, path: string | undefined, options: RunOptions): Promise<void> {
  if (path === undefined && (options.model ?? options.concurrency) !== undefined)
    throw new InputError(
      '--model and --concurrency change a job file, so name it: holdfast job retry ID FILE',
    );
  const file = path === undefined ? undefined : await readWithOptions(path, options);
  const spec = file?.repos ? { ...file.spec, repoColumns: [] } : file?.spec;
  if (wantsRedo(options) && options.resume)
    throw new InputError(`--resume is for the failed items. After a redo, run: holdfast job resume ${id}`);
  const client = await connect();
  const drift = await client.jobs.drift(id);
  for (const line of describeDrift(id, file ? { ...drift, file: undefined } : drift)) tell(visible(line));
  if (wantsRedo(options)) return redoItems(id, spec, options);
  const job = await client.jobs.retry(id, { spec, env: environment(), resume: options.resume });
  if (job.status === 'paused') tell('The job stays paused. Its items run again when it is resumed.');
  await leaveOrFollow(client, job, options);
}

async function readWithOptions(path: string, options: RunOptions): Promise<JobFile> {
  const file = await readJobFile(path, process.env, tell);
  const { model = file.spec.model, concurrency = file.spec.concurrency } = options;
  if (concurrency > MAX_CONCURRENCY) throw new InputError(`--concurrency is at most ${MAX_CONCURRENCY}.`);
  return { ...file, spec: { ...file.spec, model, concurrency } };
}

function environment(): Record<string, string> | undefined {
  return isRemote() ? undefined : shellEnvironment(process.env);
}

async function leaveOrFollow(client: HoldfastClient, job: JobView, { detach }: RunOptions): Promise<void> {
  if (job.status !== 'running') return followJob(client, job);
  const left = job.repos
    ? countOfRepos(job.repos.pending + job.repos.running)
    : countOf(job.counts.pending + job.counts.running, 'item');
  const started = `Job ${job.job}: ${left} to do, ${job.concurrency} at a time${job.branch ? `, onto ${job.branch}` : ''}${job.remote ? ` at ${job.remote}` : ''}.`;
  if (!detach) return followJob(client, job, started);
  tell(`${started} Follow it with: holdfast job wait ${job.job}`);
  printAnswer(job, job.job);
}
