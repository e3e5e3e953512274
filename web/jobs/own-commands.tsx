import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { linkWith } from '../shell/query.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Output } from '../ui/output.js';
import { readReason } from './reason.js';
import { isUnderWay } from './states.js';

const FINAL: Record<NonNullable<JobView['finalVerify']>, [Tone, string]> = {
  running: ['accent', 'It checks the whole branch.'],
  bisecting: ['danger', 'It failed. The item that broke it is being sought.'],
  passed: ['success', ''],
  failed: ['danger', ''],
};

/** What runs before and after the items. */
export function OwnCommands({ job }: { job: JobView }): VNode | null {
  if (!job.logs) return null;
  const { log, detail } = readReason(job.reason ?? '');
  const [tone, words] = job.finalVerify
    ? FINAL[job.finalVerify]
    : (['neutral', isUnderWay(job) ? 'It runs when all items have ended.' : ''] as const);
  return (
    <div class="card own-commands">
      {job.logs.includes('setup') && (
        <section aria-label="Setup">
          <div class="row">
            <h2>Setup</h2>
            {log === 'setup' ? (
              <Badge tone="danger">failed</Badge>
            ) : (
              <span class="muted small">It runs once in each worktree.</span>
            )}
            <a class="target" href={linkWith({ log: 'setup' })}>
              Log<span class="unseen"> of setup</span>
            </a>
          </div>
        </section>
      )}
      {job.logs.includes('finalVerify') && (
        <section aria-label="Final check">
          <div class="row">
            <h2>Final check</h2>
            <Badge tone={tone}>{job.finalVerify ?? (isUnderWay(job) ? 'pending' : 'not run')}</Badge>
            {words && <span class="muted small">{words}</span>}
            {job.finalVerify && (
              <a class="target" href={linkWith({ log: 'finalVerify' })}>
                Log<span class="unseen"> of the final check</span>
              </a>
            )}
          </div>
          {log === 'finalVerify' && <Output label="Why it failed" value={detail} />}
        </section>
      )}
    </div>
  );
}
