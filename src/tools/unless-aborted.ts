/** Stops waiting for work that others share, or that cannot be stopped. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((done, fail) => {
    const abort = (): void => fail(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(done, fail).finally(() => signal.removeEventListener('abort', abort));
  });
}
