import type { VNode } from 'preact';
import type { SessionView } from '../../src/client/index.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { plural } from '../ui/format.js';
import { Page } from '../ui/page.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { changesState, SessionBadge } from './status.js';

export function SessionsPage(): VNode {
  const paging = usePaging();
  const { after } = paging;
  const page = useResource(
    (client) => client.sessions.page({ roots: true, order: 'newest', after, limit: 50 }),
    [after],
    {
      refreshOn: changesState,
      pauseMs: 1000,
    },
  );
  return (
    <Page title="Sessions">
      <Loaded resource={page}>
        {({ sessions, next }) =>
          sessions.length === 0 && after === undefined ? (
            <Empty icon="sessions" title="No sessions yet">
              Start one with <code>holdfast run PROMPT</code> or <code>holdfast exec FILE</code>. The sessions
              of a job's items are found from the job.
            </Empty>
          ) : (
            <div class="card">
              <ul class="rows plain-list">
                {sessions.map((session) => (
                  <SessionRow key={session.id} session={session} />
                ))}
              </ul>
              <Pager paging={paging} next={next} words={['Newer', 'Older']} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function SessionRow({ session }: { session: SessionView }): VNode {
  const { id, model, cwd, agents } = session;
  return (
    <li>
      <a class="row-link" href={linkTo('sessions', id)}>
        <span class="row-main">
          <strong class="ellipsis">
            <Text value={session.label ?? id} />
          </strong>
          <span class="muted small ellipsis">
            <Text value={[model, agents > 0 && plural(agents, 'agent'), cwd].filter(Boolean).join(' · ')} />
          </span>
        </span>
        <span class="row-state">
          <SessionBadge session={session} />
        </span>
        <span class="row-time muted small">
          <Time at={session.createdAt} />
        </span>
      </a>
    </li>
  );
}
