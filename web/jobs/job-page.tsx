import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { usePulse } from '../data/pulse.js';
import { useResource } from '../data/resource.js';
import { setQuery } from '../shell/query.js';
import { linkTo, useRoute } from '../shell/route.js';
import { Badge } from '../ui/badge.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { ActionDialog } from './actions/action-dialog.js';
import { ActionList } from './actions/action-list.js';
import { UnderWay } from './actions/under-way.js';
import { Attention } from './attention.js';
import { Charts } from './charts.js';
import { Controls } from './controls/controls.js';
import { EditedWhilePaused } from './controls/drift.js';
import { LogDialog } from './log/log-dialog.js';
import { OwnCommands } from './own-commands.js';
import { PullRequests } from './parts/pull-requests.js';
import { Repos } from './repos.js';
import { Review } from './review/review.js';
import { concerns, isUnderWay, JOB_TONES } from './states.js';
import { Steps } from './steps.js';
import { Summary } from './summary.js';
import './jobs.css';

const BACK = { href: linkTo('jobs'), label: 'Jobs' };

export function JobPage({ id }: { id: string }): VNode {
  const resource = useResource((client) => client.jobs.get(id), [id], {
    refreshOn: concerns(id),
    pauseMs: 700,
  });
  usePulse(resource.reload, 3000, isUnderWay(resource.value));
  const { query } = useRoute();
  const action = query.get('action');
  const close = (): void => setQuery({ item: undefined, action: undefined, log: undefined, of: undefined });
  const job = resource.value;
  const log = job?.logs?.find((one) => one === query.get('log'));
  return (
    <Page
      title={job?.name ?? 'Job'}
      back={BACK}
      badge={job && <Badge tone={JOB_TONES[job.status]}>{job.status}</Badge>}
      subtitle={job && <Origin job={job} />}
      actions={job && <Controls job={job} onChange={resource.reload} />}
    >
      <Loaded resource={resource}>
        {(shown) => (
          <>
            <Attention job={shown} />
            {shown.status === 'paused' && <EditedWhilePaused job={shown} />}
            <UnderWay job={shown} onChange={resource.reload} />
            <Summary job={shown} />
            {shown.steps && <Steps steps={shown.steps} />}
            <OwnCommands job={shown} />
            {shown.actions && <PullRequests job={shown} />}
            {shown.repos && <Repos job={shown} counts={shown.repos} />}
            <Charts job={shown} />
            <Review job={shown} />
            {shown.actions && <ActionList job={shown} />}
            {action && (
              <ActionDialog
                job={shown}
                owner={query.get('of') ?? id}
                id={action}
                onChange={resource.reload}
                onClose={close}
              />
            )}
            {log && <LogDialog job={shown} owner={query.get('of') ?? id} subject={log} onClose={close} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Origin({ job }: { job: JobView }): VNode {
  return (
    <>
      <span class="mono">{job.job}</span> ·{' '}
      <span class="mono">
        <Text value={job.trial ? `Trial in ${job.repo}` : (job.branch ?? job.repo)} />
      </span>{' '}
      · started <Time at={job.createdAt} />
    </>
  );
}
