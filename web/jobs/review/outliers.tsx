import type { VNode } from 'preact';
import type { Outlier } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { PagedList } from '../../ui/paged-list.js';
import { linkToItem } from './item-filter.js';
import { Path } from '../../ui/path.js';
import { Example } from './pattern-edit.js';

/** Stands in the address where a pattern's shape would. */
export const OUTLIERS = 'outliers';

export function Outliers({ outliers }: { outliers: Outlier[] }): VNode {
  return (
    <section class="outliers" aria-label="Outliers">
      <div class="pattern pattern-head row">
        <h3>
          Outliers <span class="muted">· {countOf(outliers.length, 'item')}, the most unusual first</span>
        </h3>
        <a class="button" href={linkToItem(outliers[0]?.position ?? 0, OUTLIERS)}>
          Step through
        </a>
      </div>
      <PagedList of={outliers} keyOf={({ position }) => String(position)} name="outliers-page">
        {({ position, key, note, example }) => (
          <li>
            <a class="target" href={linkToItem(position, OUTLIERS)} aria-label={key}>
              <Path value={key} />
            </a>
            <span class="muted small">{note}</span>
            {example && <Example example={example} />}
          </li>
        )}
      </PagedList>
    </section>
  );
}
