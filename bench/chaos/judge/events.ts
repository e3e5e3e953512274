// Each follower must have seen exactly the events that the store holds at the end, in the order of their ids.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { HoldfastEvent } from '../../../src/client/index.js';
import { readEvents } from '../../../src/store/events.js';
import { withStoreOf } from '../../../tests/support/store.js';
import type { Host } from '../hosts.js';
import type { Follower } from '../load/follower.js';
import type { Run } from '../run.js';

const CATCH_UP_MS = 20_000;
const MOST_NAMED = 10;

export async function judgeEvents(run: Run, { service }: Host, followers: Follower[]): Promise<void> {
  const read = (): Promise<HoldfastEvent[]> =>
    withStoreOf(service, ({ db }) => readEvents(db, { after: 0, limit: 2 ** 31 - 1 }));
  const last = (await read()).at(-1)?.id ?? 0;
  const deadline = Date.now() + CATCH_UP_MS;
  while (followers.some(({ seen }) => (seen.at(-1)?.id ?? 0) < last) && Date.now() < deadline)
    await sleep(100);
  // The log may still grow. Whatever has been seen by now must be in the reading that follows.
  const snapshots = followers.map(({ host, seen }) => ({ host, seen: [...seen] }));
  const stored = JSON.parse(JSON.stringify(await read())) as HoldfastEvent[];
  if (stored.length === 0) run.report('too little work', 'the store has no events');

  for (const { host, seen } of snapshots) {
    run.count('Events followed', host, seen.length);
    for (const [fault, events] of Object.entries(compare(seen, stored, last))) {
      const named = events.slice(0, MOST_NAMED).map(({ id, type }) => `${id} ${type}`);
      if (events.length > 0)
        run.report('wrong event stream', `${host}: ${events.length} ${fault}: ${named.join(', ')}`);
    }
  }
}

function compare(
  seen: HoldfastEvent[],
  stored: HoldfastEvent[],
  last: number,
): Record<string, HoldfastEvent[]> {
  const byId = new Map(stored.map((event) => [event.id, event]));
  const seenIds = new Set(seen.map(({ id }) => id));
  return {
    missed: stored.filter(({ id }) => id <= last && !seenIds.has(id)),
    'repeated or out of order': seen.filter(({ id }, index) => id <= (seen[index - 1]?.id ?? 0)),
    'not as the store has them': seen.filter((event) => !isDeepStrictEqual(event, byId.get(event.id))),
  };
}
