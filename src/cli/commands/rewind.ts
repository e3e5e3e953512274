import { Option, type Command } from 'commander';
import type { HoldfastClient, RestorationView, UndoRequest } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { capped, oneLine } from '../../text/clip.js';
import { singleQuoted } from '../../text/shell-quote.js';
import { connect } from '../connect.js';
import {
  colorDiff,
  colorsFor,
  drained,
  print,
  printJson,
  printTable,
  tell,
  visible,
  wantsJson,
} from '../terminal/output.js';
import { describeRestoration } from '../terminal/rewind.js';

interface RewindOptions extends UndoRequest {
  session?: string;
  as?: string;
  undo?: string;
}

export function addRewindCommands(program: Command): void {
  program
    .command('rewind')
    .description('put the files back as they were before a turn, and fork the conversation there')
    .argument('[turn]', "a turn's id or, with --session, its number")
    .option('--session <name>', 'the session; without a turn, list its turns')
    .option('--dry-run', 'change nothing, and say what would happen')
    .addOption(
      new Option('--on-conflict <choice>', 'if someone else has changed a file (default: refuse)').choices([
        'refuse',
        'keep',
        'overwrite',
      ]),
    )
    .option('--as <name>', "the new session's name")
    .addOption(new Option('--undo <rewind>', 'undo a rewind, by its id').conflicts(['session', 'as']))
    .action(async (turn: string | undefined, options: RewindOptions) => {
      const { session, undo } = options;
      if (undo !== undefined && turn !== undefined)
        throw new InputError('Give a turn or --undo, and not both.');
      if (undo !== undefined) return undoRewind(await connect(), undo, options);
      if (turn !== undefined) return rewind(turn, options);
      if (session !== undefined) return listTurns(await connect(), session);
      throw new InputError("Give a turn's id. To list a session's turns: holdfast rewind --session NAME");
    });

  program
    .command('diff')
    .description("show all that a session's model turns changed, as one diff")
    .argument('<session>')
    .action(async (session: string) => showChanges(await connect(), session));
}

async function rewind(turn: string, { session, as: name, dryRun, onConflict }: RewindOptions): Promise<void> {
  if (session === undefined && /^\d+$/.test(turn))
    throw new InputError(`Say whose turn ${turn} it is: holdfast rewind ${turn} --session NAME`);
  const client = await connect();
  const from = session ?? (await client.turns.get(turn)).session;
  const view = await client.rewinds.rewind(from, { turn, name, dryRun, onConflict });
  show(view, onConflict);
  if (wantsJson() || view.session === undefined) return;
  tell(`To go on from before that turn: holdfast chat --session ${asArgument(view.session)}`);
  tell(`To undo this: holdfast rewind --undo ${view.id}`);
}

async function undoRewind(
  client: HoldfastClient,
  id: string,
  { dryRun, onConflict }: UndoRequest,
): Promise<void> {
  const view = await client.rewinds.undo(id, { dryRun, onConflict });
  show(view, onConflict);
  if (!wantsJson() && !dryRun)
    tell(`To go on where you were: holdfast chat --session ${asArgument(view.session)}`);
}

function show(view: RestorationView, onConflict: UndoRequest['onConflict'] = 'refuse'): void {
  if (wantsJson()) return printJson(view);
  print(describeRestoration(view).join('\n'));
  if (view.conflictCount > 0 && onConflict === 'refuse')
    tell('It would be refused. Pass --on-conflict keep to leave those files, or overwrite to replace them.');
}

async function listTurns(client: HoldfastClient, session: string): Promise<void> {
  const view = await client.rewinds.points(session);
  if (wantsJson()) return printJson(view);
  printTable(
    ['NUMBER', 'TURN', 'CHECKPOINT', 'PROMPT'],
    view.points.map(({ number, turn, checkpoint, prompt }) => [
      String(number),
      turn,
      checkpoint,
      capped(oneLine(prompt), 60),
    ]),
  );
  if (view.undoable) tell(`To undo its latest rewind: holdfast rewind --undo ${view.undoable}`);
}

async function showChanges(client: HoldfastClient, session: string): Promise<void> {
  let page = await client.rewinds.changes(session);
  const files = [...page.files];
  while (page.next !== undefined) {
    page = await client.rewinds.changes(session, { after: page.next });
    files.push(...page.files);
  }
  if (wantsJson()) return printJson({ ...page, files });
  for (const { path, diff, omitted, shared } of files) {
    print(colorDiff(visible(diff), colorsFor(process.stdout)).replace(/\n$/, ''));
    if (omitted) tell(`The lines of ${path} are not shown: it is ${omitted}.`);
    if (shared) tell(`Some of the changes to ${path} may be someone else's.`);
    await drained();
  }
  if (files.length === 0) tell('No changes were recorded.');
  for (const notice of page.notices) tell(notice);
}

function asArgument(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : singleQuoted(text);
}
