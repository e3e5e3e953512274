import { readTuning } from '../../config/tuning.js';
import { postHostRequest } from '../../hosts/requests.js';
import type { Service } from '../../runtime/service.js';
import { FALLBACK_MS } from '../../store/change-feed.js';
import { AT_ONCE, findAwaitedPart, followAtOnce, followedParts } from '../../store/following.js';
import { findHost } from '../../store/hosts.js';
import type { Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { wakeFollower } from './follower.js';
import { shortestWait } from './record.js';

/** A person gets figures that are this many times fresher than the timer's. */
const FRESHER = 12;
const GAP_MS = 50;

/**
 * Has the job's worker ask about the parts whose figures are stale, and waits up to `waitMs` for that. A closed pull
 * request is among them, since it may have been opened again.
 */
export async function refreshParts(
  { store, env }: Service,
  job: Job,
  waitMs: number,
  signal: AbortSignal,
): Promise<void> {
  const parts = (await followedParts(store.db, job.id)).filter(
    ({ state, followAt }) => state !== 'merged' || followAt === null,
  );
  const staleAt = Date.now() - shortestWait(readTuning(env).followEveryMs, parts.length) / FRESHER;
  const stale = parts.filter(
    ({ followAt, following }) =>
      followAt === null || (followAt !== AT_ONCE && (fromJson(following)?.askedAt ?? 0) < staleAt),
  );
  if (stale.length > 0) {
    await store.write(async (tx) => {
      await followAtOnce(
        tx,
        stale.map(({ id }) => id),
      );
      await postHostRequest(tx, job.host, wakeFollower, {});
    });
  }
  if (parts.length === 0 || (await findHost(store.db, job.host))?.status !== 'present') return;
  const areFresh = async (): Promise<true | undefined> =>
    (await findAwaitedPart(store.db, job.id)) ? undefined : true;
  const watch = {
    topics: [topic('part')],
    timeoutMs: waitMs,
    signal,
    gapMs: GAP_MS,
    lookAgainMs: FALLBACK_MS,
  };
  await watchStore(store, areFresh, watch);
}
