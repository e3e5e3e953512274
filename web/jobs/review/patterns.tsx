import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { JobPatterns, JobView, Pattern } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { useCan } from '../../data/identity.js';
import type { Resource } from '../../data/resource.js';
import { setQuery } from '../../shell/query.js';
import { Button } from '../../ui/button.js';
import { Pager, type Paging } from '../../ui/pager.js';
import { Loaded } from '../../ui/states.js';
import { takesActions } from '../actions/asking.js';
import { linkToItem } from './item-filter.js';
import { Outliers } from './outliers.js';
import { PatternActionDialog, type PatternAction } from './pattern-action.js';
import { Edit } from './pattern-edit.js';

interface Props {
  job: JobView;
  isGrouped: boolean;
  resource: Resource<JobPatterns | undefined>;
  paging: Paging;
}

export function Patterns({ job, isGrouped, resource, paging }: Props): VNode {
  const [asked, setAsked] = useState<PatternAction>();
  const mayAct = useCan('operator') && takesActions(job);
  const found = resource.value;
  return (
    <section class="card patterns" aria-label="Patterns">
      <div class="panel-head">
        <div>
          <h2>Patterns</h2>
          <p class="muted small">
            {found
              ? `${countOf(found.items, 'change')}: ${countOf(found.patterns.length, 'pattern')} and ${countOf(found.outliers.length, 'outlier')}.`
              : 'Review like changes together, and look closely at the rest.'}
            {found && job.status === 'running' && ' Items that have landed since are not among them.'}
          </p>
        </div>
        <div class="row">
          {isGrouped && job.status === 'running' && <Button onClick={resource.reload}>Group again</Button>}
          <Button onClick={() => setQuery({ patterns: isGrouped ? undefined : 'open' })}>
            {isGrouped ? 'Hide' : 'Group like changes'}
          </Button>
        </div>
      </div>
      {isGrouped && (
        <Loaded resource={resource}>
          {(value) =>
            value && (
              <>
                {value.patterns.map((pattern, at) => (
                  <PatternRow
                    key={pattern.shape}
                    pattern={pattern}
                    name={`Pattern ${at + 1}`}
                    onAsk={mayAct ? setAsked : undefined}
                  />
                ))}
                {value.outliers.length > 0 && <Outliers outliers={value.outliers} />}
                <Pager paging={paging} next={value.next} words={['Earlier items', 'Later items']} />
              </>
            )
          }
        </Loaded>
      )}
      {asked && <PatternActionDialog job={job.job} asked={asked} onClose={() => setAsked(undefined)} />}
    </section>
  );
}

function PatternRow({
  pattern,
  name,
  onAsk,
}: {
  pattern: Pattern;
  name: string;
  onAsk?: (asked: PatternAction) => void;
}): VNode {
  const { shape, items, edits, mixed } = pattern;
  const ask = (kind: PatternAction['kind']) => () =>
    onAsk?.({ kind, name, keys: items.map(({ key }) => key) });
  return (
    <section class="pattern stack" aria-label={name}>
      <div class="pattern-head row">
        <h3>
          {name}{' '}
          <span class="muted">
            · {countOf(items.length, 'item')}
            {mixed && ', each with some of these edits'}
          </span>
        </h3>
        <div class="row">
          <a class="button" href={linkToItem(items[0]?.position ?? 0, shape)}>
            Step through
          </a>
          {onAsk && (
            <>
              <Button onClick={ask('Redo')}>Redo all</Button>
              <Button variant="danger" onClick={ask('Revert')}>
                Revert all
              </Button>
            </>
          )}
        </div>
      </div>
      {edits.map((edit) => (
        <Edit edit={edit} total={items.length} shape={shape} />
      ))}
    </section>
  );
}
