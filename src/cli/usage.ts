import { existsSync } from 'node:fs';
import type { UsageQuery, UsageReportView, UsageRowView, UsageSplit, UsageSumView } from '../client/index.js';
import { userHome } from '../config/home.js';
import { findProject, realPath } from '../config/project.js';
import { InputError } from '../errors/input-error.js';
import { countOf, formatCount } from '../text/count.js';
import { describeCost, NO_JOB, NO_MODEL, usageCaveats } from '../text/usage-wording.js';
import { connectToApi, isRemote } from './connect.js';
import { print, printJson, printTable, visible, wantsJson } from './terminal/output.js';

export interface UsageOptions extends Omit<UsageQuery, 'by' | 'limit'> {
  by?: string;
  csv?: boolean;
}

const SPLITS: UsageSplit[] = ['day', 'model', 'project', 'job'];
const MOST_ROWS = 100_000;
const OVERVIEW_ROWS = { day: 31, model: 10, project: 10, job: 10 };
const FIGURES = {
  REQUESTS: 'requests',
  INPUT: 'inputTokens',
  OUTPUT: 'outputTokens',
  'CACHE READ': 'cacheReadTokens',
  'CACHE WRITE': 'cacheWriteTokens',
} as const;

export async function showUsage({ by, csv, ...given }: UsageOptions): Promise<void> {
  if (csv && wantsJson()) throw new InputError('Give --csv or --json, not both.');
  const query = {
    ...given,
    // With a TZ that it does not know, Node names no zone and keeps UTC.
    timeZone:
      given.timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone?.replace('Etc/Unknown', 'UTC'),
    project: given.project && projectOf(given.project),
  };
  const { usage } = await connectToApi();
  if (by === undefined && !csv && !wantsJson()) {
    const asked = SPLITS.map((one) => usage.report({ ...query, by: [one], limit: OVERVIEW_ROWS[one] }));
    return printReports((await Promise.all(asked)).map((report, at) => ({ report, splits: [SPLITS[at]!] })));
  }
  const splits = by === undefined ? SPLITS : ([...new Set(by.split(/\s*,\s*/))] as UsageSplit[]);
  const report = await usage.report({ ...query, by: splits, limit: MOST_ROWS });
  if (report.omitted > 0)
    throw new InputError(
      `That is over ${formatCount(MOST_ROWS)} rows. Give a shorter time, or fewer names in --by.`,
    );
  if (wantsJson()) return printJson(report);
  return csv ? printCsv(report, splits) : printReports([{ report, splits }]);
}

/** A folder here stands for the project that it is in. Anything else is taken as the report shows it. */
function projectOf(given: string): string {
  if (isRemote() || !existsSync(given)) return given;
  return findProject(realPath(given), userHome(process.env)).root.original;
}

function printReports(tables: { report: UsageReportView; splits: UsageSplit[] }[]): void {
  const { since, until, timeZone, total } = tables[0]!.report;
  const period = `${since ? `since ${since}` : 'at any time'}${until ? ` before ${until}` : ''} (${timeZone})`;
  if (total.requests === 0) return print(`No requests to models found ${period}.`);
  print(
    `${countOf(total.requests, 'request')} ${period}: ${countOf(total.tokens, 'token')}, cost ${describeCost(total)}`,
  );
  for (const caveat of usageCaveats(total)) print(caveat);
  for (const { report, splits } of tables) {
    print('');
    printRows(report.rows, splits);
    if (report.omitted > 0)
      print(`and ${formatCount(report.omitted)} more: --by ${splits.join(',')} lists all`);
  }
}

/** The figures come first and are aligned right, so that a long path pushes none of them off the line. */
function printRows(rows: UsageRowView[], splits: UsageSplit[]): void {
  const headings = ['COST', ...Object.keys(FIGURES)];
  const figures = rows.map((row) => [
    describeCost(row),
    ...Object.values(FIGURES).map((name) => formatCount(row[name])),
  ]);
  const widths = headings.map((heading, at) =>
    figures.reduce((most, row) => Math.max(most, row[at]!.length), heading.length),
  );
  const align = (cells: string[]): string[] => cells.map((cell, at) => cell.padStart(widths[at]!));
  printTable(
    [...align(headings), ...splits.map((split) => split.toUpperCase())],
    rows.map((row, at) => [...align(figures[at]!), ...splits.map((split) => labelOf(row, split))]),
  );
}

function labelOf(row: UsageRowView, split: UsageSplit): string {
  if (split === 'job') return row.job === undefined ? NO_JOB : `${row.jobName} (${row.job})`;
  return row[split] ?? NO_MODEL;
}

async function printCsv({ rows }: UsageReportView, splits: UsageSplit[]): Promise<void> {
  const { stringify } = await import('csv-stringify/sync');
  const sums: (keyof UsageSumView)[] = [...Object.values(FIGURES), 'tokens', 'cost', 'unpriced', 'estimated'];
  const names = splits.flatMap((split) => (split === 'job' ? ['job', 'jobKind', 'jobName'] : split));
  const text = stringify(rows, {
    columns: [...names, ...sums],
    header: true,
    // Without the mark, Excel reads UTF-8 as a local code page.
    bom: true,
    escape_formulas: true,
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
  });
  process.stdout.write(process.stdout.isTTY ? visible(text) : text);
}
