export type McpCallState =
  /** A request waits for its result, as far as anyone has said. */
  | 'awaited'
  /** The client gave up, or lost its connection, before it had the result. */
  | 'abandoned'
  | 'delivered'
  /** The client was told that it is not known whether the call took effect. */
  | 'unsure'
  /** A later call has taken over its idempotency key. */
  | 'replaced';

/** Whether the result of a turn that an MCP client asked for has reached that client. */
export interface McpCallsTable {
  turnId: string;
  /** A digest of what makes another call a repeat of this one: the client's key, or else `work`. */
  identity: string;
  /** A digest of who called which tool, where, and with what input. */
  work: string;
  state: McpCallState;
  /** A digest that names the latest request for its result. The rest is about that request. */
  request: string;
  clientSession: string;
  /** The identity of the process that serves it, as JSON. */
  process: string;
  /** By that process's clock. */
  askedAt: number;
}
