import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { HoldfastError, type HoldfastClient, type TurnRequest, type TurnView } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { readCalls } from '../../sessions/read-calls.js';
import { asShellWord } from '../../text/shell-quote.js';
import { connect, connectWithKeys, isRemote } from '../connect.js';
import { cwdOf, settingsFlags, withPermissionOptions, type PermissionOptions } from '../flags.js';
import { readCallsInput, readInput } from '../input.js';
import { latestSessionHere } from '../latest-session.js';
import { withMetaOption, type MetaOptions } from '../metadata-flag.js';
import { modelFlags, withModelOptions, type ModelOptions } from '../model-flags.js';
import { PipedInput } from '../piped-input.js';
import { readPromptFlags, requireOneStdin, withPromptOptions, type PromptOptions } from '../prompt-flags.js';
import { watchHost } from '../terminal/hosts.js';
import { tell, wantsJson } from '../terminal/output.js';
import { exitCodeOf, printTurn } from '../terminal/turn.js';

interface TurnOptions extends PermissionOptions, ModelOptions, PromptOptions, MetaOptions {
  session?: string;
  continue?: boolean;
  pool?: string;
  host?: string;
  key?: string;
  detach?: boolean;
  keepGoing?: boolean;
  outputSchema?: string;
}

/** A turn as the command leaves it, and what of it has been shown on the way. */
interface Ending {
  turn: TurnView;
  wasFollowed?: boolean;
  textShown?: boolean;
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
      show(await submit({ calls }, options));
    });

  withTurnOptions(withModelOptions(withPromptOptions(program.command('run'))))
    .description('let a model work on a prompt, as one turn')
    .argument('<prompt>', 'what to do, or - to read it from stdin. Other piped input is attached')
    .option('--output-schema <file>', 'a JSON Schema: print an answer that fits it, as JSON, or fail')
    .addOption(
      new Option('-c, --continue', 'go on in your latest session in this folder').conflicts('session'),
    )
    .action(run);

  program
    .command('wait')
    .description('wait for a turn to end')
    .argument('<turn>')
    .action(async (id: string) => {
      const client = await connectWithKeys();
      show(await finish(client, await client.turns.get(id)));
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

async function run(prompt: string, given: TurnOptions): Promise<void> {
  const { outputSchema, systemFile, appendSystemFile, attach = [] } = given;
  if (prompt === '-' && outputSchema === '-')
    throw new InputError('The prompt and the output schema cannot both come from stdin.');
  const sources = [prompt, outputSchema, systemFile, appendSystemFile, ...attach];
  requireOneStdin(...sources);
  const work: Partial<TurnRequest> = { ...modelFlags(given), ...(await readPromptFlags(given)) };
  if (outputSchema !== undefined) {
    const { readOutputSchema } = await import('../output-schema.js');
    work.outputSchema = await readOutputSchema(outputSchema);
  }
  work.prompt = prompt === '-' ? await readInput('-') : prompt;

  const piped = sources.includes('-') ? undefined : PipedInput.open();
  try {
    const input = await piped?.take();
    if (input) work.attachments = [...(work.attachments ?? []), input];
    const options = { ...given, session: await chooseSession(given) };
    let ending = await submit(work, options);
    if (piped?.isPending) ending = await passOnLateInput(piped, ending, work, options);
    show(ending);
    const { status, session } = ending.turn;
    if (status !== 'running' && !wantsJson())
      tell(`Session ${session}. Go on with: holdfast run --session ${asShellWord(session)} PROMPT`);
  } finally {
    piped?.close();
  }
}

/** Says which session it is, since a misspelt name or another folder would quietly lose the conversation. */
async function chooseSession(options: TurnOptions): Promise<string | undefined> {
  if (options.session === undefined && !options.continue) return undefined;
  const { cwd, defaultCwd = process.cwd() } = placeOf(options);
  const client = await connect();
  const id = options.session ?? (await latestSessionHere(client, cwd ?? defaultCwd));
  // If the name is not fit for a session, submitting says why.
  const found = await client.sessions.get(id).catch((error: unknown) => {
    if (!(error instanceof HoldfastError) || error.status === undefined) throw error;
    if (error.status === 404) tell(`Starting a new session, ${id}.`);
  });
  if (found && options.continue) tell(`Continuing session ${id}${found.title ? `: ${found.title}` : '.'}`);
  return id;
}

/** The model has answered without the input, so it is asked again with it. */
async function passOnLateInput(
  piped: PipedInput,
  first: Ending,
  work: Partial<TurnRequest>,
  options: TurnOptions,
): Promise<Ending> {
  const { turn, session, status } = first.turn;
  if (status === 'running' || exitCodeOf(first.turn) !== 0) {
    tell('Whatever came on stdin after the turn had started was not given to the model.');
    return first;
  }
  const input = await piped.takeIfBegun();
  if (!input) return first;
  tell('It came late, so the model gets it in another turn.');
  const prompt = 'The attached input belongs with my last message. It came late. Answer again with it.';
  // The first turn has set the session's mode, and may have changed it since.
  const again = { ...options, session, mode: undefined, key: options.key && `late input of ${turn}` };
  return submit({ ...work, prompt, attachments: [input] }, again);
}

async function submit(work: Partial<TurnRequest>, options: TurnOptions): Promise<Ending> {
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
  if (detach) return { turn: await submitted };

  const cancel = (): void => {
    tell('\nCancelling. Press Ctrl-C again to stop waiting.');
    submitted.then(({ turn }) => client.turns.cancel(turn)).catch((error: Error) => tell(error.message));
  };
  process.once('SIGINT', cancel);
  const ending = await finish(client, await submitted);
  process.off('SIGINT', cancel);
  return ending;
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

async function finish(client: HoldfastClient, turn: TurnView): Promise<Ending> {
  if (turn.status !== 'running') return { turn };
  const { followTurn } = await import('../follow.js');
  const ended = await watchingHost(client, turn, () => followTurn(client, turn));
  return { ...ended, wasFollowed: true };
}

function watchingHost<T>(
  client: HoldfastClient,
  { host, hostAway }: TurnView,
  wait: () => Promise<T>,
): Promise<T> {
  return host === undefined ? wait() : wait().finally(watchHost(client, host, hostAway));
}

function show({ turn, wasFollowed, textShown }: Ending): void {
  if (turn.hostAway) tell(`${turn.hostAway} The turn waits for it.`);
  if (!wasFollowed) turn.notices.forEach(tell);
  printTurn(turn, textShown);
  process.exitCode = exitCodeOf(turn);
}
