import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HoldfastClient, RestorationView, UndoRequest } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { useResource } from '../../data/resource.js';
import { Notice } from '../../ui/badge.js';
import { FormDialog } from '../../ui/form-dialog.js';
import { Loaded } from '../../ui/states.js';
import { Text } from '../../ui/text.js';

type OnConflict = NonNullable<UndoRequest['onConflict']>;

const CHOICES = [
  ['keep', 'Leave those files as they are'],
  ['overwrite', 'Overwrite them too'],
] as const;

interface Props<View> {
  title: string;
  submit: string;
  restore: (client: HoldfastClient, request: UndoRequest) => Promise<View>;
  onDone: (view: View) => void;
  onClose: () => void;
  children: ComponentChildren;
}

/** Shows what a rewind, or the undoing of one, would do to the files, and then does it. */
export function RestoreDialog<View extends RestorationView>(props: Props<View>): VNode {
  const { title, submit, restore, onDone, onClose, children } = props;
  const [onConflict, setOnConflict] = useState<OnConflict>('refuse');
  const preview = useResource((client) => restore(client, { dryRun: true }), []);
  const seen = preview.value;

  async function confirm(client: HoldfastClient): Promise<void> {
    // A choice to overwrite covers the files that were shown, and none that someone has changed since.
    if (
      onConflict === 'overwrite' &&
      conflictsIn(await restore(client, { dryRun: true })) !== conflictsIn(seen)
    )
      throw new Error('Other files have changed meanwhile. Look at the list again.');
    onDone(await restore(client, { onConflict }));
  }
  return (
    <FormDialog
      title={title}
      submit={submit}
      disabled={!seen || (seen.conflictCount > 0 && onConflict === 'refuse')}
      onClose={onClose}
      onSubmit={(client) =>
        confirm(client).catch((error: unknown) => {
          setOnConflict('refuse');
          preview.reload();
          throw error;
        })
      }
    >
      {children}
      <Loaded resource={preview}>
        {(view) => (
          <Preview view={view}>
            {CHOICES.map(([value, words]) => (
              <label key={value} class="tick">
                <input
                  type="radio"
                  name="conflicts"
                  checked={onConflict === value}
                  onChange={() => setOnConflict(value)}
                />
                <span>{words}</span>
              </label>
            ))}
          </Preview>
        )}
      </Loaded>
    </FormDialog>
  );
}

function conflictsIn(view: RestorationView | undefined): string {
  return JSON.stringify([view?.conflictCount, view?.conflicts]);
}

/** `children` are the choices about the files that someone else has changed. */
function Preview({ view, children }: { view: RestorationView; children: ComponentChildren }): VNode {
  const { files, fileCount, conflicts, conflictCount, notUndone } = view;
  return (
    <>
      {fileCount + conflictCount === 0 && <p>No file changes.</p>}
      <Paths
        heading={`${countOf(fileCount, 'file')} to change`}
        rows={files.map(({ path, action }) => [path, action])}
        count={fileCount}
      />
      <Paths
        heading={`${countOf(conflictCount, 'file')} that someone else has changed`}
        rows={conflicts.map(({ path, reason }) => [path, reason])}
        count={conflictCount}
      />
      {conflictCount > 0 && <div>{children}</div>}
      {notUndone.length > 0 && (
        <Notice tone="warning">
          <strong>Not undone</strong>
          {notUndone.map((sentence) => (
            <p key={sentence}>
              <Text value={sentence} lenient />
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}

function Paths({
  heading,
  rows,
  count,
}: {
  heading: string;
  rows: [string, string][];
  count: number;
}): VNode | null {
  if (count === 0) return null;
  return (
    <section class="restored" aria-label={heading} tabIndex={0}>
      <h3>{heading}</h3>
      <ul class="plain-list">
        {rows.map(([path, remark]) => (
          <li key={path}>
            <span class="mono">
              <Text value={path} />
            </span>
            <span class="muted small">
              <Text value={remark} lenient />
            </span>
          </li>
        ))}
        {count > rows.length && <li class="muted">and {countOf(count - rows.length, 'more file')}</li>}
      </ul>
    </section>
  );
}
