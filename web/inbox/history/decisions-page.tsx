import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ApprovalView, HistoryPage } from '../../../src/client/index.js';
import { decidersOf, nameOutcome } from '../../../src/text/decision-wording.js';
import { useResource } from '../../data/resource.js';
import { linkTo } from '../../shell/route.js';
import { Page } from '../../ui/page.js';
import { Pager, usePaging } from '../../ui/pager.js';
import { Empty, Loaded } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Brief } from '../brief.js';
import { titleOf } from '../wording.js';
import { EndingBadge, movesCall } from './ending.js';
import { HistoryFilters, useHistoryFilters } from './history-filters.js';
import './history.css';

export function DecisionsPage(): VNode {
  const filters = useHistoryFilters();
  const paging = usePaging('page');
  const query = { ...filters, after: paging.after, limit: 50 };
  // It outlasts a load, so that the filters keep their choices meanwhile.
  const latest = useRef<HistoryPage | undefined>(undefined);
  const page = useResource((client) => client.approvals.history(query), [JSON.stringify(query)], {
    refreshOn: (event) =>
      event.type === 'approval.settled' ||
      Boolean(latest.current?.approvals.some((it) => movesCall(it, event))),
    pauseMs: 1000,
  });
  latest.current = page.value ?? latest.current;
  return (
    <Page title="Decisions">
      <HistoryFilters choices={latest.current?.choices} />
      <Loaded resource={page}>
        {({ approvals, next }) =>
          approvals.length === 0 && paging.after === undefined ? (
            <Nothing isFiltered={Object.values(filters).some(Boolean)} />
          ) : (
            <div class="card">
              <ul class="rows plain-list" aria-label="Decisions">
                {approvals.map((request) => (
                  <Row key={request.id} request={request} />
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

function Nothing({ isFiltered }: { isFiltered: boolean }): VNode {
  return isFiltered ? (
    <Empty icon="inbox" title="No decision matches">
      <a class="target" href={linkTo('decisions')}>
        Clear the filters
      </a>
    </Empty>
  ) : (
    <Empty icon="inbox" title="No decisions yet">
      A request is listed here once it has left the inbox.
    </Empty>
  );
}

function Row({ request }: { request: ApprovalView }): VNode {
  const { id, kind, lineage, decision } = request;
  const outcome = kind === 'permission' && nameOutcome(request);
  const answers = kind === 'question' ? Object.values(decision?.answers ?? {}) : [];
  const said = [...answers, decision?.reason].filter(Boolean).join(' · ');
  return (
    <li>
      <a class="row-link decision" href={linkTo('decisions', id)}>
        <span class="row-main">
          <Brief request={request} />
          {said && (
            <span class="ellipsis small">
              <Text value={request.status === 'granted' ? `By the rule ${said}` : `“${said}”`} lenient />
            </span>
          )}
          <span class="ellipsis muted small">
            <Text value={[titleOf(request), outcome, lineage.join(' › ')].filter(Boolean).join(' · ')} />
          </span>
        </span>
        <span class="decision-ending">
          <EndingBadge request={request} />
        </span>
        <span class="decision-people ellipsis small">
          <Text value={decidersOf(request).join(', ')} />
        </span>
        <span class="row-time muted small">{decision && <Time at={decision.at} />}</span>
      </a>
    </li>
  );
}
