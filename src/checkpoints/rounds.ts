// Sessions that want a checkpoint of one folder at the same time take it together, under one hold of the lock and
// with one look at the files. So many agents in a folder do not queue behind each other's looks.
import { AsyncResource } from 'node:async_hooks';
import { relative } from 'node:path';
import pLimit from 'p-limit';
import type { Home } from '../config/home.js';
import { isInside } from '../config/project.js';
import { gitName } from '../git/names.js';
import { Cache } from './folders.js';
import { findIgnored, listFiles, type Listing } from './listing.js';
import type { Snapshot } from './snapshot-files.js';
import { takeSnapshot, type Wanted } from './snapshot.js';

const TIMEOUT_MS = 60_000;
const SESSIONS_AT_ONCE = 16;

interface Request {
  sessionId: string;
  /** Never rejects. */
  run: (round: Round) => Promise<void>;
  fail: (error: unknown) => void;
}

/** By the cache's folder, for as long as its rounds go on. */
const queues = new Map<string, Request[]>();

/** Runs `work` in the folder's next round. Each look of that round begins after this call. */
export function inNextRound(
  home: Home,
  { sessionId, root }: { sessionId: string; root: string },
  work: (round: Round) => Promise<void>,
): Promise<void> {
  const cache = Cache.of(home, root);
  return new Promise((resolve, fail) => {
    // In the caller's own context, and not that of whoever began the rounds.
    const run = AsyncResource.bind((round: Round) => work(round).then(resolve, fail));
    const request: Request = { sessionId, run, fail };
    const queue = queues.get(cache.folder);
    if (queue) queue.push(request);
    else void runRounds(home, root, cache, [request]);
  });
}

async function runRounds(home: Home, root: string, cache: Cache, queue: Request[]): Promise<void> {
  queues.set(cache.folder, queue);
  while (queue.length > 0) {
    await cache
      .locked(() => {
        const round = new Round(home, root, cache);
        return pLimit(SESSIONS_AT_ONCE).map(takeOnePerSession(queue), ({ run }) => run(round));
      })
      .catch((error: unknown) => queue.splice(0).forEach(({ fail }) => fail(error)));
  }
  queues.delete(cache.folder);
}

/** A session's next request needs a look that is later than the one before it. */
function takeOnePerSession(queue: Request[]): Request[] {
  const taken = new Map<string, Request>();
  for (const request of queue.splice(0)) {
    if (taken.has(request.sessionId)) queue.push(request);
    else taken.set(request.sessionId, request);
  }
  return [...taken.values()];
}

export class Round {
  /** No look of this round is older. */
  readonly startedAt: number = Date.now();
  /** Two copies at once could write the same file of the cache. */
  readonly #oneAtATime = pLimit(1);
  #listing: Promise<Listing> | undefined;
  #whole: { snapshot: Promise<Snapshot>; wantedBy: number; unwanted: AbortController } | undefined;

  constructor(
    private readonly home: Home,
    private readonly root: string,
    readonly cache: Cache,
  ) {}

  async lookAtNames(only: string[], before: Snapshot | undefined, signal?: AbortSignal): Promise<Snapshot> {
    const ignored = only.length > 0 ? await findIgnored(this.root, only) : [];
    const names = only.filter((name) => before?.files.has(name) || !ignored.includes(name));
    return this.#take({ names, ignored }, signal);
  }

  /** `isUnlisted` says that git failed, so the snapshot has only files that were known before. */
  async lookAtAll(
    before: Snapshot | undefined,
    signal?: AbortSignal,
  ): Promise<{ now: Snapshot; isUnlisted?: true }> {
    const listing = await (this.#listing ??= listFiles(this.root)).catch((error: unknown) => {
      // The command may have removed `.git` along with the files, and those can still be put back.
      if (before?.head === undefined) throw error;
    });
    if (!listing) {
      const names = this.#outsideHome([...(before?.files.keys() ?? [])]);
      return { now: await this.#take({ head: before?.head, names, ignored: [] }, signal), isUnlisted: true };
    }
    const now = await this.#shareWhole(listing, signal);
    if (!before || before.files === now.files) return { now };
    // A file that git has begun to ignore, or no longer tracks, is still there.
    const names = this.#outsideHome([...before.files.keys()].filter((name) => !now.files.has(name)));
    const { files, skipped } = await this.#take({ names, ignored: [], known: before }, signal);
    if (files.size + skipped.size === 0) return { now };
    return {
      now: {
        head: now.head,
        files: new Map([...now.files, ...files]),
        skipped: new Map([...now.skipped, ...skipped]),
      },
    };
  }

  /** The copying stops once all who wait for it have been cancelled. */
  async #shareWhole(listing: Listing, signal?: AbortSignal): Promise<Snapshot> {
    signal?.throwIfAborted();
    if (!this.#whole || this.#whole.unwanted.signal.aborted) {
      const unwanted = new AbortController();
      const snapshot = this.#take({ ...listing, names: this.#outsideHome(listing.names) }, unwanted.signal);
      this.#whole = { snapshot, wantedBy: 0, unwanted };
    }
    const whole = this.#whole;
    const leave = (): void => {
      if ((whole.wantedBy -= 1) === 0) whole.unwanted.abort();
    };
    whole.wantedBy += 1;
    signal?.addEventListener('abort', leave);
    return whole.snapshot.finally(() => signal?.removeEventListener('abort', leave));
  }

  #take(wanted: Wanted, signal?: AbortSignal): Promise<Snapshot> {
    return this.#oneAtATime(() => {
      const limit = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]);
      return takeSnapshot(this.root, this.cache, wanted, limit);
    });
  }

  #outsideHome(names: string[]): string[] {
    if (!isInside(this.home.root, this.root)) return names;
    const ownFolder = `${gitName(relative(this.root, this.home.root))}/`;
    return names.filter((name) => !name.startsWith(ownFolder));
  }
}
