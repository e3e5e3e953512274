import type { VNode } from 'preact';
import type { JobView } from '../../../src/client/index.js';
import { useAction } from '../../data/action.js';
import { useCan } from '../../data/identity.js';
import { Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { formatDuration } from '../../ui/measures.js';
import { Time } from '../../ui/time.js';
import { toast } from '../../ui/toast.js';
import { linkToAction } from './asking.js';
import { nameAction } from './status.js';

/** The action that the job is busy with or that last failed, and a sync that repeats. */
export function UnderWay({ job, onChange }: { job: JobView; onChange: () => void }): VNode {
  const { busy, run } = useAction();
  const mayStop = useCan('operator');
  const { sync, actions: [action] = [] } = job;
  const stop = (): void =>
    run(async ({ jobs }) => {
      await jobs.stopSyncing(job.job).finally(onChange);
      toast('It is no longer synced.');
    });
  return (
    <>
      {action && action.status !== 'succeeded' && (
        <Notice tone={action.status === 'failed' ? 'warning' : 'accent'}>
          <a href={linkToAction(action.action)}>
            {nameAction(action)} (action {action.number})
          </a>{' '}
          {action.status === 'failed' ? 'has' : 'is'} {action.status}.
        </Notice>
      )}
      {sync && (
        <Notice>
          <div class="row spread">
            <span>
              It is synced every {formatDuration(sync.everyMs)} until all is merged
              {sync.nextAt && (
                <>
                  , next <Time at={sync.nextAt} />
                </>
              )}
              .
            </span>
            {mayStop && (
              <Button disabled={busy} onClick={stop}>
                Stop syncing
              </Button>
            )}
          </div>
        </Notice>
      )}
    </>
  );
}
