import { watch, type FSWatcher } from 'node:fs';
import { MachineryError } from '../errors/machinery-error.js';
import { statePath } from './state.js';

const FIRST_POLL_MS = 10;
const LAST_POLL_MS = 250;
const GLANCE_MS = 250;
const RARE_POLL_MS = 5000;

const underWay = new Set<Sleeper>();

/** Fails every wait that is under way, for a worker that stops. The commands go on, and a retry attaches to them. */
export function abandonWatches(): void {
  for (const sleeper of underWay) sleeper.abandon();
}

interface Pace {
  lastPollMs?: number;
  /** A test that costs far less than `check`, made a few times a second. With it, polls are rare. */
  hasNews?: () => boolean;
}

/**
 * Calls `check` until it returns something: whenever the spool's state changes, and on a poll that backs off.
 * The poll notices new output and a dead supervisor, and is all there is when the system has no watches left.
 * @throws the signal's reason once it is aborted.
 */
export async function watchSpool<Result>(
  spool: string,
  check: () => Result | undefined | Promise<Result | undefined>,
  signal?: AbortSignal,
  { lastPollMs = LAST_POLL_MS, hasNews }: Pace = {},
): Promise<Result> {
  const sleeper = new Sleeper(signal);
  let watcher: FSWatcher | undefined;
  let stopGlancing: (() => void) | undefined;
  try {
    // Many waits are over before they begin, and need no watch.
    const atOnce = await check();
    if (atOnce !== undefined) return atOnce;
    watcher = tryToWatch(statePath(spool), sleeper.wake);
    if (watcher && hasNews) stopGlancing = glanceOften(() => hasNews() && sleeper.wake());
    const [first, last] = stopGlancing ? [RARE_POLL_MS, RARE_POLL_MS] : [FIRST_POLL_MS, lastPollMs];
    for (let pause = first; ; pause = Math.min(last, pause * 1.5)) {
      const result = await check();
      if (result !== undefined) return result;
      signal?.throwIfAborted();
      await sleeper.sleep(pause);
    }
  } finally {
    stopGlancing?.();
    watcher?.close();
    sleeper.close();
  }
}

/** Waits until `event` has settled, the signal is aborted or the time is over. Like a watch, it can be abandoned. */
export async function waitBriefly(event: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<void> {
  const sleeper = new Sleeper(signal);
  event.then(sleeper.wake, sleeper.wake);
  await sleeper.sleep(ms).finally(() => sleeper.close());
  sleeper.throwIfAbandoned();
}

/** A wake that comes between two sleeps ends the next one at once. */
class Sleeper {
  #isWoken = false;
  #isAbandoned = false;
  #resume: (() => void) | undefined;

  constructor(private readonly signal?: AbortSignal) {
    underWay.add(this);
    signal?.addEventListener('abort', this.wake);
  }

  readonly wake = (): void => {
    this.#isWoken = true;
    this.#resume?.();
  };

  abandon(): void {
    this.#isAbandoned = true;
    this.wake();
  }

  throwIfAbandoned(): void {
    if (this.#isAbandoned) throw new MachineryError('The worker has stopped');
  }

  async sleep(ms: number): Promise<void> {
    this.throwIfAbandoned();
    let timer: NodeJS.Timeout | undefined;
    if (!this.#isWoken)
      await new Promise<void>((resolve) => {
        this.#resume = resolve;
        timer = setTimeout(resolve, ms);
      });
    clearTimeout(timer);
    this.#isWoken = false;
  }

  close(): void {
    underWay.delete(this);
    this.signal?.removeEventListener('abort', this.wake);
  }
}

const glances = new Set<() => void>();
let ticker: NodeJS.Timeout | undefined;

/** All share one timer, since waking up costs more than a glance. Returns what stops it. */
function glanceOften(glance: () => void): () => void {
  glances.add(glance);
  ticker ??= setInterval(() => glances.forEach((one) => one()), GLANCE_MS);
  return () => {
    glances.delete(glance);
    if (glances.size > 0) return;
    clearInterval(ticker);
    ticker = undefined;
  };
}

function tryToWatch(path: string, onChange: () => void): FSWatcher | undefined {
  try {
    return watch(path, onChange).on('error', onChange);
  } catch {
    return undefined;
  }
}
