import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { HoldfastError, type HoldfastClient, type HoldfastEvent } from '../../src/client/index.js';
import { pause } from '../../src/client/platform.js';
import { api } from './client.js';
import { connection, useEvents } from './events.js';

type Outcome<T> =
  | { state: 'loading'; value?: undefined }
  | { state: 'failed'; error: unknown; value?: undefined }
  /** `error` is why the last refresh failed, which leaves the value stale. */
  | { state: 'ready'; value: T; error?: unknown };

export type Resource<T> = Outcome<T> & { reload(): void };

export interface Refresh {
  /** Whether this event may have changed the value. */
  refreshOn?: (event: HoldfastEvent) => boolean;
  /** The least pause between two loads. */
  pauseMs?: number;
}

const RETRY_MS = 3000;

/**
 * Loads a value, and again when `keys` change, an event concerns it, or the connection comes back.
 * However many events come, one load runs at a time and at most one more waits.
 */
export function useResource<T>(
  load: (client: HoldfastClient) => Promise<T>,
  keys: unknown[],
  { refreshOn, pauseMs = 400 }: Refresh = {},
): Resource<T> {
  const latest = useRef(load);
  latest.current = load;
  const [, redraw] = useState({});
  const loader = useMemo(
    () =>
      new Loader(
        () => latest.current(api()),
        pauseMs,
        () => redraw({}),
      ),
    keys,
  );
  useLayoutEffect(() => loader.start(), [loader]);
  useEvents((batch) => {
    if (refreshOn && batch.some(refreshOn)) loader.reload();
  });
  return { ...loader.outcome, reload: loader.reload };
}

class Loader<T> {
  outcome: Outcome<T> = { state: 'loading' };
  #isWanted = false;
  #isBusy = false;
  #isStopped = false;

  constructor(
    private readonly load: () => Promise<T>,
    private readonly pauseMs: number,
    private readonly onChange: () => void,
  ) {}

  /** Returns the way to stop. */
  start(): () => void {
    this.reload();
    const unwatch = connection.watch((state) => state === 'live' && this.reload());
    return () => {
      this.#isStopped = true;
      unwatch();
    };
  }

  readonly reload = (): void => {
    this.#isWanted = true;
    if (!this.#isBusy) void this.#run();
  };

  async #run(): Promise<void> {
    this.#isBusy = true;
    while (this.#isWanted && !this.#isStopped) {
      this.#isWanted = false;
      this.outcome = await this.#attempt();
      if (!this.#isStopped) this.onChange();
      await pause(this.pauseMs);
    }
    this.#isBusy = false;
  }

  async #attempt(): Promise<Outcome<T>> {
    try {
      return { state: 'ready', value: await this.load() };
    } catch (error) {
      const status = error instanceof HoldfastError ? (error.status ?? 503) : 400;
      if (status < 500 && status !== 429) return { state: 'failed', error };
      setTimeout(this.reload, RETRY_MS);
      return this.outcome.state === 'ready' ? { ...this.outcome, error } : { state: 'failed', error };
    }
  }
}
