import { z } from 'zod';

const cache_control = z
  .strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() })
  .optional();
const id = z.string().regex(/^[a-zA-Z0-9_-]+$/);
const object = z.record(z.string(), z.unknown());

const text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  citations: z.null().optional(),
  cache_control,
});
const image = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
  cache_control,
});
const document = z.strictObject({
  type: z.literal('document'),
  source: z.strictObject({
    type: z.literal('base64'),
    media_type: z.literal('application/pdf'),
    data: z.base64().startsWith('JVBERi'),
  }),
  cache_control,
});
const result = z.strictObject({
  type: z.literal('tool_result'),
  tool_use_id: id,
  content: z.union([z.string(), z.array(z.discriminatedUnion('type', [text, image]))]).optional(),
  is_error: z.boolean().optional(),
  cache_control,
});
const use = z.strictObject({
  type: z.literal('tool_use'),
  id,
  name: z.string().min(1).max(200),
  input: object,
  caller: z.strictObject({ type: z.literal('direct') }).optional(),
  cache_control,
});
const thinking = z.strictObject({
  type: z.literal('thinking'),
  thinking: z.string(),
  signature: z.string(),
});
const redacted = z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() });

function blocksOf<Block extends z.ZodType>(block: Block) {
  return z.preprocess(
    (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content),
    z.array(block).min(1, 'all messages must have non-empty content'),
  );
}

const message = z.discriminatedUnion('role', [
  z.strictObject({
    role: z.literal('user'),
    content: blocksOf(z.discriminatedUnion('type', [text, image, document, result])),
  }),
  z.strictObject({
    role: z.literal('assistant'),
    content: blocksOf(z.discriminatedUnion('type', [text, use, thinking, redacted])),
  }),
]);

const display = z.enum(['summarized', 'omitted']).nullish();
const block_binding = z
  .strictObject({ prefix_mismatch_behavior: z.enum(['error', 'drop_block']).nullish() })
  .nullish();
const disable_parallel_tool_use = z.boolean().optional();

export const anthropicBody = z.strictObject({
  model: z.string().min(1),
  max_tokens: z.int().min(1),
  stream: z.literal(true, 'the mock only streams'),
  system: blocksOf(text).optional(),
  messages: z.array(message).min(1, 'at least one message is required'),
  tools: z
    .array(
      z.strictObject({
        name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
        description: z.string().optional(),
        input_schema: object,
        type: z.literal('custom').nullish(),
        eager_input_streaming: z.boolean().nullish(),
        cache_control,
      }),
    )
    .optional(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('none') }),
      z.strictObject({ type: z.enum(['auto', 'any']), disable_parallel_tool_use }),
      z.strictObject({ type: z.literal('tool'), name: z.string(), disable_parallel_tool_use }),
    ])
    .optional(),
  output_config: z
    .strictObject({ effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish() })
    .optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  cache_control,
  thinking: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.enum(['disabled', 'between_tools']) }),
      z.strictObject({ type: z.literal('adaptive'), display, block_binding }),
      z.strictObject({
        type: z.literal('enabled'),
        budget_tokens: z.int().min(1024),
        display,
        block_binding,
      }),
    ])
    .optional(),
});

export type AnthropicBody = z.infer<typeof anthropicBody>;
export type AnthropicMessage = AnthropicBody['messages'][number];
export type AnthropicBlock = AnthropicMessage['content'][number];
