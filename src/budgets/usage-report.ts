import type { z } from 'zod';
import type {
  usageQuery,
  UsageReportView,
  UsageRowView,
  UsageSplit,
  UsageSumView,
} from '../contract/usage.js';
import { InputError } from '../errors/input-error.js';
import { NANOS } from '../models/prices.js';
import { fromJson } from '../store/json.js';
import { spendingSpan, sumSpending, type SpendingSum } from '../store/spending.js';
import type { Db } from '../store/store.js';
import type { Totals } from '../store/tables/models.js';
import { amountSpent } from './budget.js';
import { Calendar, dateOfDay, dayOfDate } from './days.js';

export async function reportUsage(
  db: Db,
  { by, since, until, timeZone, ...rest }: z.output<typeof usageQuery>,
  now: number = Date.now(),
): Promise<UsageReportView> {
  const calendar = new Calendar(timeZone);
  const firstDay = firstDayOf(since, calendar.dayAt(now));
  const endDay = until === undefined ? undefined : dayOfDate(until);
  if (firstDay !== undefined && endDay !== undefined && endDay <= firstDay)
    throw new InputError(
      `until (${until}) is the first day left out, so it must be after since (${dateOfDay(firstDay)}).`,
    );
  const { first, last } = (await spendingSpan(db)) ?? { first: now, last: now };
  const { rows, total, count } = await sumSpending(db, {
    ...rest,
    by: [...new Set(by.split(','))] as UsageSplit[],
    from: firstDay === undefined ? undefined : calendar.startOf(firstDay),
    before: endDay === undefined ? undefined : calendar.startOf(endDay),
    offsets: calendar.offsetsBetween(first, Math.max(last, now)),
  });
  return {
    timeZone,
    since: firstDay === undefined ? undefined : dateOfDay(firstDay),
    until,
    rows: rows.map(viewRow),
    omitted: count - rows.length,
    total: viewSum(total),
  };
}

function firstDayOf(since: string, today: number): number | undefined {
  if (since === 'all') return undefined;
  const unit = { d: 1, w: 7 }[since.slice(-1)];
  return unit === undefined ? dayOfDate(since) : today + 1 - Number.parseInt(since) * unit;
}

function viewRow(row: SpendingSum): UsageRowView {
  return {
    day: row.day === undefined ? undefined : dateOfDay(row.day),
    model: row.model || undefined,
    project: row.project,
    job: row.job || undefined,
    jobKind: row.jobKind || undefined,
    jobName: (row.jobName && fromJson(row.jobName)) || undefined,
    ...viewSum(row),
  };
}

function viewSum(totals: Totals): UsageSumView {
  const { requests, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, unpriced, estimated } =
    totals;
  return {
    requests,
    tokens: amountSpent(totals).tokens,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    cost: requests > 0 && unpriced === requests ? undefined : totals.nanos / NANOS,
    unpriced,
    estimated,
  };
}
