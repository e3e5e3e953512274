// Holdfast's processes are detached, so Ctrl-C would leave a benchmark's service running.
import { constants } from 'node:os';

const pending = new Set<() => Promise<unknown>>();
let interruption: Promise<unknown> | undefined;

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.on(signal, () => {
    interruption ??= Promise.allSettled([...pending].map((cleanUp) => cleanUp())).then(() =>
      process.exit(128 + constants.signals[signal]),
    );
  });
}

/** Like `try` and `finally`, but a signal cleans up too. */
export async function withCleanUp<T>(cleanUp: () => Promise<unknown>, work: () => Promise<T>): Promise<T> {
  pending.add(cleanUp);
  try {
    return await work();
  } finally {
    await (interruption ?? cleanUp());
    pending.delete(cleanUp);
  }
}
