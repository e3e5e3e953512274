import type {
  ClaimRequest,
  ClaimView,
  ClientCallResult,
  ClientCallsPage,
  ClientCallView,
} from '../contract/client-tools.js';
import { randomKey } from './platform.js';
import { pathTo, type Transport } from './transport.js';

export interface ClientCallsQuery {
  session?: string;
  turn?: string;
  tools?: string[];
  /** Only those that wait or are claimed. */
  open?: boolean;
  /** Only those that this token could claim now. */
  claimable?: boolean;
}

export interface Waiting {
  waitMs?: number;
  signal?: AbortSignal;
}

/** The calls to client tools, one step at a time. `clientTools` does these steps for you. */
export class ClientCalls {
  constructor(private readonly transport: Transport) {}

  /** Oldest first, and without their results. */
  list({ tools, ...query }: ClientCallsQuery = {}): Promise<ClientCallView[]> {
    return this.transport.list('/v1/client-calls', 'calls', { ...query, tools: tools?.join(',') });
  }

  /** With `waitMs`, it waits for there to be one. */
  page(
    { tools, ...query }: ClientCallsQuery & { limit?: number; after?: string } = {},
    { waitMs, signal }: Waiting = {},
  ): Promise<ClientCallsPage> {
    const all = { ...query, tools: tools?.join(','), wait: waitMs };
    return this.transport.json('GET', '/v1/client-calls', { query: all, signal });
  }

  /** With `waitMs`, it waits for the call to end. */
  get(id: string, { waitMs, signal }: Waiting = {}): Promise<ClientCallView> {
    return this.transport.json('GET', pathTo('client-calls', id), { query: { wait: waitMs }, signal });
  }

  /**
   * Claims the oldest waiting call, through any restart of the service. `signal` only ends the wait for a service that
   * is away: a request that was abandoned might have claimed a call, which nobody would then run.
   */
  claim(request: Partial<ClaimRequest> = {}, { waitMs, signal }: Waiting = {}): Promise<ClaimView> {
    const call = { body: { ...request, key: request.key ?? randomKey() }, query: { wait: waitMs } };
    return this.transport.retryWhileAway(
      () => this.transport.json('POST', '/v1/client-calls/claim', call),
      signal,
    );
  }

  /**
   * Resolves once the result is stored, through any restart of the service.
   * @throws {HoldfastError} with the code `conflict` if the call has ended, or has another result.
   */
  complete(id: string, result: ClientCallResult, signal?: AbortSignal): Promise<ClientCallView> {
    return this.transport.retryWhileAway(
      () => this.transport.json('POST', pathTo('client-calls', id, 'result'), { body: result, signal }),
      signal,
    );
  }
}
