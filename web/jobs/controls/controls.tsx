import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { HoldfastClient, JobDrift, JobView } from '../../../src/client/index.js';
import { formatCount } from '../../../src/text/count.js';
import { useAction } from '../../data/action.js';
import { useCan } from '../../data/identity.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { toast } from '../../ui/toast.js';
import { BranchControls } from '../actions/branch-controls.js';
import { isUnderWay } from '../states.js';
import { hasDrift } from './drift.js';
import { LimitsDialog } from './limits-dialog.js';
import { RetryDialog } from './retry-dialog.js';
import { canRetry, retry } from './retry.js';

const SETTLE_MS = 600;

export function Controls({ job, onChange }: { job: JobView; onChange: () => void }): VNode | null {
  const { busy, run } = useAction();
  const [asking, setAsking] = useState<'cancel' | 'limits' | JobDrift>();
  const isSettled = useSettled(job.status);
  if (!useCan('operator')) return null;
  const { job: id, status, counts } = job;
  const disabled = busy || !isSettled;
  const close = (): void => setAsking(undefined);
  const act = (done: string, work: (jobs: HoldfastClient['jobs']) => Promise<unknown>): void =>
    run(async ({ jobs }) => {
      await work(jobs).finally(onChange);
      close();
      toast(done);
    });
  const askToRetry = (): void =>
    run(async ({ jobs }) => {
      const drift = await jobs.drift(id);
      if (hasDrift(drift)) setAsking(drift);
      else await retry(jobs, id).finally(onChange);
    });
  const isOpen = isUnderWay(job);
  return (
    <div class="job-controls" onClickCapture={dropRepeatedClick}>
      {status === 'running' && (
        <Button
          disabled={disabled}
          onClick={() => act('Paused. Running items go on to their end.', (jobs) => jobs.pause(id))}
        >
          Pause
        </Button>
      )}
      {status === 'paused' && (
        <Button
          variant="primary"
          disabled={disabled}
          onClick={() => act('Resumed.', (jobs) => jobs.resume(id))}
        >
          Resume
        </Button>
      )}
      {canRetry(job) && (
        <Button variant={isOpen ? 'plain' : 'primary'} disabled={disabled} onClick={askToRetry}>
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
      <BranchControls job={job} />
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
      {asking === 'limits' && <LimitsDialog job={job} onChange={onChange} onClose={close} />}
      {typeof asking === 'object' && (
        <RetryDialog job={job} drift={asking} onChange={onChange} onClose={close} />
      )}
    </div>
  );
}

/** Resume takes the place of Pause, so the second click of a double click would undo the first. */
function dropRepeatedClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}

/** False for a moment after each change, since a second tap, unlike a second click, may not say that it is one. */
function useSettled(status: string): boolean {
  const [settled, setSettled] = useState(status);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(status), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [status]);
  return settled === status;
}
