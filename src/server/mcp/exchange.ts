import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { HoldfastClient, ToolsRequest, ToolsView } from '../../client/index.js';
import { describeIssues } from '../../config/schema-errors.js';
import { InputError } from '../../errors/input-error.js';
import type { Delivery } from './delivery.js';
import type { Progress } from './progress.js';

/** Fixed by whoever configured the client. Nothing in a call can change it. */
export type Scope = Omit<ToolsRequest, 'external'> & { session: string };

/** One `tools/call`, from its arrival to its answer. */
export interface Exchange {
  client: HoldfastClient;
  scope: Scope;
  pool: ToolsView;
  progress: Progress;
  /** For the person who runs the server. */
  tell(text: string): void;
  /** Aborted when nobody waits for the answer any more. */
  signal: AbortSignal;
  delivery: Delivery;
}

export interface Offer {
  definition: McpTool;
  call(input: Record<string, unknown>, exchange: Exchange): Promise<CallToolResult>;
}

/** A tool that the MCP server answers itself, outside the session's queue. */
export function ownOffer<Input extends z.ZodObject>(spec: {
  name: string;
  description: string;
  input: Input;
  readOnly: boolean;
  call(input: z.output<Input>, exchange: Exchange): Promise<CallToolResult>;
}): Offer {
  const { name, description, input, readOnly } = spec;
  return {
    definition: {
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: 'input' }) as McpTool['inputSchema'],
      annotations: hints({ readOnly, unconfined: false }),
    },
    call(raw, exchange) {
      const parsed = input.safeParse(raw);
      if (parsed.success) return spec.call(parsed.data, exchange);
      throw new InputError(`${describeIssues(parsed.error, raw, Object.keys(input.shape)).join('; ')}.`);
    },
  };
}

/** To MCP a tool is destructive unless it only ever adds, which no tool that writes can promise. */
export function hints({
  readOnly,
  unconfined,
}: {
  readOnly: boolean;
  unconfined: boolean;
}): McpTool['annotations'] {
  return { readOnlyHint: readOnly, destructiveHint: !readOnly, openWorldHint: unconfined };
}
