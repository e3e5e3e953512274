import type { VNode } from 'preact';
import { formatCount } from '../../src/text/count.js';

interface Props<Name> {
  counts: (readonly [Name, number])[];
  chosen: Name | undefined;
  onChoose: (name: Name | undefined) => void;
}

/** Those that nothing matches are left out. */
export function Filters<Name extends string>({ counts, chosen, onChoose }: Props<Name>): VNode {
  return (
    <div class="filters" role="group" aria-label="List only">
      <button type="button" aria-pressed={chosen === undefined} onClick={() => onChoose(undefined)}>
        all
      </button>
      {counts
        .filter(([name, count]) => count > 0 || name === chosen)
        .map(([name, count]) => (
          <button key={name} type="button" aria-pressed={name === chosen} onClick={() => onChoose(name)}>
            {name} <b>{formatCount(count)}</b>
          </button>
        ))}
    </div>
  );
}
