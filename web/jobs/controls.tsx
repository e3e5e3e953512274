import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HoldfastClient, JobChanges, JobView } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { useCan } from '../data/identity.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { formatCount } from '../ui/format.js';
import { toast } from '../ui/toast.js';
import { isUnderWay } from './states.js';

const LIMITS = [
  { name: 'concurrency', label: 'Items at once', step: '1' },
  { name: 'maxTokens', label: 'Budget in tokens', step: '1' },
  { name: 'maxCost', label: 'Budget in money', step: '0.01' },
] as const;

export function Controls({ job, onChange }: { job: JobView; onChange: () => void }): VNode | null {
  const { busy, run } = useAction();
  const [asking, setAsking] = useState<'cancel' | 'limits'>();
  if (!useCan('operator')) return null;
  const { job: id, status, counts } = job;
  const close = (): void => setAsking(undefined);
  const act = (done: string, work: (jobs: HoldfastClient['jobs']) => Promise<unknown>): void =>
    run(async ({ jobs }) => {
      await work(jobs).finally(onChange);
      close();
      toast(done);
    });
  const isOpen = isUnderWay(job);
  return (
    <>
      {status === 'running' && (
        <Button
          disabled={busy}
          onClick={() => act('Paused. Running items go on to their end.', (jobs) => jobs.pause(id))}
        >
          Pause
        </Button>
      )}
      {status === 'paused' && (
        <Button variant="primary" disabled={busy} onClick={() => act('Resumed.', (jobs) => jobs.resume(id))}>
          Resume
        </Button>
      )}
      {(isOpen ? counts.failed > 0 : status !== 'completed') && (
        <Button
          variant={isOpen ? 'plain' : 'primary'}
          disabled={busy}
          onClick={() => act('Retrying.', (jobs) => jobs.retry(id))}
        >
          {counts.failed > 0 && status !== 'cancelled'
            ? `Retry ${formatCount(counts.failed)} failed`
            : 'Retry'}
        </Button>
      )}
      {isOpen && <Button onClick={() => setAsking('limits')}>Limits</Button>}
      {isOpen && (
        <Button variant="danger" onClick={() => setAsking('cancel')}>
          Cancel
        </Button>
      )}
      {asking === 'cancel' && (
        <Dialog title="Cancel this job?" onClose={close}>
          <p>
            Running items are stopped, and no more start. What has landed stays, and a retry takes up the
            rest.
          </p>
          <div class="row">
            <Button
              variant="danger"
              disabled={busy}
              onClick={() => act('Cancelling.', (jobs) => jobs.cancel(id))}
            >
              Cancel the job
            </Button>
            <Button onClick={close}>Keep it</Button>
          </div>
        </Dialog>
      )}
      {asking === 'limits' && (
        <Dialog title="Change the limits" onClose={close}>
          <LimitsForm
            busy={busy}
            onSave={(changes) => act('The limits are changed.', (jobs) => jobs.change(id, changes))}
          />
        </Dialog>
      )}
    </>
  );
}

function LimitsForm({ busy, onSave }: { busy: boolean; onSave: (changes: JobChanges) => void }): VNode {
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const filled = [...new FormData(event.currentTarget)].filter(([, value]) => value !== '');
        onSave(Object.fromEntries(filled.map(([name, value]) => [name, Number(value)])));
      }}
    >
      {LIMITS.map(({ name, label, step }) => (
        <label key={name} class="field">
          {label}
          <input type="number" name={name} min={step} step={step} placeholder="Unchanged" />
        </label>
      ))}
      <p class="muted small">
        A budget counts what has been spent already. A paused job stays paused until it is resumed.
      </p>
      <div>
        <Button type="submit" variant="primary" disabled={busy}>
          Save
        </Button>
      </div>
    </form>
  );
}
