import type { VNode } from 'preact';
import type { ScriptPhaseView, ScriptView } from '../../src/client/index.js';
import { clip } from '../../src/text/clip.js';
import type { Resource } from '../data/resource.js';
import { setQuery } from '../shell/query.js';
import { Badge } from '../ui/badge.js';
import { describeUsage } from '../ui/measures.js';
import { PagedList } from '../ui/paged-list.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { AgentsBar } from './progress.js';
import { describeProgress, isUnderWay } from './states.js';

interface Props {
  run: ScriptView;
  phases: Resource<ScriptPhaseView[]>;
  /** Only its agents are listed. */
  chosen: string | undefined;
}

export function Phases({ run, phases, chosen }: Props): VNode {
  const choose = (phase: string): void =>
    setQuery({ phase: phase === chosen ? undefined : phase, page: undefined });
  return (
    <section class="card script-phases" aria-label="Phases">
      <div class="panel-head">
        <h2>Phases</h2>
      </div>
      <Loaded resource={phases}>
        {(all) => (
          <PagedList
            of={all}
            name="phases"
            keyOf={({ title }) => title}
            empty="The script has named no phases."
          >
            {({ title, detail, counts, usage }) => (
              <li>
                <button type="button" aria-pressed={title === chosen} onClick={() => choose(title)}>
                  <span class="row spread">
                    <strong>{title ? <Text value={title} lenient /> : 'No phase'}</strong>
                    {isUnderWay(run) && title === run.phase && <Badge tone="accent">now</Badge>}
                  </span>
                  {detail && (
                    <span class="muted small">
                      <Text value={clip(detail, 200)} lenient />
                    </span>
                  )}
                  <AgentsBar counts={counts} />
                  <span class="muted small">
                    {[describeProgress(counts), describeUsage(usage)].filter(Boolean).join(' · ')}
                  </span>
                </button>
              </li>
            )}
          </PagedList>
        )}
      </Loaded>
    </section>
  );
}
