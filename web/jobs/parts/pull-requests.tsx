import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { JobView, PartView, PullRequestsView } from '../../../src/client/index.js';
import { formatCount } from '../../../src/text/count.js';
import { useAction } from '../../data/action.js';
import { useCan } from '../../data/identity.js';
import { usePulse } from '../../data/pulse.js';
import { useResource } from '../../data/resource.js';
import { useQueryValue } from '../../shell/query.js';
import { Button } from '../../ui/button.js';
import { Filters } from '../../ui/filters.js';
import { PagedList } from '../../ui/paged-list.js';
import { Loaded } from '../../ui/states.js';
import { Time } from '../../ui/time.js';
import { MendDialog } from '../actions/mend-dialog.js';
import { BurnDown } from './burn-down.js';
import { PartRow } from './part-row.js';
import { matches, PART_FILTERS, urgencyOf } from './standing.js';

const CHECK_WAIT_MS = 10_000;

/** Nothing, until the job has a part. */
export function PullRequests({ job }: { job: JobView }): VNode | null {
  const resource = useResource(
    ({ jobs }) => Promise.all([jobs.parts(job.job), jobs.pullRequests(job.job)]),
    [job.job],
    { refreshOn: ({ type }) => type === 'part.changed', pauseMs: 1000 + 5 * (job.repos?.total ?? 0) },
  );
  useEffect(resource.reload, [job]);
  // An answer that changes nothing makes no event, but the figures are newer.
  usePulse(resource.reload, 30_000, resource.value?.[1].nextCheckAt !== undefined);
  if (resource.state === 'loading' || resource.value?.[0].length === 0) return null;
  return (
    <Loaded resource={resource}>
      {([parts, whole]) => (
        <>
          <Parts job={job} parts={parts} whole={whole} onChange={resource.reload} />
          {whole.burnDown.length > 1 && <BurnDown {...whole} />}
        </>
      )}
    </Loaded>
  );
}

interface Props {
  job: JobView;
  parts: PartView[];
  whole: PullRequestsView;
  onChange: () => void;
}

function Parts({ job, parts, whole: { counts, checkedAt }, onChange }: Props): VNode {
  const [filter, setFilter] = useQueryValue('parts', { oneOf: PART_FILTERS, resets: ['parts-page'] });
  const [mending, setMending] = useState<{ part?: string }>();
  const { busy, run } = useAction();
  const isOperator = useCan('operator');
  const { value: repos } = useResource(async ({ jobs }) => (job.repos ? jobs.repos(job.job) : []), [job.job]);
  const check = (): void =>
    run(({ jobs }) => jobs.pullRequests(job.job, { wait: CHECK_WAIT_MS }).finally(onChange));
  return (
    <section class="card" aria-label="Pull requests">
      <div class="panel-head">
        <div>
          <h2>Pull requests</h2>
          <span class="muted small">
            {formatCount(counts.merged)} of {formatCount(counts.open + counts.merged + counts.closed)} merged
            {checkedAt && (
              <>
                , as of <Time at={checkedAt} />
              </>
            )}
          </span>
        </div>
        <Filters
          counts={PART_FILTERS.map((one) => [one, parts.filter((part) => matches(part, one)).length])}
          chosen={filter}
          onChoose={setFilter}
        />
        {isOperator && (
          <div class="row">
            <Button disabled={busy} onClick={check}>
              Check now
            </Button>
            {parts.some(({ state }) => state === 'open') && (
              <Button onClick={() => setMending({})}>Mend all</Button>
            )}
          </div>
        )}
      </div>
      <PagedList
        name="parts-page"
        of={parts
          .filter((part) => !filter || matches(part, filter))
          .sort((a, b) => urgencyOf(b) - urgencyOf(a))}
        keyOf={(part) => `${part.job} ${part.position}`}
        empty="No part matches."
      >
        {(part) => (
          <PartRow
            part={part}
            repo={repos?.find((repo) => repo.job === part.job)?.name}
            // Only the address tells apart parts of one name in several repositories.
            onMend={isOperator ? () => setMending({ part: job.repos ? part.url : part.name }) : undefined}
          />
        )}
      </PagedList>
      {mending && <MendDialog job={job.job} part={mending.part} onClose={() => setMending(undefined)} />}
    </section>
  );
}
