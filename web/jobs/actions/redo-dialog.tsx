import type { VNode } from 'preact';
import type { JobView } from '../../../src/client/index.js';
import { formatCount } from '../../../src/text/count.js';
import { ActionForm, DropCommits, droppedCommits, Tick } from './form.js';

export function RedoDialog({ job, onClose }: { job: JobView; onClose: () => void }): VNode {
  return (
    <ActionForm
      title="Redo items"
      submit="Redo them"
      onClose={onClose}
      request={(fields) => (jobs) =>
        jobs.redo(job.job, {
          only: fields('only')?.split(/\s*\n\s*/),
          unchanged: fields('unchanged') !== undefined,
          canary: fields('canary') !== undefined,
          dropCommits: droppedCommits(fields),
        })
      }
    >
      <p>They run again, even if they have landed, and their new changes replace the old on the branch.</p>
      <label class="field">
        Keys or globs, one on each line
        <textarea
          class="mono"
          name="only"
          rows={3}
          maxLength={100_000}
          placeholder={job.repos ? 'api:src/**' : 'src/**'}
          autofocus
        />
      </label>
      <Tick name="unchanged">The items that changed nothing ({formatCount(job.counts.unchanged)})</Tick>
      <Tick name="canary">The canary's items. It is asked about again</Tick>
      <DropCommits />
      <p class="muted small">
        To redo them with an edited job file, use <code>holdfast job retry</code>.
      </p>
    </ActionForm>
  );
}
