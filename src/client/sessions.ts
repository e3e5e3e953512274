import type { SessionView } from '../server/schemas/sessions.js';
import type { Transport } from './transport.js';

export class Sessions {
  constructor(private readonly transport: Transport) {}

  list(): Promise<SessionView[]> {
    return this.transport.list('/v1/sessions', 'sessions');
  }
}
