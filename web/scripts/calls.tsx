import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ScriptCallFilter, ScriptCallView, ScriptCounts, ScriptView } from '../../src/client/index.js';
import { useResource } from '../data/resource.js';
import { useQueryValue } from '../shell/query.js';
import { linkTo } from '../shell/route.js';
import { Badge } from '../ui/badge.js';
import { Filters } from '../ui/filters.js';
import { describeUsage, formatDuration } from '../ui/measures.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Loaded } from '../ui/states.js';
import { Label } from '../ui/path.js';
import { Text } from '../ui/text.js';
import { CALL_STATUSES, CALL_TONES, type CallStatus } from './states.js';

const LISTED = 10;

interface Props {
  run: ScriptView;
  phase: string | undefined;
  /** Of that phase, or of the whole run. */
  counts: ScriptCounts;
}

export function Calls({ run, phase, counts }: Props): VNode {
  const [status, setStatus] = useQueryValue<CallStatus>('status', { oneOf: CALL_STATUSES, resets: ['page'] });
  const [calls, setCalls] = useQueryValue('calls', { oneOf: ['all'], resets: ['page'] });
  const withOthers = calls === 'all';
  const filter: ScriptCallFilter = { phase, status, kind: withOthers ? undefined : 'agent' };
  return (
    <section class="card script-calls" aria-label="Agents">
      <div class="panel-head">
        <h2>
          Agents{phase !== undefined && ' in '}
          {phase !== undefined && <Text value={phase || 'no phase'} lenient />}
        </h2>
        <Filters
          counts={CALL_STATUSES.map((one) => [one, counts[one]] as const)}
          chosen={status}
          onChoose={setStatus}
        />
        <label class="tick muted small">
          <input
            type="checkbox"
            checked={withOthers}
            onChange={() => setCalls(withOthers ? undefined : 'all')}
          />
          Other calls too
        </label>
      </div>
      <CallList key={`${run.revision} ${status} ${withOthers}`} run={run} filter={filter} />
    </section>
  );
}

function CallList({ run, filter }: { run: ScriptView; filter: ScriptCallFilter }): VNode {
  const paging = usePaging('page');
  const { after } = paging;
  const page = useResource(
    (client) => client.scripts.calls(run.script, { ...filter, after, limit: LISTED }),
    [after],
  );
  useEffect(page.reload, [run]);
  return (
    <Loaded resource={page}>
      {({ calls, next }) => (
        <>
          {calls.length === 0 && (
            <p class="panel-note">{after === undefined ? 'There are none.' : 'No more.'}</p>
          )}
          <ul class="rows plain-list">
            {calls.map((call) => (
              <CallRow key={call.position} call={call} />
            ))}
          </ul>
          <Pager paging={paging} next={next} />
        </>
      )}
    </Loaded>
  );
}

function CallRow({ call }: { call: ScriptCallView }): VNode {
  const { kind, label, status, session, job, failure, excerpt, startedAt, finishedAt } = call;
  const href = job ? linkTo('jobs', job) : session && linkTo('sessions', session);
  const took = startedAt && finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(startedAt));
  const outcome = failure ? `${failure.cause}: ${failure.detail}` : excerpt;
  const content = (
    <>
      <span class="row-main">
        <strong>
          <Label value={kind === 'agent' ? label : `${kind}: ${label}`} />
        </strong>
        {outcome && (
          <span class="muted small ellipsis">
            <Text value={outcome} lenient />
          </span>
        )}
      </span>
      <span class="muted small call-spend">
        {[call.reused && 'reused', describeUsage(call.usage), took].filter(Boolean).join(' · ')}
      </span>
      <span class="row-state">
        <Badge tone={CALL_TONES[status]}>{status}</Badge>
      </span>
    </>
  );
  return (
    <li>
      {href ? (
        <a class="row-link" href={href}>
          {content}
        </a>
      ) : (
        <div class="row-link">{content}</div>
      )}
    </li>
  );
}
