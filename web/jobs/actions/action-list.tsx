import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { JobView } from '../../../src/client/index.js';
import { useResource } from '../../data/resource.js';
import { Badge } from '../../ui/badge.js';
import { Pager, usePaging } from '../../ui/pager.js';
import { Loaded } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { linkToAction } from './asking.js';
import { ACTION_TONES, describeAction, nameAction } from './status.js';

export function ActionList({ job }: { job: JobView }): VNode {
  const paging = usePaging('actions-page');
  const { after } = paging;
  const page = useResource(
    (client) => client.jobs.actionsPage(job.job, { after, limit: 5 }),
    [job.job, after],
  );
  useEffect(page.reload, [job]);
  return (
    <section class="card" aria-label="Actions">
      <div class="panel-head">
        <h2>Actions</h2>
      </div>
      <Loaded resource={page}>
        {({ actions, next }) => (
          <>
            <ul class="rows action-rows plain-list">
              {actions.map((action) => (
                <li key={action.action}>
                  <a class="row-link" href={linkToAction(action.action)}>
                    <span class="row-main">
                      <strong class="ellipsis">
                        {action.number}. {nameAction(action)}
                      </strong>
                      <span class="muted small ellipsis">
                        <Text value={describeAction(action).split('\n', 1).join()} lenient />
                      </span>
                    </span>
                    <span class="row-state">
                      <Badge tone={ACTION_TONES[action.status]}>{action.status}</Badge>
                    </span>
                    <span class="row-time muted small">
                      <Time at={action.createdAt} />
                    </span>
                  </a>
                </li>
              ))}
            </ul>
            <Pager paging={paging} next={next} words={['Newer', 'Older']} />
          </>
        )}
      </Loaded>
    </section>
  );
}
