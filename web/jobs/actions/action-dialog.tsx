import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ActionView, JobView, PublishResult } from '../../../src/client/index.js';
import { linkTo } from '../../shell/route.js';
import { Badge, Notice } from '../../ui/badge.js';
import { Dialog } from '../../ui/dialog.js';
import { Facts } from '../../ui/facts.js';
import { formatDuration } from '../../ui/measures.js';
import { PagedList } from '../../ui/paged-list.js';
import { Loaded } from '../../ui/states.js';
import { Prose, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Log } from '../log/log.js';
import { ProgressBar } from '../progress.js';
import { Remarks } from '../remarks.js';
import { linkToAction } from './asking.js';
import { PublishedParts } from './published-parts.js';
import { ACTION_TONES, describeAction, nameAction, useFollowedAction } from './status.js';

/** What an action of a job with `repos` came to in one of them. */
interface InRepo {
  repo: string;
  job: string;
  action?: string;
  status: 'succeeded' | 'failed';
  summary: string;
}

interface Props {
  job: JobView;
  /** The job whose action it is: this one, or one of its repositories. */
  owner: string;
  id: string;
  onChange: () => void;
  onClose: () => void;
}

export function ActionDialog({ job, owner, id, onChange, onClose }: Props): VNode {
  const resource = useFollowedAction(owner, id);
  const action = resource.value;
  useEffect(onChange, [action?.status]);
  return (
    <Dialog title={action ? `Action ${action.number}: ${nameAction(action)}` : 'Action'} onClose={onClose}>
      <div class="item-detail stack">
        <Loaded resource={resource}>{(shown) => <ActionDetail key={id} job={job} action={shown} />}</Loaded>
      </div>
    </Dialog>
  );
}

function ActionDetail({ job, action }: { job: JobView; action: ActionView }): VNode {
  const { kind, status, askedBy, createdAt, finishedAt } = action;
  const { repos, parts, dryRun } = (action.result ?? {}) as Partial<PublishResult> & { repos?: InRepo[] };
  const isOfAllRepos = job.repos !== undefined && action.job === job.job;
  return (
    <>
      <Facts
        of={{
          State: <Badge tone={ACTION_TONES[status]}>{status}</Badge>,
          Asked: (
            <>
              <Time at={createdAt} /> by <Text value={askedBy} />
            </>
          ),
          Took: finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(createdAt)),
        }}
      />
      <Notice tone={status === 'failed' ? 'danger' : 'neutral'}>
        <div class="action-summary" tabIndex={0}>
          <Prose value={describeAction(action)} lenient />
        </div>
      </Notice>
      {finishedAt === undefined && (
        <>
          <ProgressBar job={job} />
          {job.status === 'paused' && <Remarks notes={[`The job is paused. ${job.reason ?? ''}`]} />}
          {job.approvals > 0 && (
            <Notice tone="warning">
              The job waits for a person. <a href={linkTo('inbox')}>Open the inbox</a>
            </Notice>
          )}
          <p class="muted small">It goes on if you close this.</p>
        </>
      )}
      {kind === 'publish' && parts && <PublishedParts parts={parts} isDryRun={dryRun} />}
      {repos && <InRepos repos={repos} />}
      {!isOfAllRepos && (
        <Log
          job={action.job}
          subject={`action${action.number}`}
          isOpen={finishedAt === undefined}
          // An action that has handed over to items runs again later.
          version={status}
          empty="It ran no command and no agent of its own."
        />
      )}
    </>
  );
}

function InRepos({ repos }: { repos: InRepo[] }): VNode {
  const isFailed = ({ status }: InRepo): number => Number(status === 'failed');
  return (
    <>
      <h3>In each repository</h3>
      <PagedList of={repos.toSorted((a, b) => isFailed(b) - isFailed(a))} keyOf={(one) => one.job}>
        {({ repo, job: of, action, status, summary }) => (
          <li>
            <div class="row">
              <strong>
                <Text value={repo} />
              </strong>
              <Badge tone={ACTION_TONES[status]}>{status}</Badge>
              {action && (
                <a class="target" href={linkToAction(action, of)}>
                  Summary and log
                </a>
              )}
            </div>
            <Remarks notes={[summary]} />
          </li>
        )}
      </PagedList>
    </>
  );
}
