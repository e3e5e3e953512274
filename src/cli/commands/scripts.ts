import { Option, type Command } from 'commander';
import { connect, connectWithKeys } from '../connect.js';
import { withPermissionOptions } from '../flags.js';
import { withMetaFilter, withMetaOption, type MetaOptions } from '../metadata-flag.js';
import { withModelOptions } from '../model-flags.js';
import { amount, positiveNumber } from '../numbers.js';
import type { AgentFilter } from '../scripts/inspect.js';
import type { ResumeOptions, RunOptions } from '../scripts/submit.js';

const AGENT_STATUSES: NonNullable<AgentFilter['status']>[] = [
  'pending',
  'running',
  'waiting',
  'succeeded',
  'failed',
  'cancelled',
];

const inspect = (): Promise<typeof import('../scripts/inspect.js')> => import('../scripts/inspect.js');
const summary = (): Promise<typeof import('../scripts/summary.js')> => import('../scripts/summary.js');

export function addScriptCommands(program: Command): void {
  const script = program.command('script').description('many sub-agents under plain JavaScript');
  addStartCommands(script);
  addControlCommands(script);
  addViewCommands(script);
}

function addStartCommands(script: Command): void {
  withPermissionOptions(withModelOptions(withStartOptions(withMetaOption(script.command('run')))))
    .description('run a script, follow it to its end, and print its result')
    .argument('<script>', 'a file, the name of a saved script, or - for stdin')
    .option('--pool <name>', 'run it on a host of this pool')
    .option('--host <name>', 'run it on this host')
    .option('--key <key>', 'makes submitting twice harmless')
    .action(async (given: string, options: RunOptions) =>
      (await import('../scripts/submit.js')).runScript(given, options),
    );

  withStartOptions(script.command('resume'))
    .description('go on with a run that has paused or ended, and follow it')
    .argument('<id>')
    .argument('[file]', 'an edited script; calls whose input is unchanged are reused')
    .option('--max-steps <count>', 'the budget in responses, counting what is spent', positiveNumber)
    .option('--max-tokens <count>', 'the budget in tokens, counting what is spent', positiveNumber)
    .option('--max-cost <amount>', 'the budget in money, counting what is spent', amount)
    .action(async (id: string, file: string | undefined, options: ResumeOptions) =>
      (await import('../scripts/submit.js')).resumeScript(id, file, options),
    );
}

function addControlCommands(script: Command): void {
  script
    .command('pause')
    .description('start nothing more, and hold each agent before its next request')
    .argument('<id>')
    .action(async (id: string) => {
      const client = await connect();
      await (await summary()).printStatus(client, await client.scripts.pause(id));
    });

  script
    .command('cancel')
    .description('cancel a run, and wait until all that it started has stopped')
    .argument('<id>')
    .action(async (id: string) => {
      const client = await connect();
      await client.scripts.cancel(id);
      await (await summary()).printCancelled(client, await client.scripts.wait(id));
    });
}

function addViewCommands(script: Command): void {
  withMetaFilter(script.command('list'))
    .description('list the runs, the newest first')
    .option('--saved', 'list the scripts that can be run by name from here instead')
    .action(async ({ saved, meta }: MetaOptions & { saved?: boolean }) =>
      saved ? (await import('../scripts/saved.js')).listSaved() : (await inspect()).listRuns(meta),
    );

  script
    .command('status')
    .description('show where a run stands, and its result')
    .argument('<id>')
    .action(async (id: string) => {
      const client = await connect();
      await (await summary()).printStatus(client, await client.scripts.get(id));
    });

  script
    .command('wait')
    .description('follow a run until it ends or pauses, and print its result')
    .argument('<id>')
    .action(async (id: string) => {
      const [client, { followScript }] = await Promise.all([
        connectWithKeys(),
        import('../scripts/follow.js'),
      ]);
      await followScript(client, await client.scripts.get(id), { isJoining: true });
    });

  script
    .command('agents')
    .description("list a run's agents, with their sessions")
    .argument('<id>')
    .addOption(new Option('--status <status>', 'only these').choices(AGENT_STATUSES))
    .option('--phase <title>', 'only those of this phase')
    .option('--all', 'also its tool calls, questions, jobs, timers and nested scripts')
    .action(async (id: string, filter: AgentFilter) => (await inspect()).listAgents(id, filter));

  script
    .command('logs')
    .alias('log')
    .description("print a run's log")
    .argument('<id>')
    .option('-f, --follow', 'go on until it ends or pauses')
    .action(async (id: string, { follow = false }: { follow?: boolean }) =>
      (await inspect()).printLog(id, follow),
    );

  script
    .command('source')
    .description("print a run's script, to edit and give to resume")
    .argument('<id>')
    .action(async (id: string) => (await inspect()).printSource(id));
}

function withStartOptions(command: Command): Command {
  return command
    .option('--args <json>', "the script's args")
    .addOption(new Option('--args-file <file>', 'the same from a file, or - for stdin').conflicts('args'))
    .option('--concurrency <count>', 'how many agents and tool calls run at once', positiveNumber)
    .option('--detach', 'return once it is accepted');
}
