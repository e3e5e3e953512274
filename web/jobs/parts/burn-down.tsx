import type { VNode } from 'preact';
import type { PullRequestsView } from '../../../src/client/index.js';
import { countOf, formatCount } from '../../../src/text/count.js';
import { Chart } from '../chart.js';

function formatWhole(value: number): string {
  return value % 1 === 0 ? formatCount(value) : '';
}

function describeItems({ open, merged, closed }: PullRequestsView['items']): string {
  return `${countOf(open, 'item')} open, ${formatCount(merged)} merged${closed > 0 ? `, ${formatCount(closed)} closed` : ''}`;
}

export function BurnDown({ burnDown, items }: PullRequestsView): VNode {
  return (
    <Chart
      title="Burn-down"
      summary={describeItems(items)}
      kind="area"
      data={[burnDown.map(({ at }) => Date.parse(at) / 1000), burnDown.map((point) => point.items.open)]}
      tones={['accent']}
      format={formatWhole}
      describe={(index) => describeItems(burnDown[index]?.items ?? items)}
    />
  );
}
