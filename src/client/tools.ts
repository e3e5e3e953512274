import type { CallsQuery, CallView, ToolsRequest, ToolsView } from '../server/schemas/tools.js';
import type { Transport } from './transport.js';

export class Tools {
  constructor(private readonly transport: Transport) {}

  /** The tools that a turn with this directory, session and flags would have, ready to be shown to a model. */
  list(request: ToolsRequest): Promise<ToolsView> {
    return this.transport.json('POST', '/v1/tools/list', { body: request });
  }

  /** The latest calls of a session, newest first, or the call that started a job. */
  async calls(query: CallsQuery): Promise<CallView[]> {
    return (await this.transport.json<{ calls: CallView[] }>('GET', '/v1/tools/calls', { query })).calls;
  }
}
