// One stream of events for the whole tab, handed out in batches.
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { HoldfastEvent } from '../../src/client/index.js';
import { fetchWire, type Wire } from '../../src/client/wire.js';
import { pause } from '../../src/client/platform.js';
import { Cell } from './cell.js';
import { clientFor, token } from './client.js';

const BATCH_MS = 100;
const RETRY_MS = 1000;
const HIDDEN_POLL_MS = 10_000;

export const connection = new Cell<'connecting' | 'live' | 'lost'>('connecting');
const batches = new Cell<HoldfastEvent[]>([]);
let gathered: HoldfastEvent[] = [];

function gather(event: HoldfastEvent): void {
  if (gathered.push(event) > 1) return;
  setTimeout(() => {
    const batch = gathered;
    gathered = [];
    batches.set(batch);
  }, BATCH_MS);
}

/** The client reconnects by itself and says nothing of success, so the state is read off its requests. */
const watchedWire: Wire = async (url, request) => {
  if (connection.value === 'lost') await pause(RETRY_MS, request.signal);
  try {
    const reply = await fetchWire(url, request);
    connection.set(reply.status === 200 ? 'live' : 'lost');
    return reply;
  } catch (error) {
    if (!request.signal?.aborted) connection.set('lost');
    throw error;
  }
};

/** Follows the log from now on. Returns the way to stop. */
export function followEvents(): () => void {
  const client = clientFor(token.value ?? '', watchedWire);
  let after: number | undefined;
  let running = new AbortController();

  // A browser allows six connections to a host, for all its tabs together. So a hidden tab polls, and holds none.
  async function follow(signal: AbortSignal, isHidden: boolean): Promise<void> {
    while (!signal.aborted) {
      try {
        // The last event gives a place to resume from, even if no other comes before the connection is lost.
        const from = after === undefined ? { tail: 1 } : { after };
        for await (const event of client.events({ ...from, follow: !isHidden, signal })) {
          if (signal.aborted) return;
          after = event.id;
          gather(event);
        }
        after ??= 0;
      } catch {
        if (!signal.aborted) connection.set('lost');
      }
      await pause(isHidden ? HIDDEN_POLL_MS : RETRY_MS);
    }
  }

  function restart(): void {
    running.abort();
    running = new AbortController();
    void follow(running.signal, document.hidden);
  }

  restart();
  document.addEventListener('visibilitychange', restart);
  return () => {
    document.removeEventListener('visibilitychange', restart);
    running.abort();
    connection.set('connecting');
  };
}

/** Calls `listener` with new events, in order, at most ten times a second. The first may predate the page. */
export function useEvents(listener: (batch: HoldfastEvent[]) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => batches.watch((batch) => latest.current(batch)), []);
}
