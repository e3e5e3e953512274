import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ScriptView } from '../../src/client/index.js';
import { clip } from '../../src/text/clip.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { usePulse } from '../data/pulse.js';
import { useResource } from '../data/resource.js';
import { linkTo, useRoute } from '../shell/route.js';
import { Badge, Notice } from '../ui/badge.js';
import { formatDuration } from '../ui/measures.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Calls } from './calls.js';
import { Controls } from './controls.js';
import { Log } from './log.js';
import { Phases } from './phases.js';
import { AgentsBar } from './progress.js';
import { describeSpend, isUnderWay, mayConcernRuns, toneOf } from './states.js';
import { Result, Source } from './texts.js';
import './scripts.css';

const BACK = { href: linkTo('scripts'), label: 'Scripts' };

export function ScriptPage({ id }: { id: string }): VNode {
  const resource = useResource((client) => client.scripts.get(id), [id], {
    refreshOn: (event) => mayConcernRuns(event) && (event.type !== 'script.changed' || event.script === id),
    pauseMs: 700,
  });
  const run = resource.value;
  usePulse(resource.reload, run?.status === 'running' ? 1000 : 3000, isUnderWay(run));
  return (
    <Page
      title={run?.name ?? 'Script'}
      back={BACK}
      badge={run && <Badge tone={toneOf(run)}>{run.status}</Badge>}
      subtitle={run && <Origin run={run} />}
      actions={run && <Controls run={run} onChange={resource.reload} />}
    >
      <Loaded resource={resource}>{(shown) => <Run run={shown} />}</Loaded>
    </Page>
  );
}

/** Each part holds one page of rows at most, and looks again whenever the run has been loaded. */
function Run({ run }: { run: ScriptView }): VNode {
  const phases = useResource((client) => client.scripts.phases(run.script), [run.script]);
  useEffect(phases.reload, [run]);
  const phase = useRoute().query.get('phase') ?? undefined;
  const counts = phases.value?.find(({ title }) => title === phase)?.counts ?? run.counts;
  return (
    <>
      <Attention run={run} />
      <Summary run={run} />
      <Result run={run} />
      <div class="script-work">
        <Phases run={run} phases={phases} chosen={phase} />
        <Calls key={phase} run={run} phase={phase} counts={counts} />
      </div>
      <Log run={run} />
      <Source run={run} />
    </>
  );
}

function Origin({ run }: { run: ScriptView }): VNode {
  return (
    <div class="script-origin">
      <Text value={clip(run.description, 500)} lenient />
      <br />
      <span class="mono">{run.script}</span> · started <Time at={run.createdAt} />
      {run.caller !== undefined && (
        <>
          {' by '}
          <a class="underlined" href={linkTo('sessions', run.caller)}>
            a session
          </a>
        </>
      )}
      {run.revision > 1 && ` · revision ${run.revision}, with ${countOf(run.reused, 'call')} reused`}
    </div>
  );
}

function Attention({ run }: { run: ScriptView }): VNode {
  const { status, reason, approvals, notices } = run;
  return (
    <>
      {reason && (
        <Notice tone={toneOf(run)}>
          {status === 'paused' && <strong>Paused. </strong>}
          <span class="job-reason">
            <Text value={reason} lenient />
          </span>
        </Notice>
      )}
      {approvals > 0 && (
        <Notice tone="warning">
          {countOf(approvals, 'request')} {approvals === 1 ? 'waits' : 'wait'} for a person.{' '}
          <a href={linkTo('inbox')}>Open the inbox</a>
        </Notice>
      )}
      {notices.map((notice) => (
        <Notice key={notice}>
          <Text value={notice} lenient />
        </Notice>
      ))}
    </>
  );
}

function Summary({ run }: { run: ScriptView }): VNode {
  const { total, succeeded, failed, running } = run.counts;
  const elapsed = (run.finishedAt ? Date.parse(run.finishedAt) : Date.now()) - Date.parse(run.createdAt);
  const figures = {
    Succeeded: `${formatCount(succeeded)} of ${formatCount(total)}`,
    Failed: <span class={failed > 0 ? 'trouble' : undefined}>{formatCount(failed)}</span>,
    Running: (
      <>
        {formatCount(running)} <small class="muted">of at most {formatCount(run.concurrency)}</small>
      </>
    ),
    Spent: describeSpend(run) ?? 'No tokens',
    [run.finishedAt ? 'Took' : 'Elapsed']: formatDuration(Math.max(1000, Math.round(elapsed / 1000) * 1000)),
  };
  return (
    <section class="card padded stack" aria-label="Progress">
      <dl class="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <AgentsBar counts={run.counts} />
      {run.failures.map(({ cause, count, example }) => (
        <p key={cause} class="small script-failure">
          <strong>
            {countOf(count, 'agent')} failed ({cause})
          </strong>
          , such as: <Text value={clip(example, 300)} lenient />
        </p>
      ))}
    </section>
  );
}
