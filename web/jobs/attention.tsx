import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { linkWith } from '../shell/query.js';
import { linkTo } from '../shell/route.js';
import { Notice } from '../ui/badge.js';
import { Text } from '../ui/text.js';
import { readReason } from './reason.js';
import { JOB_TONES } from './states.js';

/** Why the job stands as it does, and what waits for a person. */
export function Attention({ job: { status, reason, approvals, waitingFor } }: { job: JobView }): VNode {
  const { headline, detail, log } = readReason(reason ?? '');
  // The command line's way to raise a budget is of no use here.
  const words = headline.replace(
    /Resume it with a higher --max-\w+\.$/,
    'Raise it under Limits, then resume.',
  );
  return (
    <>
      {reason && (
        <Notice tone={JOB_TONES[status]}>
          <div class="job-reason job-banner" tabIndex={0}>
            {status === 'paused' && <strong>Paused. </strong>}
            {/* The final check has a row of its own for the rest. */}
            <Text value={detail && log !== 'finalVerify' ? `${words}\n${detail}` : words} lenient />
          </div>
          {log === 'setup' && (
            <a class="target" href={linkWith({ log })}>
              Open its log
            </a>
          )}
        </Notice>
      )}
      {waitingFor && (
        <Notice tone="warning">
          <strong>Waiting. </strong>
          <Text value={waitingFor} lenient />
        </Notice>
      )}
      {approvals > 0 && (
        <Notice tone="warning">
          {countOf(approvals, 'request')} {approvals === 1 ? 'waits' : 'wait'} for a person.{' '}
          <a href={linkTo('inbox')}>Open the inbox</a>
        </Notice>
      )}
    </>
  );
}
