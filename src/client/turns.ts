import type { TurnRequest, TurnView } from '../contract/turns.js';
import { pathTo, type Transport } from './transport.js';

export class Turns {
  constructor(private readonly transport: Transport) {}

  /** Resolves once the turn is stored, or after `waitMs` if it has not ended by then. */
  submit(request: TurnRequest, waitMs?: number, signal?: AbortSignal): Promise<TurnView> {
    return this.transport.keyed('/v1/turns', { body: request, query: { wait: waitMs }, signal });
  }

  get(id: string, signal?: AbortSignal): Promise<TurnView> {
    return this.transport.json('GET', pathTo('turns', id), { signal });
  }

  /** The turn that was submitted with this `key`, if there is one. */
  async find(key: string, signal?: AbortSignal): Promise<TurnView | undefined> {
    return (
      await this.transport.json<{ turn?: TurnView }>('GET', '/v1/turn-keys', { query: { key }, signal })
    ).turn;
  }

  /** Resolves when the turn has ended, however long that takes and however often the service restarts. */
  wait(id: string, signal?: AbortSignal): Promise<TurnView> {
    return this.transport.waitForEnd(pathTo('turns', id), signal);
  }

  /** Resolves once the request is stored. The turn ends when each of its calls has a result. */
  cancel(id: string): Promise<TurnView> {
    return this.transport.json('POST', pathTo('turns', id, 'cancel'));
  }
}
