import { z } from 'zod';
import { effortSchema, thinkingSchema } from '../config/options/models.js';
import { MODES } from '../config/settings.js';
import type { ResultContent } from '../models/messages.js';
import { errorKind } from '../tools/call.js';
import { approvalView } from './approvals.js';
import { attachments } from './attachments.js';
import { absolutePath, name } from './basics.js';
import { clientToolDeclarations } from './client-tools.js';
import { placement } from './hosts.js';
import { callFormat, loopRequest } from './loop.js';
import { metadata, metadataView } from './metadata.js';

const rules = z.array(z.string()).optional();
const systemText = z.string().max(100_000).optional();

export const settingsFlags = {
  mode: z.enum(MODES).optional(),
  allow: rules,
  ask: rules,
  deny: rules,
  settingsFile: absolutePath.optional(),
  mcpConfigFiles: z.array(absolutePath).optional(),
  trust: z.boolean().optional(),
  sandbox: z.boolean().optional(),
  restricted: z.boolean().optional(),
  tools: z.array(z.string()).optional(),
};

export const turnRequest = z.strictObject({
  calls: z.unknown().optional().describe('Calls, tool_use blocks, tool_calls or an assistant message'),
  prompt: z.string().optional(),
  system: systemText.describe(
    "Replaces Holdfast's role in the system prompt. Later turns keep it; empty undoes it",
  ),
  appendSystem: systemText.describe('Ends the system prompt. Later turns keep it; empty undoes it'),
  attachments,
  outputSchema: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('With `prompt`: a JSON Schema. The turn completes only with an `output` that fits it'),
  model: name
    .optional()
    .describe("PROVIDER/NAME or an alias. By default the session's, the settings', or one whose key is set"),
  fallbackModel: name.optional().describe('Takes over if the model is overloaded, keeps failing or refuses'),
  thinking: thinkingSchema.optional(),
  effort: effortSchema.optional(),
  maxSteps: z.int().positive().optional().describe("Responses of the model, counting sub-agents'"),
  maxTokens: z.int().positive().optional().describe('Input, cached or not, and output'),
  maxCost: z
    .number()
    .positive()
    .optional()
    .describe('In dollars, by the catalogue or the `prices` in the settings'),
  session: name.optional().describe('Created on first use; its turns queue'),
  key: name.optional().describe('Makes submitting twice harmless'),
  cwd: absolutePath.optional().describe('Moves an existing session that was started elsewhere'),
  defaultCwd: absolutePath.optional().describe('Used only by a new session without `cwd`'),
  env: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "For commands and hooks; the worker's by default, and on any host but the API's own. With the home's own token, its model keys are used too, and never stored",
    ),
  clientTools: clientToolDeclarations
    .optional()
    .describe('Tools that your own process runs. Their calls wait in /v1/client-calls'),
  keepGoing: z.boolean().optional(),
  loop: loopRequest.optional(),
  metadata: metadata.optional(),
  ...placement,
  ...settingsFlags,
});
export type TurnRequest = z.input<typeof turnRequest>;

const image = z.object({
  type: z.literal('image'),
  source: z.object({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
});

const content: z.ZodType<ResultContent> = z.union([
  z.string(),
  z.array(z.union([z.object({ type: z.literal('text'), text: z.string() }), image])),
]);

export const resultView = z.object({
  id: z.string(),
  name: z.string(),
  content,
  isError: z.boolean(),
  errorKind: errorKind.optional(),
});
export type ResultView = z.infer<typeof resultView>;

export const usageView = z.object({
  steps: z.number(),
  requests: z.number().describe('Steps, summaries, the classifier, and responses that were discarded'),
  inputTokens: z.number().describe('Without those read from or written to the cache'),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  cost: z.number().optional().describe('Absent if a model that was used has no price'),
  estimated: z.boolean().optional().describe('The server gave no count for some request'),
});
export type UsageView = z.infer<typeof usageView>;

export const turnView = z.object({
  session: z.string(),
  turn: z.string(),
  kind: z.enum(['exec', 'run']),
  format: callFormat.optional().describe('As its `loop` said'),
  metadata: metadataView,
  host: z.string().optional().describe('Where its session is'),
  hostAway: z
    .string()
    .optional()
    .describe('Present while a running turn waits for that host; says since when'),
  status: z.enum(['running', 'completed', 'failed', 'cancelled']),
  model: z.string().optional().describe('The one that answered last, or else the one that is asked'),
  waitingForKey: z
    .string()
    .optional()
    .describe("Present while the worker lacks the model's key; says what to do"),
  retrying: z
    .object({ error: z.string(), failures: z.int(), nextTryAt: z.string() })
    .optional()
    .describe('Present from a failed request to the model until the next answer'),
  delay: z
    .object({ reason: z.string(), nextTryAt: z.string().optional() })
    .optional()
    .describe(
      "Why the open turn cannot go on: its host is away, it lacks a key, or the model's API fails or is busy",
    ),
  text: z.string().optional().describe("The model's last words"),
  wantsOutput: z.boolean().optional().describe('Present if it has an `outputSchema`'),
  output: z.unknown().optional().describe('Of a completed turn with an `outputSchema`'),
  results: z.array(resultView).describe('In the order asked'),
  omittedResults: z
    .number()
    .optional()
    .describe('How many earlier results of a long run are only in the transcript'),
  approvals: z.array(approvalView).describe('What a running turn, or one of its sub-agents, waits for'),
  messages: z.array(z.string()).describe("Hook context and task notices, for the caller's own model"),
  notices: z.array(z.string()).describe('For a person'),
  usage: usageView,
  error: z.string().optional(),
  failure: z
    .enum(['auth', 'invalid', 'quota', 'refusal', 'context_full', 'rate_limit', 'overloaded', 'transient'])
    .optional()
    .describe("What kind of failure it was, if it was the model's"),
  stopped: z
    .string()
    .optional()
    .describe('Why it ended before its work was done. It is `completed`, unless it owed an `output`'),
});
export type TurnView = z.infer<typeof turnView>;

export const keyOffer = z.strictObject({
  env: z.record(z.string(), z.string()).optional().describe('Only its model variables are kept, in memory'),
  cwd: absolutePath.optional().describe('Its settings name further providers'),
});
export type KeyOffer = z.input<typeof keyOffer>;
