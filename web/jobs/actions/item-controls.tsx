import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ItemView, JobView } from '../../../src/client/index.js';
import { useCan } from '../../data/identity.js';
import { Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { showAction, takesActions, useAsking } from './asking.js';
import { DropCommits, droppedCommits, fieldsOf, Refusal } from './form.js';

const REDOABLE: ItemView['status'][] = ['succeeded', 'unchanged', 'reverted', 'failed', 'cancelled'];
const WARNINGS = {
  Revert:
    'Its change leaves the branch. Items that depend on it are blocked, and those that conflict are redone.',
  Redo: 'It runs again from its first step, and its new change replaces any that it has on the branch.',
};

export function ItemControls({ job, item }: { job: JobView; item: ItemView }): VNode | null {
  const [choice, setChoice] = useState<keyof typeof WARNINGS>();
  const asking = useAsking(showAction);
  if (!useCan('operator') || !takesActions(job) || !REDOABLE.includes(item.status) || item.merged)
    return null;
  return (
    <>
      <div class="row">
        <Button onClick={() => setChoice('Redo')}>Redo</Button>
        {item.commit && (
          <Button variant="danger" onClick={() => setChoice('Revert')}>
            Revert
          </Button>
        )}
      </div>
      {choice && (
        <form
          class="stack"
          onSubmit={(event) => {
            event.preventDefault();
            const dropCommits = droppedCommits(fieldsOf(event.currentTarget));
            asking.ask((jobs) =>
              choice === 'Revert'
                ? jobs.revert(job.job, { items: [item.key], dropCommits })
                : jobs.redo(job.job, { only: [item.key], dropCommits }),
            );
          }}
        >
          <Notice tone="warning">{WARNINGS[choice]}</Notice>
          <DropCommits />
          <Refusal of={asking} />
          <div class="row">
            <Button type="submit" variant="primary" disabled={asking.busy}>
              {choice} this item
            </Button>
            <Button onClick={() => setChoice(undefined)}>Leave it</Button>
          </div>
        </form>
      )}
    </>
  );
}
