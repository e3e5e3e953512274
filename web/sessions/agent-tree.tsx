import type { VNode } from 'preact';
import type { SessionDetail, SessionView } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { setQuery } from '../shell/query.js';
import { linkTo, useRoute } from '../shell/route.js';
import { Button } from '../ui/button.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Label } from '../ui/path.js';
import { Text } from '../ui/text.js';
import { changesState, SessionBadge, titleOf } from './status.js';

/** The sessions above this one, and those below it. A level is loaded when it is opened, a page at a time. */
export function AgentTree({ session }: { session: SessionDetail }): VNode {
  if (session.agents === 0 && session.ancestors.length === 0)
    return (
      <Empty icon="sessions" title="No agents">
        Sub-agents that this session starts are shown here.
      </Empty>
    );
  const tree = session.ancestors.reduceRight(
    (below, { id, label }) => (
      <li>
        <div class="agent">
          <a class="ellipsis" href={linkTo('sessions', id, { view: 'agents' })}>
            <Text value={label} />
          </a>
        </div>
        <ul class="plain-list">{below}</ul>
      </li>
    ),
    <Agent session={session} isCurrent />,
  );
  return (
    <div class="card padded">
      <ul class="agents plain-list" aria-label="Agent tree">
        {tree}
      </ul>
    </div>
  );
}

function Agent({ session, isCurrent = false }: { session: SessionView; isCurrent?: boolean }): VNode {
  const { id, agents } = session;
  // The address names the levels that differ from the default, so that they are open again on the way back.
  const toggled = useRoute().query.getAll('toggled');
  const isOpen = isCurrent !== toggled.includes(id);
  const toggle = (): void =>
    setQuery({ toggled: toggled.includes(id) ? toggled.filter((one) => one !== id) : [...toggled, id] });
  const name = <Label value={titleOf(session)} />;
  return (
    <li>
      <div class="agent">
        {isCurrent ? (
          <strong class="ellipsis">{name}</strong>
        ) : (
          <a class="ellipsis" href={linkTo('sessions', id)}>
            {name}
          </a>
        )}
        {agents > 0 && (
          <Button variant="quiet" onClick={toggle}>
            {isOpen ? 'Hide' : 'Show'} {countOf(agents, 'agent')}
          </Button>
        )}
        <SessionBadge session={session} />
      </div>
      {isOpen && agents > 0 && <Level parent={id} />}
    </li>
  );
}

function Level({ parent }: { parent: string }): VNode {
  const paging = usePaging(`below-${parent}`);
  const { after } = paging;
  const page = useResource(
    (client) => client.sessions.page({ parent, order: 'oldest', after, limit: 50 }),
    [parent, after],
    {
      refreshOn: changesState,
      pauseMs: 1500,
    },
  );
  return (
    <Loaded resource={page}>
      {({ sessions, next }) => (
        <>
          <ul class="plain-list">
            {sessions.map((session) => (
              <Agent key={session.id} session={session} />
            ))}
          </ul>
          <Pager paging={paging} next={next} />
        </>
      )}
    </Loaded>
  );
}
