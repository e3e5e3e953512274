import type { VNode } from 'preact';
import type { UsageReportView, UsageRowView, UsageSplit } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { describeCost, NO_JOB, NO_MODEL } from '../../src/text/usage-wording.js';
import { linkWith } from '../shell/query.js';
import { formatTokens } from '../ui/measures.js';
import { PagedList } from '../ui/paged-list.js';
import { Text } from '../ui/text.js';

/** The change of the address that takes every list back to its first page. */
export const FIRST_PAGES = { days: undefined, models: undefined, projects: undefined, jobs: undefined };

export function Breakdown({ split, report }: { split: UsageSplit; report: UsageReportView }): VNode {
  const { rows, omitted, total } = report;
  // The bars compare cost, unless nothing has cost anything.
  const sizeOf = (row: UsageRowView): number => (total.cost ? (row.cost ?? 0) : row.tokens);
  const largest = Math.max(...rows.map(sizeOf)) || 1;
  return (
    <section class="card" aria-label={`By ${split}`}>
      <div class="panel-head">
        <h2>By {split}</h2>
        {omitted > 0 && (
          <span class="muted small">
            <code>holdfast usage --by {split}</code> lists {formatCount(omitted)} more
          </span>
        )}
      </div>
      <PagedList of={rows} name={`${split}s`} keyOf={(row) => row[split] ?? ''}>
        {(row) => <Row row={row} split={split} share={sizeOf(row) / largest} />}
      </PagedList>
    </section>
  );
}

function Row({ row, split, share }: { row: UsageRowView; split: UsageSplit; share: number }): VNode {
  const label = split === 'job' ? (row.jobName ?? NO_JOB) : (row[split] ?? NO_MODEL);
  const details = [`${formatTokens(row.tokens)} tokens`, countOf(row.requests, 'request'), row.job];
  const content = (
    <>
      <Text value={label} />
      <strong>{describeCost(row)}</strong>
      <span class="muted small">{details.filter(Boolean).join(' · ')}</span>
      <span class="usage-bar">
        <i style={{ width: `${share * 100}%` }} />
      </span>
    </>
  );
  return (
    <li>
      {split === 'day' || row[split] === undefined ? (
        <div class="usage-row">{content}</div>
      ) : (
        <a class="usage-row" href={linkWith({ ...FIRST_PAGES, [split]: row[split] })}>
          {content}
        </a>
      )}
    </li>
  );
}
