// What open event streams need to know besides their own topics, found out once for all the streams of a process.
import { lastEventId } from '../store/events.js';
import { ownersOfEventsAfter, ownersOfSessions } from '../store/owners.js';
import { SharedWatch } from '../store/shared-watch.js';
import type { Store } from '../store/store.js';
import { topic } from '../store/topics.js';
import { watchStore } from '../store/watch.js';

/** A stream of many sessions reads the log no more often than this. */
export const WIDE_GAP_MS = 25;

interface Followed {
  session: string;
  /** The agent's token that the session must belong to. */
  owner?: string;
  onGone(): void;
}

const watches = new WeakMap<Store, StreamWatches>();

export function streamWatchesOf(store: Store): StreamWatches {
  const found = watches.get(store) ?? new StreamWatches(store);
  watches.set(store, found);
  return found;
}

export class StreamWatches {
  readonly #sessions: SharedWatch<Followed>;
  readonly #ownerStreams = new Set<{ owner: string }>();
  #relay: AbortController | undefined;

  constructor(private readonly store: Store) {
    // A failed look is made up for by the next.
    this.#sessions = new SharedWatch(store, topic('deletion'), (all) => this.#endGone(all).catch(() => {}));
  }

  /** Returns the function that stops watching. */
  watchSession(followed: Followed): () => void {
    return this.#sessions.add(followed);
  }

  /** Until the answer is called, the topic `owner` changes with every event of this token's sessions. */
  watchOwner(owner: string): () => void {
    const stream = { owner };
    this.#ownerStreams.add(stream);
    if (!this.#relay) void this.#relayToOwners((this.#relay = new AbortController()).signal);
    return () => {
      this.#ownerStreams.delete(stream);
      if (this.#ownerStreams.size > 0) return;
      this.#relay?.abort();
      this.#relay = undefined;
    };
  }

  async #endGone(all: Followed[]): Promise<void> {
    const owners = await ownersOfSessions(this.store.db, [...new Set(all.map(({ session }) => session))]);
    for (const { session, owner, onGone } of all)
      if (!owners.has(session) || (owner !== undefined && owners.get(session) !== owner)) onGone();
  }

  /** A write does not know who owns the session of its event, so it cannot name that topic itself. */
  async #relayToOwners(signal: AbortSignal): Promise<void> {
    const { db, changeFeed } = this.store;
    let seen: number | undefined;
    const changedOwners = async (): Promise<string[] | undefined> => {
      const [from, to] = [seen, await lastEventId(db)];
      const owners = from === undefined ? undefined : await ownersOfEventsAfter(db, from);
      seen = to;
      return owners;
    };
    const relay = async (): Promise<undefined> => {
      // In doubt, every stream looks for itself.
      const changed = await changedOwners().catch(() => undefined);
      const owners = changed ?? [...this.#ownerStreams].map(({ owner }) => owner);
      changeFeed.notifyHere(owners.map((owner) => topic('owner', owner)));
    };
    await watchStore(this.store, relay, { topics: [topic('event')], signal, gapMs: WIDE_GAP_MS });
  }
}
