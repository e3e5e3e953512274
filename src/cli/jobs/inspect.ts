import type { HoldfastClient, ItemView } from '../../client/index.js';
import type { Metadata } from '../../contract/metadata.js';
import { InputError } from '../../errors/input-error.js';
import { csvReport, jsonReport } from '../../jobs/report/data.js';
import { markdownReport } from '../../jobs/report/markdown.js';
import { formatCount } from '../../text/count.js';
import { nearNames } from '../../text/near-names.js';
import { connect } from '../connect.js';
import { colorDiff, colorsFor, printJson, printTable, tell, visible, wantsJson } from '../terminal/output.js';

export type ReportFormat = 'md' | 'markdown' | 'json' | 'csv';

export async function listJobs(metadata?: Metadata): Promise<void> {
  const jobs = (await (await connect()).jobs.list({ metadata })).sort((a, b) =>
    a.createdAt.localeCompare(b.createdAt),
  );
  if (wantsJson()) return printJson({ jobs });
  if (jobs.length === 0 && metadata) return tell('No job has these labels.');
  if (jobs.length === 0) return tell('There are no jobs. "holdfast job init" writes a job file.');
  printTable(
    ['JOB', 'NAME', 'STATUS', 'SUCCEEDED', 'UNCHANGED', 'FAILED', 'STARTED', 'BRANCH'],
    jobs.map(({ job, name, status, counts, createdAt, trial, branch = '' }) => [
      job,
      name,
      status,
      `${formatCount(counts.succeeded)}/${formatCount(counts.total)}`,
      formatCount(counts.unchanged),
      formatCount(counts.failed),
      `${createdAt.slice(0, 16)}Z`,
      trial ? '(trial)' : branch,
    ]),
  );
}

export async function printReport(id: string, format: ReportFormat): Promise<void> {
  const { jobs } = await connect();
  const [job, items] = await Promise.all([jobs.get(id), jobs.items(id)]);
  const repos = job.repos && (await jobs.repos(id));
  if (format === 'json') printJson({ ...jsonReport(job, items), repositories: repos });
  else write(format === 'csv' ? csvReport(job, items, repos) : markdownReport(job, items, repos));
}

export async function printDiff(id: string, name: string): Promise<void> {
  const client = await connect();
  const item = await findItem(client, id, name);
  const diff = await client.jobs.diff(id, item.position);
  if (wantsJson()) return printJson({ ...item, diff });
  if (diff === '') return tell(`${item.key} (${item.status}) has no changes to show.`);
  if (item.merged) tell('This change has been merged into the base.');
  else if (item.status === 'reverted') tell('This change has been reverted.');
  else if (!item.commit)
    tell(`This work has not landed.${item.patch ? ` It is kept at ${item.patch}.` : ''}`);
  // `git apply` needs the last line's end.
  write(diff.endsWith('\n') ? diff : `${diff}\n`, (text) => colorDiff(text, colorsFor(process.stdout)));
}

/** A key comes first, so that items whose keys are numbers can be named by them. */
export async function findItem(client: HoldfastClient, id: string, name: string): Promise<ItemView> {
  const [byKey] = name === '' ? [] : await client.jobs.items(id, { key: name });
  if (byKey) return byKey;
  const isPosition = /^[1-9]\d{0,8}$/.test(name);
  const [byPosition] = isPosition ? await client.jobs.items(id, { after: Number(name) - 1, limit: 1 }) : [];
  if (byPosition) return byPosition;
  const items = await client.jobs.items(id);
  const [near] = nearNames(
    name,
    items.map(({ key }) => key),
  );
  const hint = near
    ? `Did you mean ${JSON.stringify(near)}?`
    : `Give its key, or a position from 1 to ${items.length}.`;
  throw new InputError(`Job ${id} has no item ${JSON.stringify(name)}. ${hint}`);
}

/** A file or a pipe gets the text as it is. */
function write(text: string, paint: (text: string) => string = String): void {
  process.stdout.write(process.stdout.isTTY ? paint(visible(text)) : text);
}
