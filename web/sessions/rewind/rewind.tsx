// The buttons that rewind a session and undo that, with their dialogs.
import type { VNode } from 'preact';
import type { RewindPoint, SessionDetail } from '../../../src/client/index.js';
import { startOf } from '../../../src/text/clip.js';
import { countOf } from '../../../src/text/count.js';
import { useResource } from '../../data/resource.js';
import { useQueryValue } from '../../shell/query.js';
import { linkTo, navigate } from '../../shell/route.js';
import { Button } from '../../ui/button.js';
import { toast } from '../../ui/toast.js';
import { draftMessage } from '../composer.js';
import { RestoreDialog } from './restore-dialog.js';

export function RewindControls({ session: { id } }: { session: SessionDetail }): VNode {
  const [turn, setTurn] = useQueryValue('rewind');
  const [undoing, setUndoing] = useQueryValue('undo');
  const { points = [], undoable } =
    useResource((client) => client.rewinds.points(id), [id], {
      refreshOn: ({ session, type }) => session === id && type.startsWith('turn.'),
    }).value ?? {};
  const latest = points.at(-1);
  return (
    <>
      {undoable && <Button onClick={() => setUndoing(undoable)}>Undo rewind</Button>}
      {latest && <Button onClick={() => setTurn(latest.turn)}>Rewind</Button>}
      {turn && <RewindDialog key={turn} session={id} points={points} turn={turn} onChoose={setTurn} />}
      {undoing && !turn && <UndoDialog rewind={undoing} onClose={() => setUndoing(undefined)} />}
    </>
  );
}

interface RewindProps {
  session: string;
  points: RewindPoint[];
  turn: string;
  onChoose: (turn: string | undefined) => void;
}

function RewindDialog({ session, points, turn, onChoose }: RewindProps): VNode {
  return (
    <RestoreDialog
      title="Rewind"
      submit="Rewind and fork"
      restore={(client, request) => client.rewinds.rewind(session, { ...request, turn })}
      onClose={() => onChoose(undefined)}
      onDone={({ session: fork = session, prompt, fileCount }) => {
        draftMessage(fork, prompt);
        onChoose(undefined);
        navigate(linkTo('sessions', fork));
        toast(`Put back ${countOf(fileCount, 'file')}. This is the fork, with that prompt ready to edit.`);
      }}
    >
      <label class="field">
        To before this prompt
        <select value={turn} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
          {points.map((point) => (
            <option key={point.turn} value={point.turn}>
              {point.number}. {startOf(point.prompt, 70)}
            </option>
          ))}
        </select>
      </label>
      <p class="muted small">The conversation goes on in a new session from there. This one stays whole.</p>
    </RestoreDialog>
  );
}

function UndoDialog({ rewind, onClose }: { rewind: string; onClose: () => void }): VNode {
  return (
    <RestoreDialog
      title="Undo the rewind"
      submit="Undo it"
      restore={(client, request) => client.rewinds.undo(rewind, request)}
      onClose={onClose}
      onDone={({ session, fileCount }) => {
        onClose();
        navigate(linkTo('sessions', session));
        toast(`Put back ${countOf(fileCount, 'file')}, to fit this session again.`);
      }}
    >
      <p class="muted small">The files go back to how they were before the rewind. The fork stays.</p>
    </RestoreDialog>
  );
}
