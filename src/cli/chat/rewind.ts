// `/rewind` lists the turns, `/rewind 3` says what would change, and `/rewind 3 now` does it.
import type { RestorationView, RewindPointsView, UndoRequest } from '../../contract/rewinds.js';
import { InputError } from '../../errors/input-error.js';
import { visible } from '../terminal/output.js';
import { describeRestoration } from '../terminal/rewind.js';
import { clipLine } from '../terminal/width.js';
import type { ChatContext } from './context.js';
import { mentionsIn } from './mentions.js';
import type { Page } from './page.js';

const MOST_LISTED = 20;
const WAYS = new Map<string, UndoRequest>([
  ['', { dryRun: true }],
  ['now', { onConflict: 'refuse' }],
  ['keep', { onConflict: 'keep' }],
  ['overwrite', { onConflict: 'overwrite' }],
]);

export async function rewind(chat: ChatContext, argument: string): Promise<void> {
  const { client, session, page } = chat;
  const [turn = '', ...rest] = argument.split(/\s+/);
  const way = WAYS.get(rest.join(' '));
  if (!way)
    throw new InputError(
      `After the turn comes now, keep or overwrite; got ${JSON.stringify(rest.join(' '))}.`,
    );
  if (!(await session.read())) throw new InputError('There is no turn to rewind yet.');
  if (turn === '') return list(page, await client.rewinds.points(session.id));
  if (turn === 'undo') return undo(chat, way);
  const done = await client.rewinds.rewind(session.id, { turn, ...way });
  if (done.session !== undefined) await chat.switchTo(done.session);
  report(page, done, turn);
  if (done.dryRun) return;
  page.say(`The conversation goes on from before that turn. To take this back: /rewind undo`);
  // Which of its mentions were typed is no longer known, so none attaches a file unless it is completed again.
  chat.composer.restore({ text: done.prompt, pasted: mentionsIn(done.prompt) });
}

async function undo(chat: ChatContext, way: UndoRequest): Promise<void> {
  const { client, session, page } = chat;
  const { undoable } = await client.rewinds.points(session.id);
  if (undoable === undefined) throw new InputError('This session has no rewind to undo.');
  const done = await client.rewinds.undo(undoable, way);
  if (!done.dryRun) await chat.switchTo(done.session);
  report(page, done, 'undo');
}

function list(page: Page, { points, undoable }: RewindPointsView): void {
  if (points.length === 0) throw new InputError('There is no turn to rewind yet.');
  page.printApart(
    points.slice(-MOST_LISTED).map(({ number, prompt, checkpoint }) => {
      const files = { none: '', taken: '', failed: '(no checkpoint) ', expired: '(checkpoint expired) ' }[
        checkpoint
      ];
      return clipLine(`${String(number).padStart(3)}  ${files}${visible(prompt)}`, page.columns);
    }),
  );
  page.say(
    `To see what going back to before a turn would change: /rewind NUMBER${undoable ? '\nTo take back the last rewind: /rewind undo' : ''}`,
  );
}

function report(page: Page, view: RestorationView, what: string): void {
  page.printApart(describeRestoration(view));
  if (!view.dryRun) return;
  const next =
    view.conflictCount === 0
      ? `To do it: /rewind ${what} now`
      : `To leave others' changes as they are: /rewind ${what} keep\nTo replace them too: /rewind ${what} overwrite`;
  page.say(`Nothing has changed yet. ${next}`, 'yellow');
}
