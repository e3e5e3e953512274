import { z } from 'zod';
import { EFFORTS } from '../openai/models.js';
import { PDF_FILE } from '../openai/pdf-file.js';

const name = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
const id = z.string().min(1).max(40);
const text = z.strictObject({ type: z.literal('text'), text: z.string().min(1) });
const image = z.strictObject({
  type: z.literal('image_url'),
  image_url: z.strictObject({ url: z.string() }),
});
const file = z.strictObject({ type: z.literal('file'), file: z.strictObject(PDF_FILE) });
const call = z.strictObject({
  id,
  type: z.literal('function'),
  function: z.strictObject({ name, arguments: z.string() }),
  extra_content: z.strictObject({ google: z.strictObject({ thought_signature: z.string() }) }).optional(),
});

const message = z.discriminatedUnion('role', [
  z.strictObject({ role: z.enum(['system', 'developer']), content: z.string() }),
  z.strictObject({
    role: z.literal('user'),
    content: z.union([z.string().min(1), z.array(z.discriminatedUnion('type', [text, image, file])).min(1)]),
  }),
  z.strictObject({
    role: z.literal('assistant'),
    content: z.string().nullish(),
    reasoning_content: z.string().optional(),
    reasoning: z.string().optional(),
    tool_calls: z.array(call).min(1).optional(),
  }),
  z.strictObject({
    role: z.literal('tool'),
    tool_call_id: id,
    content: z.union([z.string(), z.array(text)]),
  }),
]);

const tool = z.strictObject({
  type: z.literal('function'),
  function: z.strictObject({
    name,
    description: z.string().optional(),
    parameters: z.record(z.string(), z.unknown()),
  }),
});

export const chatBody = z.strictObject({
  model: z.string().min(1),
  max_tokens: z.int().min(1).optional(),
  max_completion_tokens: z.int().min(1).optional(),
  stream: z.literal(true, 'the mock only streams'),
  stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
  messages: z.array(message).min(1),
  tools: z.array(tool).min(1).max(128).optional(),
  tool_choice: z.enum(['auto', 'none', 'required']).optional(),
  parallel_tool_calls: z.boolean().optional(),
  reasoning_effort: z.enum(EFFORTS).nullish(),
  prompt_cache_key: z.string().max(64).optional(),
  store: z.boolean().optional(),
});

export type ChatBody = z.infer<typeof chatBody>;
export type ChatMessage = ChatBody['messages'][number];
