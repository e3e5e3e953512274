import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { HoldfastClient, TurnRequest, TurnView } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { readCalls } from '../../sessions/read-calls.js';
import { connect, connectWithKeys, isRemote } from '../connect.js';
import { cwdOf, settingsFlags, withPermissionOptions, type PermissionOptions } from '../flags.js';
import { readCallsInput, readInput } from '../input.js';
import { withMetaOption, type MetaOptions } from '../metadata-flag.js';
import { modelFlags, withModelOptions, type ModelOptions } from '../model-flags.js';
import { readPromptFlags, requireOneStdin, withPromptOptions, type PromptOptions } from '../prompt-flags.js';
import { watchHost } from '../terminal/hosts.js';
import { tell, wantsJson } from '../terminal/output.js';
import { exitCodeOf, printTurn } from '../terminal/turn.js';

interface TurnOptions extends PermissionOptions, ModelOptions, PromptOptions, MetaOptions {
  session?: string;
  pool?: string;
  host?: string;
  key?: string;
  detach?: boolean;
  keepGoing?: boolean;
  outputSchema?: string;
}

/** A turn that ends this quickly is answered by the request that submits it. */
const QUICK_MS = 250;

export function addTurnCommands(program: Command): void {
  withTurnOptions(program.command('exec'))
    .description('run calls as one turn')
    .argument('[file]', 'a JSON array, one object or JSON Lines of {id?, name, input} (default: stdin)')
    .action(async (file: string | undefined, options: TurnOptions) => {
      const calls = await readCallsInput(file);
      // The service checks them too, but bad input should not have to start it.
      readCalls(calls, readTuning());
      await submit({ calls }, options);
    });

  withTurnOptions(withModelOptions(withPromptOptions(program.command('run'))))
    .description('let a model work on a prompt, as one turn')
    .argument('<prompt>', 'what to do, or - to read it from stdin')
    .option('--output-schema <file>', 'a JSON Schema: print an answer that fits it, as JSON, or fail')
    .action(async (prompt: string, options: TurnOptions) => {
      const { outputSchema, systemFile, appendSystemFile, attach = [] } = options;
      if (prompt === '-' && outputSchema === '-')
        throw new InputError('The prompt and the output schema cannot both come from stdin.');
      requireOneStdin(prompt, outputSchema, systemFile, appendSystemFile, ...attach);
      const flags = { ...modelFlags(options), ...(await readPromptFlags(options)) };
      if (outputSchema !== undefined) {
        const { readOutputSchema } = await import('../output-schema.js');
        flags.outputSchema = await readOutputSchema(outputSchema);
      }
      await submit({ prompt: prompt === '-' ? await readInput('-') : prompt, ...flags }, options);
    });

  program
    .command('wait')
    .description('wait for a turn to end')
    .argument('<turn>')
    .action(async (id: string) => {
      const client = await connectWithKeys();
      await finish(client, await client.turns.get(id));
    });

  program
    .command('cancel')
    .description('cancel a turn, and wait until each of its calls has a result')
    .argument('<turn>')
    .action(async (id: string) => {
      const client = await connect();
      const cancelled = await client.turns.cancel(id);
      printTurn(await watchingHost(client, cancelled, () => client.turns.wait(id)));
    });
}

function withTurnOptions(command: Command): Command {
  return withMetaOption(withPermissionOptions(command))
    .option('--session <name>', 'go on in this session, or start it')
    .option('--pool <name>', 'start a new session on a host of this pool')
    .option('--host <name>', 'start a new session on this host')
    .option('--key <key>', 'makes submitting twice harmless')
    .option('--detach', 'return once the turn is accepted')
    .option('--keep-going', 'a failed command does not cancel the others');
}

async function submit(work: Partial<TurnRequest>, options: TurnOptions): Promise<void> {
  const { session, key, detach, keepGoing, meta: metadata } = options;
  const request = {
    ...work,
    ...settingsFlags(options),
    ...placeOf(options),
    session,
    keepGoing,
    key,
    metadata,
  };
  const client = await connect();
  const isFollowedAtOnce = !wantsJson() && work.prompt !== undefined;
  const submitted = client.turns.submit(request, detach || isFollowedAtOnce ? undefined : QUICK_MS);
  if (detach) return show(await submitted);

  const cancel = (): void => {
    tell('\nCancelling. Press Ctrl-C again to stop waiting.');
    submitted.then(({ turn }) => client.turns.cancel(turn)).catch((error: Error) => tell(error.message));
  };
  process.once('SIGINT', cancel);
  await finish(client, await submitted);
  process.off('SIGINT', cancel);
}

export function placeOf({ cwd, pool, host }: TurnOptions): Partial<TurnRequest> {
  const anywhere = {
    pool,
    host,
    cwd: cwd === undefined ? undefined : resolve(cwd),
    defaultCwd: cwd === undefined ? process.cwd() : undefined,
  };
  if (isRemote()) return anywhere;
  const env = shellEnvironment(process.env);
  // The directory may be on another host.
  if (pool ?? host ?? process.env.HOLDFAST_DATABASE_URL) return { ...anywhere, env };
  return cwd === undefined ? { env, defaultCwd: process.cwd() } : { env, cwd: cwdOf({ cwd }) };
}

async function finish(client: HoldfastClient, turn: TurnView): Promise<void> {
  if (turn.status !== 'running') return show(turn);
  const { followTurn } = await import('../follow.js');
  const ended = await watchingHost(client, turn, () => followTurn(client, turn));
  printTurn(ended.turn, ended.textShown);
  process.exitCode = exitCodeOf(ended.turn);
}

function watchingHost<T>(
  client: HoldfastClient,
  { host, hostAway }: TurnView,
  wait: () => Promise<T>,
): Promise<T> {
  return host === undefined ? wait() : wait().finally(watchHost(client, host, hostAway));
}

function show(turn: TurnView): void {
  if (turn.hostAway) tell(`${turn.hostAway} The turn waits for it.`);
  turn.notices.forEach(tell);
  printTurn(turn);
  process.exitCode = exitCodeOf(turn);
}
