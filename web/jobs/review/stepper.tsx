import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { HoldfastClient, JobView } from '../../../src/client/index.js';
import { formatCount } from '../../../src/text/count.js';
import { api } from '../../data/client.js';
import { useResource } from '../../data/resource.js';
import { setQuery } from '../../shell/query.js';
import { currentRoute } from '../../shell/route.js';
import { Button } from '../../ui/button.js';
import { useShortcuts } from '../../ui/shortcuts.js';
import { Text } from '../../ui/text.js';
import { useItemFilter } from './item-filter.js';

/** The items of a pattern, or the outliers. */
export interface Sequence {
  name: string;
  positions: number[];
}

type Direction = 1 | -1;

const shownPosition = (): number => Number(currentRoute().query.get('item'));

/** Moves along the sequence, or without one along the list as it is filtered, across its pages. */
export function Stepper({
  job,
  position,
  sequence,
}: {
  job: JobView;
  position: number;
  sequence?: Sequence;
}): VNode {
  const { status, search, query } = useItemFilter();
  async function neighbour(
    { jobs }: HoldfastClient,
    from: number,
    direction: Direction,
  ): Promise<number | undefined> {
    if (sequence) return sequence.positions[sequence.positions.indexOf(from) + direction];
    if (direction < 0) return (await jobs.itemBefore(job.job, from, query))?.position;
    return (await jobs.items(job.job, { ...query, after: from, limit: 1 }))[0]?.position;
  }
  const around = useResource(
    (client) => Promise.all([neighbour(client, position, -1), neighbour(client, position, 1)]),
    [job.job, position, status, search, sequence?.name, sequence?.positions.length],
  );
  useEffect(around.reload, [job]);

  // Keys may come faster than answers. Each step starts where the one before it ended, so none is lost.
  const steps = useRef(Promise.resolve());
  const step = (direction: Direction) => (): void => {
    steps.current = steps.current
      .then(async () => {
        const from = shownPosition();
        const to = from > 0 ? await neighbour(api(), from, direction) : undefined;
        if (to !== undefined && shownPosition() === from) setQuery({ item: String(to) });
      })
      .catch(around.reload);
  };
  useShortcuts({ j: step(1), ArrowRight: step(1), k: step(-1), ArrowLeft: step(-1) }, { inDialog: true });

  const [isFirst, isLast] = (around.value ?? []).map((one) => one === undefined);
  const place = sequence
    ? `${sequence.name}: ${formatCount(sequence.positions.indexOf(position) + 1)} of ${formatCount(sequence.positions.length)}`
    : `${status ? `The ${status}` : 'All'} items${search ? ` with “${search}”` : ''}`;
  return (
    <div class="stepper" role="group" aria-label="Step through the items">
      <Button icon="left" shortcut="k" disabled={isFirst} onClick={step(-1)}>
        Previous
      </Button>
      <span class="muted small" role="status">
        <Text value={around.state === 'failed' ? 'The next item could not be looked up.' : place} />
      </span>
      <Button icon="right" shortcut="j" disabled={isLast} onClick={step(1)}>
        Next
      </Button>
    </div>
  );
}
