import type { VNode } from 'preact';
import type { SessionView } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { useCan } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { useQueryValue } from '../shell/query.js';
import { linkTo } from '../shell/route.js';
import { Button } from '../ui/button.js';
import { formatCost } from '../ui/measures.js';
import { Page } from '../ui/page.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Path } from '../ui/path.js';
import { SearchBox } from '../ui/search-box.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { StartDialog } from './start-dialog.js';
import { changesState, SessionBadge, titleOf } from './status.js';

export function SessionsPage(): VNode {
  const [search, setSearch] = useQueryValue('search', { resets: ['page'] });
  const [dialog, setDialog] = useQueryValue('dialog', { oneOf: ['start'] });
  const mayStart = useCan('operator');
  const paging = usePaging('page');
  const { after } = paging;
  const page = useResource(
    (client) => client.sessions.page({ roots: true, order: 'active', search, after, limit: 50 }),
    [search, after],
    { refreshOn: changesState, pauseMs: 1000 },
  );
  return (
    <Page
      title="Sessions"
      actions={
        mayStart && (
          <Button variant="primary" onClick={() => setDialog('start')}>
            New session
          </Button>
        )
      }
    >
      <SearchBox label="Search titles and transcripts" value={search} onSearch={setSearch} />
      <Loaded resource={page}>
        {({ sessions, next }) =>
          sessions.length === 0 && after === undefined ? (
            <Nothing search={search} />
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
      {mayStart && dialog && <StartDialog onClose={() => setDialog(undefined)} />}
    </Page>
  );
}

function Nothing({ search }: { search?: string }): VNode {
  return search === undefined ? (
    <Empty icon="sessions" title="No sessions yet">
      Start one with <code>holdfast chat</code> or <code>holdfast run PROMPT</code>. The sessions of a job's
      items are found from the job.
    </Empty>
  ) : (
    <Empty icon="sessions" title="No session matches">
      Nothing was found for “<Text value={search} />
      ”.
    </Empty>
  );
}

function SessionRow({ session }: { session: SessionView }): VNode {
  const { id, model, cwd, agents, cost, costIsPartial, match } = session;
  const spent = cost !== undefined && `cost ${costIsPartial ? 'over ' : ''}${formatCost(cost)}`;
  const particulars = [spent, agents > 0 && countOf(agents, 'agent'), model].filter(Boolean);
  return (
    <li>
      <a class="row-link session-row" href={linkTo('sessions', id)}>
        <span class="row-main">
          <strong class="ellipsis">
            <Text value={titleOf(session)} lenient />
          </strong>
          {match && (
            <span class="session-match small">
              <Text value={match.before} lenient />
              <mark>
                <Text value={match.text} lenient />
              </mark>
              <Text value={match.after} lenient />
            </span>
          )}
          <span class="muted small">{cwd && <Path value={cwd} plain />}</span>
        </span>
        <span class="session-spend muted small ellipsis">
          <Text value={particulars.join(' · ')} />
        </span>
        <span class="row-state">
          <SessionBadge session={session} />
        </span>
        <span class="row-time muted small">
          <Time at={session.lastActiveAt} />
        </span>
      </a>
    </li>
  );
}
