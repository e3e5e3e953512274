// Before 2026 a server's request for input does not say which call it belongs to.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';

export interface Line {
  ask(params: ElicitRequestParams, withdrawn?: AbortSignal): Promise<ElicitResult>;
  /** Set if a request that may have been this call's was turned away. */
  missedRequest: boolean;
}

/** Over Streamable HTTP a request comes on its call's own response, which is read in the call's context. */
const origin = new AsyncLocalStorage<{ board: Switchboard; line: Line }>();

export class Switchboard {
  private readonly lines = new Set<Line>();
  /** The server may still be working on a call that was given up, and ask on its behalf. */
  private hasAbandoned = false;

  constructor(private readonly retire: () => void) {}

  async during<Result>(line: Line, call: () => Promise<Result>): Promise<Result> {
    this.lines.add(line);
    try {
      return await origin.run({ board: this, line }, call);
    } finally {
      this.lines.delete(line);
    }
  }

  noteAbandoned(): void {
    this.hasAbandoned = true;
  }

  /** A request whose call is in any doubt reaches nobody. */
  async route(params: ElicitRequestParams, withdrawn: AbortSignal): Promise<ElicitResult> {
    const known = origin.getStore();
    if (known?.board === this)
      return this.lines.has(known.line) ? known.line.ask(params, withdrawn) : { action: 'cancel' };
    const [only] = this.lines;
    if (only && this.lines.size === 1 && !this.hasAbandoned) return only.ask(params, withdrawn);
    for (const line of this.lines) line.missedRequest = true;
    if (only && this.hasAbandoned) this.retire();
    return { action: 'cancel' };
  }
}
