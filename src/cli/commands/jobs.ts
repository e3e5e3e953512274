import { Option, type Command } from 'commander';
import type { HoldfastClient, JobChanges, JobView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { connect, connectWithKeys } from '../connect.js';
import type { ReportFormat } from '../jobs/inspect.js';
import type { RunOptions } from '../jobs/submit.js';
import { withMetaFilter, withMetaOption, type MetaOptions } from '../metadata-flag.js';
import { addMendCommand } from './job-mend.js';
import { addPatternsCommand } from './job-patterns.js';
import { addPublishCommand } from './job-publish.js';
import { amount, positiveNumber } from '../numbers.js';
import { wantsJson } from '../terminal/output.js';
import { addRepoCommands } from './job-repos.js';
import { addRevertCommand, withRedoOptions } from './job-redo.js';
import { addSyncCommand } from './job-sync.js';

export function addJobCommands(program: Command): void {
  const job = program
    .command('job')
    .description('the same work over many items, each isolated, verified and merged');
  addStartCommands(job);
  addControlCommands(job);
  addPublishCommand(job);
  addMendCommand(job);
  addRevertCommand(job);
  addSyncCommand(job);
  addViewCommands(job);
  addPatternsCommand(job);
  addRepoCommands(job);
}

function addStartCommands(job: Command): void {
  job
    .command('init')
    .description('write a commented job file to start from')
    .argument('[file]', 'where', 'job.yaml')
    .action(async (file: string) => (await import('../jobs/init.js')).initJob(file));

  withMetaOption(withStartOptions(job.command('run')))
    .description('run a job, and follow it to its end')
    .argument('<file>', 'a job file, YAML or JSON')
    .option('--dry-run', 'show the items and the first task, and start nothing')
    .option(
      '--try <count>',
      'with --dry-run: run so many items, show their diffs, and land nothing',
      positiveNumber,
    )
    .option('--key <key>', 'makes submitting twice harmless')
    .option('--trust', "trust the project's own settings and hooks, for this job")
    .option('--settings <file>', 'another settings file')
    .action(async (file: string, options: RunOptions) =>
      (await import('../jobs/submit.js')).runJob(file, options),
    );

  withRedoOptions(withStartOptions(job.command('retry')))
    .description('run the failed items again, and follow the job to its end')
    .argument('<id>')
    .argument('[file]', 'an edited job file; its items are not read')
    .option('--resume', 'let a paused job go on, whatever paused it')
    .action(async (id: string, file: string | undefined, options: RunOptions) =>
      (await import('../jobs/submit.js')).retryJob(id, file, options),
    );
}

function addControlCommands(job: Command): void {
  showsJob(job.command('pause'), (client, id) => client.jobs.pause(id)).description(
    'start no more items; those that run go on to their end',
  );

  withLimits(
    showsJob(
      job.command('resume'),
      (client, id, changes) => client.jobs.resume(id, changes),
      connectWithKeys,
    ),
  ).description('go on with a paused job');

  withLimits(
    showsJob(job.command('set'), (client, id, changes) => {
      if (Object.keys(changes).length > 0) return client.jobs.change(id, changes);
      throw new InputError('Say what to set: --concurrency, --max-tokens or --max-cost.');
    }),
  ).description("change a job's limits while it runs");

  showsJob(job.command('cancel'), async (client, id) =>
    client.jobs.wait((await client.jobs.cancel(id)).job),
  ).description('cancel a job, and wait until it has stopped; what has landed stays');
}

function addViewCommands(job: Command): void {
  const inspect = (): Promise<typeof import('../jobs/inspect.js')> => import('../jobs/inspect.js');
  withMetaFilter(job.command('list'))
    .description('list the jobs')
    .action(async ({ meta }: MetaOptions) => (await inspect()).listJobs(meta));

  job
    .command('status')
    .description('show where a job and its pull requests stand')
    .argument('<id>')
    .action(async (id: string) => (await import('../jobs/status.js')).showStatus(id));

  job
    .command('wait')
    .description('follow a job until it ends or pauses')
    .argument('<id>')
    .action(async (id: string) => {
      const [client, { followJob }] = await Promise.all([connect(), import('../jobs/follow.js')]);
      await followJob(client, await client.jobs.get(id));
    });

  job
    .command('report')
    .description('report on every item, with the failures grouped by cause')
    .argument('<id>')
    .addOption(new Option('--format <format>', 'default: md').choices(['md', 'markdown', 'json', 'csv']))
    .action(async (id: string, { format = 'md' }: { format?: ReportFormat }) =>
      (await inspect()).printReport(id, wantsJson() ? 'json' : format),
    );

  withItem(job.command('diff'))
    .description('show what an item landed, or else the work that was kept of it')
    .action(async (id: string, item: string) => (await inspect()).printDiff(id, item));

  withItem(job.command('logs').alias('log'))
    .description("show an item's whole log; or that of setup, or of finalVerify")
    .option('-f, --follow', 'go on until it ends')
    .action(async (id: string, item: string, options: { follow?: boolean }) =>
      (await import('../jobs/logs.js')).printLog(id, item, options),
    );
}

/** A command that does something to one job, and then shows where it stands. */
function showsJob(
  command: Command,
  act: (client: HoldfastClient, id: string, changes: JobChanges) => Promise<JobView>,
  open: () => Promise<HoldfastClient> = connect,
): Command {
  return command.argument('<id>').action(async (id: string, changes: JobChanges) => {
    const [client, { printJob }] = await Promise.all([open(), import('../jobs/summary.js')]);
    await printJob(client, await act(client, id, changes));
  });
}

function withItem(command: Command): Command {
  return command.argument('<id>').argument('<item>', 'its key, or else its position');
}

function withStartOptions(command: Command): Command {
  return command
    .option('--detach', 'return once the job is accepted')
    .option('--concurrency <count>', "in place of the file's", positiveNumber)
    .option('--model <name>', "in place of the file's: PROVIDER/NAME, or an alias such as sonnet");
}

function withLimits(command: Command): Command {
  return command
    .option('--concurrency <count>', 'how many items run at once', positiveNumber)
    .option('--max-tokens <count>', 'the budget in tokens, counting what is spent', positiveNumber)
    .option('--max-cost <amount>', 'the budget in money, counting what is spent', amount);
}
