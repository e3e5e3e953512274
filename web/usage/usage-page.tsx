import type { VNode } from 'preact';
import type { UsageReportView, UsageSplit } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { describeCost, usageCaveats } from '../../src/text/usage-wording.js';
import { useResource } from '../data/resource.js';
import { setQuery, useQueryValue } from '../shell/query.js';
import { useRoute } from '../shell/route.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { formatTokens } from '../ui/measures.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Breakdown, FIRST_PAGES } from './breakdown.js';
import './usage.css';

const SPLITS: UsageSplit[] = ['day', 'model', 'project', 'job'];
const FILTERS = ['model', 'project', 'job'] as const;
const PERIODS = { '1d': 'Today', '7d': '7 days', '30d': '30 days', '90d': '90 days', all: 'All' };

export function UsagePage(): VNode {
  const [since = '30d'] = useQueryValue('since');
  const { query } = useRoute();
  const only = FILTERS.flatMap((name) => (query.get(name) ? [[name, query.get(name)!] as const] : []));
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  const reports = useResource(
    ({ usage }) =>
      Promise.all(
        SPLITS.map((split) => usage.report({ ...Object.fromEntries(only), by: [split], since, timeZone })),
      ),
    [since, JSON.stringify(only)],
    { refreshOn: ({ type }) => /^(turn|call|item)\./.test(type), pauseMs: 5000 },
  );
  const periods = (
    <div class="filters" role="group" aria-label="Period">
      {Object.entries(PERIODS).map(([value, label]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === since}
          onClick={() => setQuery({ ...FIRST_PAGES, since: value })}
        >
          {label}
        </button>
      ))}
    </div>
  );
  return (
    <Page title="Usage" subtitle={`Days as in ${timeZone}`} actions={periods}>
      {only.map(([name, value]) => (
        <div key={name} class="usage-filter notice" data-tone="accent">
          <span>
            Only the {name} <Text value={value} />
          </span>
          <Button
            variant="quiet"
            icon="close"
            label={`Show every ${name}`}
            onClick={() => setQuery({ ...FIRST_PAGES, [name]: undefined }, { push: true })}
          />
        </div>
      ))}
      <Loaded resource={reports}>{(all) => <Reports reports={all} />}</Loaded>
    </Page>
  );
}

function Reports({ reports }: { reports: UsageReportView[] }): VNode {
  const { total } = reports[0]!;
  if (total.requests === 0)
    return (
      <Empty icon="jobs" title="No requests to models in this period">
        Tokens and cost appear here as models answer.
      </Empty>
    );
  const figures = {
    Cost: describeCost(total),
    Requests: formatCount(total.requests),
    Input: formatTokens(total.inputTokens),
    Output: formatTokens(total.outputTokens),
    'Cache read': formatTokens(total.cacheReadTokens),
    'Cache write': formatTokens(total.cacheWriteTokens),
  };
  return (
    <>
      <section class="card padded stack" aria-label="Total">
        <dl class="figures usage-total">
          {Object.entries(figures).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {usageCaveats(total).map((caveat) => (
          <Notice key={caveat} tone="warning">
            {caveat}
          </Notice>
        ))}
      </section>
      <div class="usage-splits">
        {SPLITS.map((split, at) => (
          <Breakdown key={split} split={split} report={reports[at]!} />
        ))}
      </div>
    </>
  );
}
