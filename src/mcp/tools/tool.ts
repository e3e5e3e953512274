import { join } from 'node:path';
import { z } from 'zod';
import { capped, clip } from '../../text/clip.js';
import { isObject } from '../../text/json.js';
import { buildTool } from '../../tools/build-tool.js';
import type { ToolContext } from '../../tools/context.js';
import type { Tool } from '../../tools/tool.js';
import type { McpAccess } from '../access.js';
import { callMcpTool } from '../call.js';
import type { McpProgress } from '../connection/exchange.js';
import { UP_FRONT_CHARS, type McpToolDescriptor } from './descriptor.js';
import { renderOutput, type McpOutput } from './output.js';
import { validatorFor } from './validate.js';

/** Finds the servers of the turn that a call belongs to. It is called only when a tool runs. */
export type Reach = (context: ToolContext<never>) => McpAccess | Promise<McpAccess>;

/** About 25,000 tokens. */
export const RESULT_CHARS = 100_000;

type Input = Record<string, unknown>;

export function toolFromDescriptor(
  descriptor: McpToolDescriptor,
  reach: Reach,
): Tool<Input, McpOutput, McpProgress> {
  const { name, alias, server, tool, hints, trustHints, fingerprint } = descriptor;
  return buildTool<Input, McpOutput, McpProgress>({
    name,
    aliases: alias ? [alias] : [],
    description: capped(descriptor.description, UP_FRONT_CHARS),
    input: inputOf(descriptor),
    formatSchemaError: ({ issues }) =>
      [`The input for ${name} is not valid:`, ...issues.map(({ message }) => `- ${message}`)].join('\n'),
    recovery: trustHints && (hints.readOnly || hints.idempotent) ? 'repeat' : 'unknown',
    maxResultSizeChars: RESULT_CHARS,
    // Being read-only earns permissions, which no server may claim for itself.
    isReadOnly: false,
    isConcurrencySafe: trustHints && hints.readOnly,
    isDestructive: !trustHints || hints.destructive,
    summary: (input) => clip(JSON.stringify(input), 200),
    describeForClassifier: (input) => JSON.stringify(input),
    async call(input, context) {
      const data = await callMcpTool(await reach(context), {
        server,
        tool,
        input,
        fingerprint,
        signal: context.signal,
        idempotencyKey: context.idempotencyKey,
        saveAs: join(context.outputs, context.idempotencyKey),
        progress: (update) => context.progress(update),
      });
      return { data, ...(data.isError && { errorKind: 'failed' as const }) };
    },
    render: renderOutput,
  });
}

/** Judges by the server's schema, and converts to the one for models. */
function inputOf({ inputSchema, modelSchema = inputSchema }: McpToolDescriptor): z.ZodType<Input> {
  const validate = validatorFor({ ...inputSchema, type: 'object' });
  const input = z.unknown().superRefine((value, context) => {
    for (const message of isObject(value) ? validate(value) : ['the input must be an object'])
      context.addIssue({ code: 'custom', message });
  });
  return input.meta(modelSchema) as z.ZodType<Input>;
}
