import type { VNode } from 'preact';
import type { ScriptSummary } from '../../src/client/index.js';
import { usePulse } from '../data/pulse.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { Badge } from '../ui/badge.js';
import { Page } from '../ui/page.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { AgentsBar } from './progress.js';
import { describeProgress, describeSpend, isUnderWay, mayConcernRuns, toneOf } from './states.js';
import './scripts.css';

export function ScriptsPage(): VNode {
  const paging = usePaging('page');
  const { after } = paging;
  const page = useResource((client) => client.scripts.page({ after, limit: 25 }), [after], {
    refreshOn: mayConcernRuns,
    pauseMs: 1000,
  });
  usePulse(page.reload, 2000, page.value?.scripts.some(isUnderWay) ?? false);
  return (
    <Page title="Scripts">
      <Loaded resource={page}>
        {({ scripts, next }) =>
          scripts.length === 0 && after === undefined ? (
            <Empty icon="jobs" title="No scripts have run yet">
              A script directs many agents. Start one with <code>holdfast script run FILE</code>.
            </Empty>
          ) : (
            <div class="card">
              <ul class="rows plain-list">
                {scripts.map((run) => (
                  <RunRow key={run.script} run={run} />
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

function RunRow({ run }: { run: ScriptSummary }): VNode {
  return (
    <li>
      <a class="row-link" href={linkTo('scripts', run.script)}>
        <span class="row-main">
          <strong class="ellipsis">
            <Text value={run.name} />
          </strong>
          <span class="muted small ellipsis">
            <Text value={[describeSpend(run), run.description].filter(Boolean).join(' · ')} lenient />
          </span>
        </span>
        <div class="job-row-progress">
          <AgentsBar counts={run.counts} />
          <span class="muted small">{describeProgress(run.counts)}</span>
        </div>
        <span class="row-state">
          <Badge tone={toneOf(run)}>{run.status}</Badge>
        </span>
        <span class="row-time muted small">
          <Time at={run.createdAt} />
        </span>
      </a>
    </li>
  );
}
