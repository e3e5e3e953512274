import type { ActionView } from '../contract/job-actions.js';
import type { JobDrift } from '../contract/job-drift.js';
import type { LogEntry, LogPage, LogSubject } from '../contract/job-logs.js';
import type { RepoBundle, RepoView } from '../contract/job-repos.js';
import type { RedoRequest, RevertRequest } from '../contract/job-rebuild.js';
import type { SyncRequest } from '../contract/job-sync.js';
import type {
  ItemStates,
  ItemView,
  JobChanges,
  JobFailures,
  JobHistory,
  JobRequest,
  JobView,
  RetryRequest,
} from '../contract/jobs.js';
import type { MendRequest } from '../contract/job-mend.js';
import type { JobPatterns } from '../contract/job-patterns.js';
import type { Metadata } from '../contract/metadata.js';
import type { PullRequestsView } from '../contract/part-following.js';
import type { PartView, PublishRequest } from '../contract/parts.js';
import { pathTo, type Transport } from './transport.js';

const PAGE = 1000;
const LOG_WAIT_MS = 2000;

interface ItemFilter {
  status?: ItemView['status'];
  key?: string;
  /** Words that the key must all have. */
  search?: string;
  /** Whether the base has its change by now. */
  merged?: boolean;
  /** A position. Only later items are listed. */
  after?: number;
  limit?: number;
}

interface LogOptions {
  /** Goes on to the log's end, also while the service is away. */
  follow?: boolean;
  /** Told when a log that is followed waits for a person. */
  onWait?: (why: string) => void;
  signal?: AbortSignal;
}

export class Jobs {
  constructor(private readonly transport: Transport) {}

  /** Resolves once the job and all its items are stored. */
  submit(request: JobRequest): Promise<JobView> {
    return this.transport.keyed('/v1/jobs', { body: request });
  }

  list(filter: { metadata?: Metadata } = {}): Promise<JobView[]> {
    return this.transport.list('/v1/jobs', 'jobs', filter);
  }

  /** One page of the list. */
  page(
    query: { order?: 'id' | 'oldest' | 'newest'; metadata?: Metadata; after?: string; limit?: number } = {},
  ): Promise<{ jobs: JobView[]; next?: string }> {
    return this.transport.json('GET', '/v1/jobs', { query });
  }

  /** With `waitMs`, waits that long for the job to end or pause, and goes on trying while the service is away. */
  get(id: string, waitMs?: number, signal?: AbortSignal): Promise<JobView> {
    const get = (): Promise<JobView> =>
      this.transport.json('GET', pathTo('jobs', id), { query: { wait: waitMs }, signal });
    return waitMs === undefined ? get() : this.transport.retryWhileAway(get, signal);
  }

  /** Resolves when the job has ended or paused. */
  wait(id: string, signal?: AbortSignal): Promise<JobView> {
    return this.transport.waitForEnd(pathTo('jobs', id), signal);
  }

  /** The repositories of a job with `repos`, in order. */
  repos(id: string): Promise<RepoView[]> {
    return this.transport.list(pathTo('jobs', id, 'repos'), 'repos');
  }

  /** The work of the repository at a position, which a clone of it can fetch from. */
  bundle(id: string, position: number): Promise<RepoBundle> {
    return this.transport.json('GET', pathTo('jobs', id, `repos/${position}/bundle`));
  }

  /** In order of position. Without a `limit`, all that match. */
  async items(id: string, { after, limit = Infinity, ...filter }: ItemFilter = {}): Promise<ItemView[]> {
    const path = pathTo('jobs', id, 'items');
    const items: ItemView[] = [];
    for (let next = after?.toString(); items.length < limit;) {
      const query = { ...filter, after: next, limit: Math.min(PAGE, limit - items.length) };
      const page = await this.transport.json<{ items: ItemView[]; next?: string }>('GET', path, { query });
      items.push(...page.items);
      next = page.next;
      if (next === undefined) break;
    }
    return items;
  }

  /** The nearest item ahead of a position that fits the filter. */
  async itemBefore(
    id: string,
    before: number,
    filter: Omit<ItemFilter, 'after' | 'limit'> = {},
  ): Promise<ItemView | undefined> {
    const query = { ...filter, before, limit: 1 };
    const page = await this.transport.json<{ items: ItemView[] }>('GET', pathTo('jobs', id, 'items'), {
      query,
    });
    return page.items[0];
  }

  /** The items that have a change on the branch, grouped by like change. Up to 10,000 at a time. */
  patterns(id: string, query: { after?: number } = {}): Promise<JobPatterns> {
    return this.transport.json('GET', pathTo('jobs', id, 'patterns'), { query });
  }

  item(id: string, position: number): Promise<ItemView> {
    return this.transport.json('GET', pathTo('jobs', id, `items/${position}`));
  }

  /** A letter for each item after this position, of at most 100,000. */
  states(id: string, query: { after?: number; limit?: number } = {}): Promise<ItemStates> {
    return this.transport.json('GET', pathTo('jobs', id, 'states'), { query });
  }

  /** Throughput and spend over time. */
  history(id: string, query: { intervals?: number } = {}): Promise<JobHistory> {
    return this.transport.json('GET', pathTo('jobs', id, 'history'), { query });
  }

