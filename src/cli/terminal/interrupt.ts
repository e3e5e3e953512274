/** The exit code of a command that Ctrl-C has ended. */
export const INTERRUPTED = 130;

/** Runs `watch` with a signal that the first Ctrl-C aborts. A second one ends the process, as usual. */
export async function untilInterrupted<T>(
  watch: (signal: AbortSignal) => Promise<T>,
): Promise<{ last: T; wasInterrupted: boolean }> {
  const watching = new AbortController();
  const leave = (): void => watching.abort();
  process.once('SIGINT', leave);
  try {
    return { last: await watch(watching.signal), wasInterrupted: watching.signal.aborted };
  } finally {
    process.off('SIGINT', leave);
  }
}
