/** A server could not be reached, so nothing was asked of it. */
export class Unavailable extends Error {
  override readonly name: string = 'Unavailable';

  constructor(
    message: string,
    readonly kind: 'failed' | 'silent' | 'needs_login' = 'failed',
  ) {
    super(message);
  }
}

/** `fetch` says only "fetch failed"; the reason is in its causes. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause instanceof Error ? explain(error.cause) : '';
  const message = error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
  return (message.includes(cause) ? message : `${message}: ${cause}`).slice(0, 2000);
}
