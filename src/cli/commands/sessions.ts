import type { Command } from 'commander';
import type { AttachmentRequest, GcView, InterruptionView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { countOf, formatCount } from '../../text/count.js';
import { parseAge } from '../age.js';
import { connect } from '../connect.js';
import { readInput } from '../input.js';
import { readAttached, requireOneStdin, withAttachOption, type AttachOptions } from '../prompt-flags.js';
import { drained, print, printAnswer, printJson, tell, visible, wantsJson } from '../terminal/output.js';
import { addSessionList } from './session-list.js';

type MessageOptions = AttachOptions & { key?: string };

export function addSessionCommands(program: Command): void {
  const sessions = program
    .command('sessions')
    .description('list or search sessions, and see what each waits for');
  addSessionList(sessions);
  sessions
    .command('rename')
    .description("change a session's title")
    .argument('<session>')
    .argument('<title>')
    .action(async (id: string, title: string) => {
      const renamed = await (await connect()).sessions.rename(id, title);
      printAnswer(renamed, visible(`Session ${id} is now titled: ${renamed.title}`));
    });
  addSteering(program);
  addCopying(sessions);
  addRemoving(program, sessions);
}

function addSteering(program: Command): void {
  withAttachOption(program.command('send'))
    .description("send a message to a session's model, whether it is working or idle")
    .argument('<session>')
    .argument('<text>', 'the message, or - to read it from stdin')
    .option('--key <key>', 'makes sending twice harmless')
    .action(async (id: string, text: string, options: MessageOptions) => {
      const extras = await readExtras(text, options);
      const message = await readMessage(text);
      const sent = await (await connect()).sessions.send(id, message, extras);
      return wantsJson() ? printJson(sent) : showDelivery(sent);
    });

  withAttachOption(program.command('interrupt'))
    .description("cancel a session's running turn, and wait until it has stopped")
    .argument('<session>')
    .argument('[text]', 'a message to go on with, or - to read it from stdin')
    .option('--key <key>', 'makes interrupting twice harmless')
    .action(async (id: string, text: string | undefined, options: MessageOptions) => {
      const extras = await readExtras(text, options);
      const message = text === undefined ? undefined : await readMessage(text);
      const client = await connect();
      const done = await client.sessions.interrupt(id, { text: message, ...extras });
      if (done.interrupted) await client.turns.wait(done.interrupted);
      if (wantsJson()) return printJson(done);
      tell(done.interrupted ? `Interrupted turn ${done.interrupted}.` : `Session ${id} was not running.`);
      if (done.delivery) showDelivery(done);
    });
}

function addCopying(sessions: Command): void {
  sessions
    .command('fork')
    .description('copy a session up to one of its turns, to go on differently from there')
    .argument('<session>')
    .option('--at <turn>', "a turn's id or number (default: the last that has ended)")
    .option('--as <name>', "the new session's name")
    .action(async (id: string, options: { at?: string; as?: string }) => {
      const fork = await (await connect()).sessions.fork(id, { at: options.at, name: options.as });
      if (wantsJson()) return printJson(fork);
      print(visible(fork.session));
      tell(`Forked after turn ${fork.at}. Both sessions work on the same files.`);
    });

  sessions
    .command('export')
    .description("print a session's or a sub-agent's transcript as JSON Lines")
    .argument('<session>')
    .action(async (id: string) => {
      for await (const record of (await connect()).sessions.export(id)) {
        printJson(record);
        await drained();
      }
    });
}

function addRemoving(program: Command, sessions: Command): void {
  sessions
    .command('delete')
    .description('delete a session, its sub-agents and all that is stored about them')
    .argument('<session>')
    .option('--force', 'cancel its turns and stop its tasks first')
    .action(async (id: string, { force }: { force?: boolean }) => {
      const done = await (await connect()).sessions.delete(id, { force });
      if (wantsJson()) return printJson(done);
      const agents = done.deleted.length - 1;
      print(visible(`Deleted session ${id}${agents > 0 ? ` and ${countOf(agents, 'sub-agent')}` : ''}.`));
      for (const path of done.keptWorktrees) tell(`Kept a worktree that may hold unmerged work: ${path}`);
    });

  program
    .command('gc')
    .description('free the spools, saved outputs, journal entries and environments of long-finished work')
    .option('--older-than <age>', 'such as 12h, 30d or 2w', '30d')
    .option('--dry-run', 'only say what would go')
    .action(async ({ olderThan, dryRun }: { olderThan: string; dryRun?: boolean }) => {
      const olderThanMs = parseAge(olderThan, '--older-than');
      const freed = await (await connect()).sessions.gc({ olderThanMs, dryRun });
      freed.notices?.forEach(tell);
      printAnswer(freed, describeFreed(freed));
    });
}

async function readExtras(
  text: string | undefined,
  options: MessageOptions,
): Promise<{ key?: string; attachments?: AttachmentRequest[] }> {
  requireOneStdin(text, ...(options.attach ?? []));
  return { key: options.key, attachments: await readAttached(options) };
}

async function readMessage(text: string): Promise<string> {
  const message = text === '-' ? await readInput('-') : text;
  if (message.trim() === '') throw new InputError('The message is empty.');
  return message;
}

function showDelivery({ delivery, turn }: InterruptionView): void {
  if (turn === undefined)
    return tell('No model has worked in this session. The message waits for its next turn.');
  print(turn);
  const what = delivery === 'started' ? 'Started a turn' : "Queued for the turn's next step";
  tell(`${what}. Follow it with: holdfast wait ${turn}`);
}

function describeFreed(freed: GcView): string {
  const { dryRun, spools, outputs, bytes, journalEntries, environments, abandonedJobs } = freed;
  const files = `${countOf(spools, 'spool')} and ${countOf(outputs, 'saved output')} (${(bytes / 2 ** 20).toFixed(1)} MiB)`;
  const rows = `${formatCount(journalEntries)} journal ${journalEntries === 1 ? 'entry' : 'entries'} and ${countOf(environments, 'stored environment')}`;
  const jobs = abandonedJobs > 0 ? `,\nand ${countOf(abandonedJobs, 'half-submitted job')}` : '';
  return `${dryRun ? 'Would remove' : 'Removed'} ${files},\n${rows}${jobs}.`;
}
