// The pause between two attempts of a tool that has a retry policy. The call is parked meanwhile. The store says that
// the next attempt is due, and stops saying so before it begins, so a crash within an attempt is never taken for a pause.
import { textOf } from '../models/messages.js';
import type { CallScope } from '../runtime/scope.js';
import { getCall, updateOpenCall } from '../store/calls.js';
import { emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import type { Store } from '../store/store.js';
import type { Backoff, Execution } from '../store/tables/calls.js';
import { startOf } from '../text/clip.js';
import type { CallOutcome } from '../workflows/protocol.js';

const TOPIC = 'retry';
const ERROR_CHARS = 1000;

/** An attempt that has failed, and has asked for another. */
export class FailedAttempt {
  readonly backoff: Required<Backoff>;

  constructor(attempt: number, { content }: Execution, pauseMs: number) {
    const error = startOf(textOf(content), ERROR_CHARS).toWellFormed();
    this.backoff = { failures: attempt, next: { dueAt: Date.now() + pauseMs, error } };
  }
}

export async function readBackoff({ db }: Store, key: string): Promise<Backoff | undefined> {
  return fromJson((await getCall(db, key)).backoff);
}

export async function startBackoff(
  store: Store,
  scope: CallScope,
  { backoff }: FailedAttempt,
): Promise<CallOutcome> {
  const { key } = scope.call;
  const { failures, next } = backoff;
  await store.write(async (tx) => {
    // A write that seemed to fail may have been stored, and the next attempt may have begun since.
    if ((fromJson((await getCall(tx.db, key)).backoff)?.failures ?? 0) >= failures) return;
    await updateOpenCall(tx, key, { backoff: toJson(backoff), waitsFor: TOPIC });
    const seconds = Math.max(1, Math.round((next.dueAt - Date.now()) / 1000));
    const text = `${fromJson(scope.call.name)} is tried again in ${seconds} s. Attempt ${failures}: ${next.error}`;
    await emit(tx, scope, { type: 'notice', text });
  });
  return parkUntil(next.dueAt);
}

export function parkUntil(dueAt: number): CallOutcome {
  return { next: 'park', wakeAfterMs: dueAt - Date.now() };
}

export async function endBackoff(store: Store, key: string, { failures }: Backoff): Promise<void> {
  await store.write((tx) => updateOpenCall(tx, key, { backoff: toJson({ failures }), waitsFor: null }));
}

/** For a call that ends in a pause. */
export function explainNoRetry(cause: string, failures: number, error: string): string {
  return `The call was not tried again: ${cause}. Attempt ${failures} had ended with: ${error}`;
}
