import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ApprovalView } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { decidersOf, nameOutcome } from '../../../src/text/decision-wording.js';
import { useSeesOnlyInbox } from '../../data/identity.js';
import { useResource, type Resource } from '../../data/resource.js';
import { linkTo, navigate } from '../../shell/route.js';
import { Notice } from '../../ui/badge.js';
import { Facts } from '../../ui/facts.js';
import { Page } from '../../ui/page.js';
import { Loaded, Loading } from '../../ui/states.js';
import { Prose, Text } from '../../ui/text.js';
import { changesInbox } from '../groups.js';
import { RequestBody } from '../request-body.js';
import { titleOf } from '../wording.js';
import { EndingBadge, movesCall } from './ending.js';
import './history.css';

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

/** Where a request's link leads. One that still waits is passed on to the inbox. */
export function DecisionPage({ id }: { id: string }): VNode {
  const loaded: Resource<ApprovalView> = useResource((client) => client.approvals.get(id), [], {
    refreshOn: (event) =>
      changesInbox(event) || (loaded.value !== undefined && movesCall(loaded.value, event)),
    pauseMs: 1000,
  });
  const request = loaded.value;
  const waitsIn = request?.status === 'pending' ? request.group : undefined;
  useEffect(() => {
    if (waitsIn) navigate(linkTo('inbox', waitsIn, { request: id }), { replace: true });
  }, [waitsIn]);
  return (
    <Page
      title={request ? titleOf(request) : 'Request'}
      badge={request && <EndingBadge request={request} />}
      subtitle={<Text value={id} />}
      back={{ href: linkTo('decisions'), label: 'Decisions' }}
    >
      <Loaded resource={loaded}>{(value) => (waitsIn ? <Loading /> : <Ended request={value} />)}</Loaded>
    </Page>
  );
}

function Ended({ request }: { request: ApprovalView }): VNode {
  return (
    <>
      <StillWaiting group={request.group} />
      <div class="decided">
        <section class="card padded" aria-label="Decision">
          <Verdict request={request} />
        </section>
        <article class="request card stack padded" aria-label="Request">
          <RequestBody request={request} />
        </article>
      </div>
    </>
  );
}

/** A group is announced once, so its later requests may have no link but this one. */
function StillWaiting({ group }: { group: string }): VNode | null {
  const { value } = useResource((client) => client.approvals.group(group), [], { refreshOn: changesInbox });
  if (!value?.count) return null;
  return (
    <Notice tone="accent">
      Still waiting: {countOf(value.count, 'request')} like this.{' '}
      <a href={linkTo('inbox', group)}>Open the inbox</a>
    </Notice>
  );
}

function Verdict({ request }: { request: ApprovalView }): VNode {
  const { kind, status, decision, createdAt, session, lineage, replaces, replacedBy } = request;
  const asker = <Text value={lineage.join(' › ')} />;
  const seesSession = !useSeesOnlyInbox();
  const link = (section: string, id: string, text: VNode | string = id): VNode => (
    <a class="target" href={linkTo(section, id)}>
      {text}
    </a>
  );
  return (
    <Facts
      of={{
        By: <Text value={decidersOf(request).join(', ')} />,
        Decided: decision && exact.format(new Date(decision.at)),
        [status === 'granted' ? 'Rule' : 'Reason']: decision?.reason && <Prose value={decision.reason} />,
        'Then in mode': kind === 'plan' && decision?.answers?.mode,
        'The call': nameOutcome(request),
        'Asked again in': replacedBy && link('decisions', replacedBy),
        Follows: replaces && link('decisions', replaces),
        Asked: exact.format(new Date(createdAt)),
        'Asked by': seesSession ? link('sessions', session, asker) : asker,
        More: (
          <a class="target" href={linkTo('decisions', undefined, { session })}>
            This session's decisions
          </a>
        ),
      }}
    />
  );
}
