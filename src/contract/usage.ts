import { z } from 'zod';
import { usageView } from './turns.js';

const SPLITS = ['day', 'model', 'project', 'job'] as const;
export type UsageSplit = (typeof SPLITS)[number];

const SPLIT = `(${SPLITS.join('|')})`;
const SINCE = 'must be a date such as 2026-03-01, a number of days or weeks such as 7d or 4w, or all';
const text = z.string().min(1).max(4096);

export const usageQuery = z.strictObject({
  by: z
    .string()
    .regex(
      new RegExp(`^${SPLIT}(,${SPLIT}){0,3}$`),
      `must be some of ${SPLITS.join(', ')}, separated by commas`,
    )
    .default('day')
    .describe('A row for each combination of these, such as `day,model`'),
  since: z
    .union([z.iso.date(SINCE), z.string().regex(/^([1-9]\d{0,3}[dw]|all)$/, SINCE)], { error: SINCE })
    .default('30d')
    .describe('The first day; or `7d` for the seven days that end with today, `4w`, or `all`'),
  until: z.iso
    .date('must be a date such as 2026-04-01')
    .optional()
    .describe('The first day that is left out'),
  timeZone: z.string().max(100).default('UTC').describe('In which the days begin, such as Europe/Berlin'),
  model: text.optional(),
  project: text.optional(),
  job: text.optional().describe("The id of a job, or of a script's run"),
  limit: z.coerce.number().int().min(1).max(100_000).default(1000).describe('The most rows'),
});
export type UsageQuery = Partial<Omit<z.output<typeof usageQuery>, 'by'>> & { by?: readonly UsageSplit[] };

export const usageSumView = z.object({
  requests: usageView.shape.requests,
  tokens: z.number().describe('The sum of the four kinds'),
  ...usageView.pick({ inputTokens: true, outputTokens: true, cacheReadTokens: true, cacheWriteTokens: true })
    .shape,
  cost: z.number().optional().describe('Of the requests that had a price. Absent if there were only others'),
  unpriced: z.number().describe('How many of the requests had no price'),
  estimated: z.number().describe('How many of the requests had no count from the server'),
});
export type UsageSumView = z.infer<typeof usageSumView>;

export const usageRowView = z.object({
  day: z.string().optional(),
  model: z.string().optional().describe('Also absent for what an earlier version recorded'),
  project: z.string().optional().describe("A folder, or the address of a job's remote repository"),
  job: z.string().optional().describe('Also absent for work outside of jobs and scripts'),
  jobKind: z.enum(['job', 'script']).optional(),
  jobName: z.string().optional(),
  ...usageSumView.shape,
});
export type UsageRowView = z.infer<typeof usageRowView>;

export const usageReportView = z.object({
  timeZone: z.string(),
  since: z.string().optional().describe('The first day. Absent for `all`'),
  until: z.string().optional(),
  rows: z.array(usageRowView).describe('The latest day first, then the highest cost'),
  omitted: z.number().describe('How many rows are past `limit`. The total includes them'),
  total: usageSumView,
});
export type UsageReportView = z.infer<typeof usageReportView>;