  failures(id: string): Promise<JobFailures> {
    return this.transport.json('GET', pathTo('jobs', id, 'failures'));
  }

  /** The changes to its job file and its base that a retry would run without. */
  drift(id: string): Promise<JobDrift> {
    return this.transport.json('GET', pathTo('jobs', id, 'drift'));
  }

  /** What an item landed, or else the work that was kept of it. Empty if there is none. */
  async diff(id: string, position: number): Promise<string> {
    return (await this.transport.json<{ diff: string }>('GET', pathTo('jobs', id, `items/${position}/diff`)))
      .diff;
  }

  /** The whole log of the item at a position, of the latest `setup`, or of `finalVerify` and its bisection. */
  async *log(id: string, subject: LogSubject, options: LogOptions = {}): AsyncGenerator<LogEntry> {
    const { follow, onWait, signal } = options;
    let page: LogPage | undefined;
    do {
      const query = { after: page?.cursor, wait: follow && page ? LOG_WAIT_MS : undefined };
      const get = (): Promise<LogPage> =>
        this.transport.json('GET', pathTo('jobs', id, `logs/${subject}`), { query, signal });
      const told = page?.waitingFor;
      page = await (follow ? this.transport.retryWhileAway(get, signal) : get());
      yield* page.entries;
      if (follow && page.waitingFor && page.waitingFor !== told) onWait?.(page.waitingFor);
    } while (page.state === 'more' || (follow && page.state === 'open'));
  }

  /** Its reverts, redos, syncs, publications and mends, newest first. */
  actions(id: string): Promise<ActionView[]> {
    return this.transport.list(pathTo('jobs', id, 'actions'), 'actions');
  }

  /** One page of them. */
  actionsPage(
    id: string,
    query: { after?: string; limit?: number } = {},
  ): Promise<{ actions: ActionView[]; next?: string }> {
    return this.transport.json('GET', pathTo('jobs', id, 'actions'), { query });
  }

  /** With `waitMs`, waits that long for the action to end, and goes on trying while the service is away. */
  action(id: string, action: string, waitMs?: number, signal?: AbortSignal): Promise<ActionView> {
    const path = pathTo('jobs', id, `actions/${encodeURIComponent(action)}`);
    const get = (): Promise<ActionView> =>
      this.transport.json('GET', path, { query: { wait: waitMs }, signal });
    return waitMs === undefined ? get() : this.transport.retryWhileAway(get, signal);
  }

  /** Resolves once the request is stored. The action's `result` will be a `PublishResult`. */
  publish(id: string, request: PublishRequest = {}): Promise<ActionView> {
    return this.transport.keyed(pathTo('jobs', id, 'publish'), { body: request });
  }

  /** Each has a branch and a pull request of its own. */
  parts(id: string): Promise<PartView[]> {
    return this.transport.list(pathTo('jobs', id, 'parts'), 'parts');
  }

  /** Moves the branch onto today's base, and adds new items. `action` follows it. */
  sync(id: string, request: SyncRequest = {}): Promise<ActionView> {
    return this.transport.keyed(pathTo('jobs', id, 'sync'), { body: request });
  }

  /** Ends the repeats that `everyMs` began. */
  stopSyncing(id: string): Promise<JobView> {
    return this.transport.json('DELETE', pathTo('jobs', id, 'sync'));
  }

  /** How its pull requests stand. With `wait`, stale figures are refreshed for up to that many ms. */
  pullRequests(id: string, query: { wait?: number; intervals?: number } = {}): Promise<PullRequestsView> {
    return this.transport.json('GET', pathTo('jobs', id, 'pull-requests'), { query });
  }

  /** Resolves once the request is stored. The action's `result` will be a `MendResult`. */
  mend(id: string, request: MendRequest = {}): Promise<ActionView> {
    return this.transport.keyed(pathTo('jobs', id, 'mend'), { body: request });
  }

  /** Starts no more items. Those that run go on to their end. */
  pause(id: string): Promise<JobView> {
    return this.transport.json('POST', pathTo('jobs', id, 'pause'));
  }

  resume(id: string, changes: JobChanges = {}): Promise<JobView> {
    return this.transport.json('POST', pathTo('jobs', id, 'resume'), { body: changes });
  }

  change(id: string, changes: JobChanges): Promise<JobView> {
    return this.transport.json('POST', pathTo('jobs', id, 'change'), { body: changes });
  }

  /** Resolves once the request is stored. The job ends when its running items have stopped. */
  cancel(id: string): Promise<JobView> {
    return this.transport.json('POST', pathTo('jobs', id, 'cancel'));
  }

  /** Takes the items' changes off the branch. Resolves once the action is stored; `action` waits for its end. */
  revert(id: string, request: RevertRequest): Promise<ActionView> {
    return this.transport.keyed(pathTo('jobs', id, 'revert'), { body: request });
  }

  /** Runs items again, landed ones too, and replaces their changes. Resolves once the action is stored. */
  redo(id: string, request: RedoRequest): Promise<ActionView> {
    return this.transport.keyed(pathTo('jobs', id, 'redo'), { body: request });
  }

  /** Runs the failed and cancelled items again, and any that a cancellation left unbegun. */
  retry(id: string, request: RetryRequest = {}): Promise<JobView> {
    return this.transport.keyed(pathTo('jobs', id, 'retry'), { body: request });
  }
}
