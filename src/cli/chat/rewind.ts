// `/rewind` lists the turns, `/rewind 3` says what would change, and `/rewind 3 now` does it.
import { HoldfastError } from '../../client/error.js';
import type { RestorationView, RewindPointsView, UndoRequest } from '../../contract/rewinds.js';
import { InputError } from '../../errors/input-error.js';
import { nameSome } from '../../text/clip.js';
import { visible } from '../terminal/output.js';
import { describeRestoration } from '../terminal/rewind.js';
import { clipLine, wrapText } from '../terminal/width.js';
import type { ChatContext } from './context.js';
import { mentionsIn } from './mentions.js';
import { hang, type Page } from './page.js';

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
  const done = await previewIfRefused(way, (how) => client.rewinds.rewind(session.id, { turn, ...how }));
  if (done.session !== undefined) await chat.switchTo(done.session);
  report(page, done, turn);
  if (done.dryRun) return;
  page.say(`The conversation goes on from before that turn. To take this back: /rewind undo`);
  // Which of its mentions were typed is no longer known, so none attaches a file unless it is completed again.
  const mentions = mentionsIn(done.prompt);
  chat.composer.restore({ text: done.prompt, pasted: mentions });
  if (mentions.length > 0)
    page.say(`To attach a file again, complete its name with Tab: ${nameSome(mentions)}`, 'yellow');
}

async function undo(chat: ChatContext, way: UndoRequest): Promise<void> {
  const { client, session, page } = chat;
  const { undoable } = await client.rewinds.points(session.id);
  if (undoable === undefined) throw new InputError('This session has no rewind to undo.');
  const done = await previewIfRefused(way, (how) => client.rewinds.undo(undoable, how));
  if (!done.dryRun) await chat.switchTo(done.session);
  report(page, done, 'undo');
}

/** The refusal names a flag, which a chat has no use for. The preview lists the conflicts with what to type here. */
async function previewIfRefused<View extends RestorationView>(
  way: UndoRequest,
  restore: (how: UndoRequest) => Promise<View>,
): Promise<View> {
  try {
    return await restore(way);
  } catch (error) {
    if (way.onConflict !== 'refuse' || !(error instanceof HoldfastError) || error.status !== 409) throw error;
    const preview = await restore({ dryRun: true });
    if (preview.conflictCount === 0) throw error;
    return preview;
  }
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
  page.printApart(
    describeRestoration(view).flatMap((line) => {
      const margin = line.startsWith('  ') ? '  ' : '';
      return hang(margin, `${margin}  `, wrapText(line.slice(margin.length), page.columns - 4));
    }),
  );
  if (!view.dryRun) return;
  const next =
    view.conflictCount === 0
      ? `To do it: /rewind ${what} now`
      : `To leave others' changes as they are: /rewind ${what} keep\nTo replace them too: /rewind ${what} overwrite`;
  page.say(`Nothing has changed yet. ${next}`, 'yellow');
}
