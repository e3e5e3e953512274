/** The service's refusal, or with the code `unreachable`, no answer at all. */
export class HoldfastError extends Error {
  override readonly name: string = 'HoldfastError';

  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
    /** The connection was lost after it was made. */
    readonly mayHaveArrived: boolean = false,
  ) {
    super(message);
  }
}
