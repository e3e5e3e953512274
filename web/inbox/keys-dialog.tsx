import type { VNode } from 'preact';
import { useCan, useMe, useSeesOnlyInbox } from '../data/identity.js';
import { Dialog } from '../ui/dialog.js';

type Line = [keys: string[], effect: string];

const MOVING: Line[] = [
  [['j', 'k'], 'Next and previous group'],
  [['n', 'p'], 'Next and previous request in the group'],
];
const DECIDING: Line[] = [
  [['a'], 'Approve the request, or send the answer'],
  [['⇧A'], 'Approve all of the group'],
  [['d'], 'Deny, with a reason'],
  [['⇧D'], 'Deny all of the group'],
];
const GRANTING: Line = [['g'], 'Approve, and grant a rule'];
const EDITING: Line = [['e'], 'Edit the input, then approve'];
const CONFIRMING: Line = [['Ctrl ↵', '⌘ ↵'], 'Confirm a dialog'];

export function KeysDialog({ onClose }: { onClose: () => void }): VNode {
  const editing = useCan('operator') ? [EDITING] : [];
  const granting = useSeesOnlyInbox() ? [] : [GRANTING];
  const deciding = useMe().mayApprove ? [...DECIDING, ...granting, ...editing, CONFIRMING] : [];
  const lines: Line[] = [...MOVING, ...deciding, [['Esc'], 'Close a dialog']];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="keys">
        {lines.map(([keys, effect]) => (
          <div key={effect}>
            <dt class="row">
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{effect}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
