import type { McpCallRequest, McpCallView, McpDelivery } from '../contract/mcp-calls.js';
import type { Transport } from './transport.js';

/** For a server that offers Holdfast's tools over MCP, as `holdfast mcp` does. */
export class McpCalls {
  constructor(private readonly transport: Transport) {}

  /** Starts a turn of one call, or gives the turn of the call that it repeats. */
  submit(request: McpCallRequest, waitMs?: number): Promise<McpCallView> {
    return this.transport.keyed('/v1/mcp-calls', { body: request, query: { wait: waitMs } });
  }

  /** Says what became of a request. One that has no call is passed over. */
  async report(delivery: McpDelivery): Promise<void> {
    await this.transport.json('POST', '/v1/mcp-calls/delivery', { body: delivery });
  }
}
