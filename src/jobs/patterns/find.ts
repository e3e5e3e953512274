// Reads the changes that a job's items have on its branch, and groups them.
import { posix } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { JobPatterns } from '../../contract/job-patterns.js';
import { askHost } from '../../hosts/requests.js';
import type { Service } from '../../runtime/service.js';
import { getJob, type Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { landedItems, type LandedItem } from '../../store/landed-items.js';
import { keyInWhole } from '../../store/repo-items.js';
import { shortDigest } from '../../text/ids.js';
import { isCloned } from '../repos/places.js';
import { diffOfItem } from '../requests.js';
import { MOST_COMPARED_BYTES, readChange } from './edits.js';
import { groupChanges, type ChangedItem } from './group.js';
import { showCommitDiffs } from './host-diffs.js';

/** As many as one revert or redo takes. */
const MOST_ITEMS = 10_000;
const MOST_CHARS = 16_000_000;
const AT_ONCE = 500;

type Read = Pick<ChangedItem, 'change' | 'digest'> & { chars: number };

/** A commit never changes, so looking again costs only what has landed since. */
const known = new LRUCache<string, Read>({
  maxSize: MOST_CHARS + 2 * MOST_COMPARED_BYTES,
  sizeCalculation: ({ chars }) => chars + 1,
  ttl: 15 * 60_000,
  ttlAutopurge: true,
});

/** Of the items after a position, as many as the limits allow. */
export async function findPatterns(
  service: Service,
  job: Job,
  after: number,
  signal: AbortSignal,
): Promise<JobPatterns> {
  const items: ChangedItem[] = [];
  let chars = 0;
  for await (const { item, owner, read } of changesOf(service, job, after, signal)) {
    if (items.length === MOST_ITEMS || chars > MOST_CHARS)
      return { ...(await groupChanges(items)), next: String(items.at(-1)?.position) };
    const key = owner.id === job.id ? fromJson(item.key) : keyInWhole(owner, fromJson(item.key));
    items.push({ position: item.shownPosition, key, change: read.change, digest: read.digest });
    chars += read.chars;
  }
  return groupChanges(items);
}

async function* changesOf(
  service: Service,
  job: Job,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<{ item: LandedItem; owner: Job; read: Read }> {
  const { db } = service.store;
  const owners = new Map([[job.id, job]]);
  for (let from: number | undefined = after; from !== undefined;) {
    const page: LandedItem[] = await landedItems(db, job, from, AT_ONCE);
    from = page.length === AT_ONCE ? page.at(-1)?.shownPosition : undefined;
    let fetched = new Map<string, string>();
    for (const [at, item] of page.entries()) {
      const owner = owners.get(item.jobId) ?? (await getJob(db, item.jobId));
      owners.set(owner.id, owner);
      const { git } = fromJson(owner.place);
      const { commit } = fromJson(item.state);
      if (!git || !(commit || fromJson(owner.spec).trial)) continue;
      let read = known.get(nameOf(item));
      if (!read) {
        await letOthersRun();
        signal.throwIfAborted();
        const isInRepo = commit !== undefined && !keepsDiffsInStore(owner);
        if (isInRepo && !fetched.has(commit)) fetched = await fetchDiffs(service, owner, page.slice(at));
        const diff = isInRepo
          ? (fetched.get(commit) ?? '')
          : await diffOfItem(service, owner, item, { isBrief: true });
        read = readItem(diff, posix.join(git.subdirectory, fromJson(item.key)).replace(/\/$/, ''));
        if (commit && diff !== '') known.set(nameOf(item), read);
      }
      yield { item, owner, read };
    }
  }
}

function nameOf({ id, state }: LandedItem): string {
  return `${id} ${fromJson(state).commit}`;
}

function keepsDiffsInStore(job: Job): boolean {
  return job.pool !== null || Boolean(fromJson(job.spec).trial) || (isCloned(job) && job.stage === null);
}

/** Has the first item's diff, and as many of the others' as fit in one answer. */
async function fetchDiffs(service: Service, job: Job, items: LandedItem[]): Promise<Map<string, string>> {
  const commits = items
    .filter((item) => item.jobId === job.id && !known.has(nameOf(item)))
    .flatMap(({ state }) => fromJson(state).commit ?? []);
  return new Map(await askHost(service, job.host, showCommitDiffs, { job: job.id, commits }));
}

function readItem(diff: string, path: string): Read {
  const change = readChange(diff, path);
  // Not of the diff, whose line numbers and hashes move when another item's commit is taken out before it.
  const edits = change.edits?.map(({ example: _example, ...edit }) => edit);
  return {
    change,
    digest: shortDigest(JSON.stringify(edits ?? [])),
    chars: Math.min(diff.length, MOST_COMPARED_BYTES),
  };
}
