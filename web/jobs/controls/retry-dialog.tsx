import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { HoldfastClient, JobDrift, JobView } from '../../../src/client/index.js';
import { useAction } from '../../data/action.js';
import { messageOf } from '../../data/client.js';
import { Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { takesActions } from '../actions/asking.js';
import { Refusal } from '../actions/form.js';
import { DriftNotes } from './drift.js';
import { retry, syncAndRetry } from './retry.js';

interface Props {
  job: JobView;
  drift: JobDrift;
  onChange: () => void;
  onClose: () => void;
}

export function RetryDialog({ job, drift, onChange, onClose }: Props): VNode {
  const [closing] = useState(() => new AbortController());
  useEffect(() => () => closing.abort(), []);
  const [isSyncing, setSyncing] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const { busy, run } = useAction((error) => setRefusal(messageOf(error)));
  const act = (syncs: boolean, work: (jobs: HoldfastClient['jobs']) => Promise<void>): void =>
    run(async ({ jobs }) => {
      setRefusal(undefined);
      setSyncing(syncs);
      await work(jobs).finally(onChange);
      onClose();
    });
  const maySync = takesActions(job) && Boolean(drift.base ?? drift.unchecked);
  return (
    <Dialog title="Retry with the old code?" onClose={onClose}>
      <DriftNotes job={job} drift={drift} />
      {busy && isSyncing && (
        <Notice tone="accent">Syncing. If you close this, the sync goes on, but nothing is retried.</Notice>
      )}
      <Refusal of={{ refusal }} />
      <div class="row">
        {maySync && (
          <Button
            variant="primary"
            disabled={busy}
            onClick={() => act(true, (jobs) => syncAndRetry(jobs, job.job, closing.signal))}
          >
            Sync, then retry
          </Button>
        )}
        <Button disabled={busy} onClick={() => act(false, (jobs) => retry(jobs, job.job))}>
          Retry as it is
        </Button>
      </div>
    </Dialog>
  );
}
