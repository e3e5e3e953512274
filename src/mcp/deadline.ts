import { LONGEST_TIMER_MS } from '../config/longest-timer.js';
import { unlessAborted } from '../tools/unless-aborted.js';

/** A time limit that stands still while a person is being asked. */
export class Deadline {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private timer: NodeJS.Timeout | undefined;
  private resumedAt = 0;
  /** It starts out paused. */
  private pauses = 1;

  constructor(
    private remainingMs: number,
    private readonly expired: () => Error,
  ) {}

  resume(): void {
    this.pauses -= 1;
    if (this.pauses > 0) return;
    this.resumedAt = performance.now();
    this.timer = setTimeout(
      () => this.fail(this.expired()),
      Math.min(Math.max(this.remainingMs, 0), LONGEST_TIMER_MS),
    );
  }

  pause(): void {
    if (this.pauses === 0) this.remainingMs -= performance.now() - this.resumedAt;
    this.pauses += 1;
    clearTimeout(this.timer);
  }

  async pausing<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.pause();
    try {
      return await unlessAborted(wait(), this.signal);
    } finally {
      this.resume();
    }
  }

  fail(reason: unknown): void {
    this.controller.abort(reason);
  }
}
