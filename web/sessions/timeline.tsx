import type { VNode } from 'preact';
import type { CallSummary, SessionDetail } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { usePulse } from '../data/pulse.js';
import { useResource } from '../data/resource.js';
import { formatDuration } from '../ui/measures.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { CallName, CallOutcome } from './call-words.js';
import { isStep } from './status.js';

const PHASES = {
  queued: 'queued and checked',
  waited: 'waited for a person',
  ran: 'ran',
  retried: 'retried after a crash',
};

interface Span {
  phase: keyof typeof PHASES;
  from: number;
  to: number;
}

export function Timeline({ session: { id, status } }: { session: SessionDetail }): VNode {
  const paging = usePaging('calls');
  const { after } = paging;
  const page = useResource((client) => client.sessions.calls(id, { after, limit: 100 }), [id, after], {
    refreshOn: (event) => event.session === id && isStep(event),
  });
  usePulse(page.reload, 2000, status !== 'idle');
  return (
    <Loaded resource={page}>
      {({ calls, next }) =>
        calls.length === 0 ? (
          <Empty icon="sessions" title="No calls yet">
            Each call is shown here with the time that it waited and ran.
          </Empty>
        ) : (
          <>
            <ul class="timeline-key plain-list row muted small">
              {Object.entries(PHASES).map(([phase, words]) => (
                <li key={phase}>
                  <i class={`span ${phase}`} />
                  {words}
                </li>
              ))}
            </ul>
            {[...new Set(calls.map(({ turn }) => turn))].map((turn) => (
              <TurnTimeline
                key={turn}
                turn={turn}
                calls={calls.filter((call) => call.turn === turn).reverse()}
              />
            ))}
            <Pager paging={paging} next={next} words={['Later', 'Earlier']} />
          </>
        )
      }
    </Loaded>
  );
}

/** Each turn has a scale of its own, since a session may lie idle for days between two. */
function TurnTimeline({ turn, calls }: { turn: string; calls: CallSummary[] }): VNode {
  const rows = calls.map((call) => ({ call, spans: spansOf(call) }));
  const all = rows.flatMap(({ spans }) => spans);
  const start = Math.min(...all.map(({ from }) => from));
  const length = Math.max(1, ...all.map(({ to }) => to - start));
  const share = (ms: number): string => `${(100 * ms) / length}%`;
  return (
    <section class="card">
      <div class="panel-head">
        <h2>
          Turn <span class="mono muted">{turn}</span>
        </h2>
        <span class="muted small">
          {countOf(calls.length, 'call')} over {formatDuration(length)} · <Time at={start} />
        </span>
      </div>
      <ol class="timeline plain-list">
        {rows.map(({ call, spans }) => (
          <li key={call.key}>
            <CallName call={call} />
            <div class="track" aria-hidden="true">
              {spans.map(({ phase, from, to }, index) => (
                <i
                  key={index}
                  class={`span ${phase}`}
                  title={
                    phase === 'retried' ? PHASES.retried : `${PHASES[phase]}: ${formatDuration(to - from)}`
                  }
                  style={{ left: share(from - start), width: phase === 'retried' ? '' : share(to - from) }}
                />
              ))}
            </div>
            <CallOutcome call={call} />
            <Remarks call={call} />
          </li>
        ))}
      </ol>
    </section>
  );
}

function Remarks({ call }: { call: CallSummary }): VNode | null {
  const remarks = call.waits.map(({ status, by, openedAt, settledAt }) => {
    const waited = formatDuration(timeOr(settledAt ?? call.finishedAt) - timeOr(openedAt));
    return status === 'pending'
      ? `has waited ${waited} for a person`
      : `waited ${waited}, ${status}${by ? ` by ${by}` : ''}`;
  });
  const retries = call.retriedAt.length;
  if (retries > 0) remarks.push(retries === 1 ? PHASES.retried : `retried after ${retries} crashes`);
  return remarks.length === 0 ? null : (
    <span class="remarks muted small">
      <Text value={remarks.join(' · ')} />
    </span>
  );
}

function spansOf({ createdAt, waits, startedAt, retriedAt, finishedAt }: CallSummary): Span[] {
  const span = (phase: Span['phase'], from: string, to?: string): Span => ({
    phase,
    from: timeOr(from),
    to: Math.max(timeOr(from), timeOr(to ?? finishedAt)),
  });
  return [
    span('queued', createdAt, startedAt),
    ...(startedAt ? [span('ran', startedAt)] : []),
    ...waits.map(({ openedAt, settledAt }) => span('waited', openedAt, settledAt)),
    ...retriedAt.map((at) => span('retried', at, at)),
  ];
}

/** Or now, for what has not happened yet. */
function timeOr(time: string | undefined): number {
  return time === undefined ? Date.now() : Date.parse(time);
}
