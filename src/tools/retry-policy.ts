// Which of a custom tool's errors are worth another attempt, and how long to wait for it.
import { z } from 'zod';

const MOST_ATTEMPTS = 100;
const LONGEST_BACKOFF_MS = 24 * 3_600_000;
const DEFAULT_BACKOFF_MS = 1000;
const DEFAULT_MAX_BACKOFF_MS = 300_000;
/** So that calls which failed together do not all come back together. */
const JITTER = 0.1;

/** Calls a tool again after an error that its `call` threw. A crash follows `recovery` instead. */
export interface RetryPolicy {
  /** In all, the first included. At most 100. */
  attempts: number;
  /**
   * True if it is safe and useful to call the tool again: the error left no effect, or the effect is tied to the
   * `idempotencyKey`. `{ afterMs }` also chooses the pause, as from a `Retry-After` header. It must not be async.
   */
  when(error: unknown): boolean | { afterMs: number };
  /** The first pause, 1,000 by default. Each further one is twice as long. */
  backoffMs?: number;
  /** The longest of those pauses: five minutes by default, or `backoffMs` if that is more. */
  maxBackoffMs?: number;
}

const pause = z.number().min(1).max(LONGEST_BACKOFF_MS).optional();

export const retryPolicySchema = z.strictObject({
  attempts: z.int().min(1).max(MOST_ATTEMPTS),
  when: z.custom(
    (value) => typeof value === 'function',
    'must be a function that says which errors are safe to retry',
  ),
  backoffMs: pause,
  maxBackoffMs: pause,
});

export const retryAnswerSchema = z.union([z.boolean(), z.object({ afterMs: z.number() })]).nullish();

/** The pause after the attempt with this number. `afterMs` is one that the tool has chosen. */
export function pauseAfter(policy: RetryPolicy, attempt: number, afterMs?: number): number {
  const { backoffMs = DEFAULT_BACKOFF_MS, maxBackoffMs = Math.max(DEFAULT_MAX_BACKOFF_MS, backoffMs) } =
    policy;
  const least = afterMs ?? Math.min(backoffMs * 2 ** (attempt - 1), maxBackoffMs);
  return Math.ceil(Math.min(Math.max(least, 0) * (1 + Math.random() * JITTER), LONGEST_BACKOFF_MS));
}
