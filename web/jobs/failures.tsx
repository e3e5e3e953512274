import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { JobView } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { linkWith } from '../shell/query.js';
import { Badge } from '../ui/badge.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

export function Failures({ job: { job, counts } }: { job: JobView }): VNode {
  const failures = useResource((client) => client.jobs.failures(job), [job], { pauseMs: 3000 });
  useEffect(failures.reload, [counts.failed]);
  return (
    <section class="failures" aria-label="Failures by cause">
      <div class="panel-head">
        <h3>Failures by cause</h3>
      </div>
      <Loaded resource={failures}>
        {({ groups, omitted }) => (
          <ul class="plain-list">
            {groups.map(({ cause, step, description, message, count, examples }) => (
              <li key={`${cause} ${step} ${message}`}>
                <div class="row">
                  <strong>
                    {step !== undefined && (
                      <>
                        Step <Text value={step} />:{' '}
                      </>
                    )}
                    {description}
                  </strong>
                  <Badge tone="danger">{countOf(count, 'item')}</Badge>
                </div>
                {message && (
                  <p class="mono">
                    <Text value={message} lenient />
                  </p>
                )}
                <div class="row small">
                  {examples.map(({ position, key }) => (
                    <a key={position} class="target mono" href={linkWith({ item: String(position) })}>
                      <Text value={key} />
                    </a>
                  ))}
                  {count > examples.length && (
                    <span class="muted">and {formatCount(count - examples.length)} more</span>
                  )}
                </div>
              </li>
            ))}
            {omitted > 0 && (
              <li class="muted">
                <span>
                  Not grouped here: {countOf(omitted, 'item')}. <code>holdfast job report</code> groups them
                  all.
                </span>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </section>
  );
}
