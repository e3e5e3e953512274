import { z } from 'zod';
import { EFFORTS } from '../openai/models.js';
import { PDF_FILE } from '../openai/pdf-file.js';

const name = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
const call_id = z.string().min(1).max(64);
const status = z.enum(['in_progress', 'completed', 'incomplete']).optional();
const idOf = (prefix: string) =>
  z.string().max(64).startsWith(prefix, `Expected an ID that begins with '${prefix}'`);

const inputContent = z.union([
  z.string(),
  z.array(
    z.discriminatedUnion('type', [
      z.strictObject({ type: z.literal('input_text'), text: z.string() }),
      z.strictObject({ type: z.literal('input_file'), ...PDF_FILE }),
      z.strictObject({
        type: z.literal('input_image'),
        image_url: z.string(),
        detail: z.enum(['low', 'high', 'auto', 'original']).optional(),
      }),
    ]),
  ),
]);

const outputContent = z.union([
  z.string(),
  z.array(
    z.discriminatedUnion('type', [
      z.strictObject({
        type: z.literal('output_text'),
        text: z.string(),
        annotations: z.array(z.unknown()).optional(),
        logprobs: z.array(z.unknown()).optional(),
      }),
      z.strictObject({ type: z.literal('refusal'), refusal: z.string() }),
    ]),
  ),
]);

const message = z.discriminatedUnion('role', [
  z.strictObject({
    type: z.literal('message'),
    role: z.enum(['user', 'system', 'developer']),
    content: inputContent,
  }),
  z.strictObject({
    type: z.literal('message'),
    role: z.literal('assistant'),
    id: idOf('msg').optional(),
    content: outputContent,
    phase: z.enum(['commentary', 'final_answer']).nullish(),
    status,
  }),
]);

const item = z.preprocess(
  // A message may leave out its type.
  (given) => (typeof given === 'object' ? { type: 'message', ...given } : given),
  z.discriminatedUnion('type', [
    message,
    z.strictObject({
      type: z.literal('reasoning'),
      id: idOf('rs'),
      summary: z.array(z.strictObject({ type: z.literal('summary_text'), text: z.string() })),
      content: z.array(z.unknown()).max(0).optional(),
      encrypted_content: z.string().nullish(),
      status,
    }),
    z.strictObject({
      type: z.literal('function_call'),
      id: idOf('fc').optional(),
      call_id,
      name,
      arguments: z.string(),
      status,
    }),
    z.strictObject({ type: z.literal('function_call_output'), call_id, output: inputContent, status }),
  ]),
);

const tool = z.strictObject({
  type: z.literal('function'),
  name,
  description: z.string().nullish(),
  parameters: z.record(z.string(), z.unknown()),
  strict: z.boolean().nullish(),
});

export const responsesBody = z.strictObject({
  model: z.string().min(1),
  stream: z.literal(true, 'the mock only streams'),
  instructions: z.string().nullish(),
  input: z.preprocess(
    (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
    z.array(item).min(1),
  ),
  tools: z.array(tool).optional(),
  tool_choice: z
    .union([z.enum(['auto', 'none', 'required']), z.strictObject({ type: z.literal('function'), name })])
    .optional(),
  parallel_tool_calls: z.boolean().nullish(),
  max_output_tokens: z.int().min(16).optional(),
  reasoning: z
    .strictObject({
      effort: z.enum(EFFORTS).nullish(),
      summary: z.enum(['auto', 'concise', 'detailed']).nullish(),
      context: z.enum(['auto', 'current_turn', 'all_turns']).nullish(),
    })
    .nullish(),
  include: z.array(z.literal('reasoning.encrypted_content')).nullish(),
  store: z.boolean().nullish(),
  previous_response_id: z.string().nullish(),
  prompt_cache_key: z.string().max(64).nullish(),
  truncation: z.enum(['auto', 'disabled']).nullish(),
});

export type ResponsesBody = z.infer<typeof responsesBody>;
export type InputItem = ResponsesBody['input'][number];

export function isFromModel(item: InputItem): boolean {
  return item.type === 'message' ? item.role === 'assistant' : item.type !== 'function_call_output';
}
