import type { VNode } from 'preact';
import type { JobView } from '../../../src/client/index.js';
import { Dialog } from '../../ui/dialog.js';
import { isUnderWay } from '../states.js';
import { Log } from './log.js';

export type OwnLog = NonNullable<JobView['logs']>[number];

interface Props {
  job: JobView;
  /** The job whose log it is: this one, or one of its repositories. */
  owner: string;
  subject: OwnLog;
  onClose: () => void;
}

export function LogDialog({ job, owner, subject, onClose }: Props): VNode {
  return (
    <Dialog title={subject === 'setup' ? 'Setup' : 'Final check'} onClose={onClose}>
      <div class="item-detail stack">
        {job.repos && owner === job.job && (
          <p class="muted">Of the first repository where it failed, or else of the first that began.</p>
        )}
        <Log
          // The log of `finalVerify` only grows. That of `setup` is of its latest run, which may be another by now.
          key={`${owner} ${subject === 'setup' ? job.status : subject}`}
          job={owner}
          subject={subject}
          isOpen={isUnderWay(job)}
          version={job.finalVerify}
          empty="It has not run."
        />
      </div>
    </Dialog>
  );
}
