// What Holdfast's MCP server asks of the API, so that a call which a client repeats runs once.
import { z } from 'zod';
import { name } from './basics.js';
import { toolsRequest } from './tools.js';
import { turnView } from './turns.js';

const request = name.describe("Names one request of one of the token's MCP clients");

const waiter = z.strictObject({
  request,
  session: name.describe("The client's session. A job starts in another"),
  origin: name.describe('The same for a client that comes back, even if its session is not'),
  process: z
    .strictObject({ boot: name, pid: z.int().positive(), startedAt: name })
    .describe('The process that serves the request'),
  askedAt: z.int().min(0).describe("When the request came, in milliseconds by that process's clock"),
});
export type McpWaiter = z.infer<typeof waiter>;

export const mcpCallRequest = toolsRequest.omit({ external: true }).extend({
  call: z.strictObject({ name: z.string(), input: z.record(z.string(), z.unknown()) }),
  readOnly: z.boolean().optional().describe('The tool only reads, whatever its input'),
  key: name.optional().describe("The client's own idempotency key"),
  waiter,
});
export type McpCallRequest = z.input<typeof mcpCallRequest>;

export const mcpCallView = z.object({
  turn: turnView,
  attached: z.boolean().optional().describe('The turn is that of an earlier call, which this one repeats'),
  follows: z
    .string()
    .optional()
    .describe('The turn of an earlier attempt, which was cancelled after it had begun'),
});
export type McpCallView = z.infer<typeof mcpCallView>;

export const mcpDelivery = z.strictObject({
  request,
  outcome: z
    .enum(['delivered', 'lost', 'cancelled'])
    .describe('`lost` leaves the call going, and `cancelled` stops it. Either may follow `delivered`'),
  fetched: name.optional().describe('With `delivered`: the turn, if the request fetched an earlier result'),
});
export type McpDelivery = z.input<typeof mcpDelivery>;
