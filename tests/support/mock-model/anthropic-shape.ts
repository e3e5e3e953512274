import { z } from 'zod';

const cache_control = z
  .strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() })
  .optional();
const id = z.string().regex(/^[a-zA-Z0-9_-]+$/);
const object = z.record(z.string(), z.unknown());

const text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  cache_control,
});
const image = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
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
    content: blocksOf(z.discriminatedUnion('type', [text, image, result])),
  }),
  z.strictObject({
    role: z.literal('assistant'),
    content: blocksOf(z.discriminatedUnion('type', [text, use, thinking, redacted])),
  }),
]);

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
        cache_control,
      }),
    )
    .optional(),
  tool_choice: z.strictObject({ type: z.enum(['auto', 'any', 'none']) }).optional(),
  thinking: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.enum(['adaptive', 'disabled']) }),
      z.strictObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024) }),
    ])
    .optional(),
});

export type AnthropicBody = z.infer<typeof anthropicBody>;
export type AnthropicMessage = AnthropicBody['messages'][number];
export type AnthropicBlock = AnthropicMessage['content'][number];
