import { z } from 'zod';
import { clientCallStatus } from '../store/tables/client-calls.js';
import { waitMs } from '../tools/builtin/tasks/waiting.js';
import { name, next, numberedPage, wait } from './basics.js';
import { metadataView } from './metadata.js';

const MOST_TOOLS = 64;
const MOST_BLOCKS = 20;

/** Chat Completions takes no longer name. */
const toolName = z.string().regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, "_" or "-"');
const toolNames = z.array(toolName).min(1).max(MOST_TOOLS);
const duration = waitMs.int().min(1);

export const clientToolDeclaration = z.strictObject({
  name: toolName,
  description: z.string().min(1).max(10_000),
  inputSchema: z.record(z.string(), z.unknown()).describe('A JSON Schema of an object'),
  timeoutMs: duration.default(600_000).describe('From when a call is allowed until its deadline'),
  recovery: z
    .enum(['unknown', 'repeat'])
    .default('unknown')
    .describe('With `repeat`, a call whose claim has lapsed is handed out again. Otherwise it never is'),
  claimTimeoutMs: duration
    .optional()
    .describe('With `repeat`: how long a claim lasts unless it is renewed. By default a minute'),
  isReadOnly: z.boolean().optional(),
  isConcurrencySafe: z.boolean().optional().describe('Its calls may be open at the same time as others'),
  isDestructive: z.boolean().optional(),
});
export type ClientToolDeclaration = z.input<typeof clientToolDeclaration>;

export const clientToolDeclarations = z.array(clientToolDeclaration).max(MOST_TOOLS);

const block = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  z.strictObject({
    type: z.literal('image'),
    source: z.strictObject({
      type: z.literal('base64'),
      media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
      data: z.string(),
    }),
  }),
]);

export const clientCallResult = z.strictObject({
  content: z.union([z.string(), z.array(block).max(MOST_BLOCKS)], {
    error: `must be a string, or a list of up to ${MOST_BLOCKS} text and image blocks`,
  }),
  isError: z.boolean().default(false),
});
export type ClientCallResult = z.input<typeof clientCallResult>;

export const clientCallView = z.object({
  id: z.string(),
  session: z.string(),
  turn: z.string(),
  tool: z.string(),
  input: z.record(z.string(), z.unknown()).describe('As it was allowed. It fits the schema'),
  idempotencyKey: z.string().describe('The same for every claim of this call, and for no other call'),
  approvedBy: z.array(z.string()).optional().describe('Who approved it, if anyone was asked'),
  metadata: metadataView,
  status: clientCallStatus,
  claims: z.int().describe('How many times it has been handed out'),
  claimTimeoutMs: z.int().optional().describe('Present if a claim lapses unless it is renewed'),
  createdAt: z.string(),
  deadline: z.string(),
  result: clientCallResult.optional().describe('Not in a list. If the call is `interrupted`, it came late'),
});
export type ClientCallView = z.infer<typeof clientCallView>;

const scope = {
  session: name.optional().describe('Only of this session and its sub-agents'),
  turn: name.optional().describe('Only of this turn and its sub-agents'),
};
const turnEnded = z.boolean().optional().describe('With `turn`: it has ended, so stop asking');

export const claimRequest = z.strictObject({
  key: name.describe(
    'Random, and new for each claim. Send it again after a lost answer to get the same call, or to renew the claim',
  ),
  call: name.optional().describe('Only the call with this id'),
  tools: toolNames.optional().describe('Only calls to these'),
  ...scope,
});
export type ClaimRequest = z.input<typeof claimRequest>;

export const claimView = z.object({
  call: clientCallView.optional().describe('Absent if there is nothing to run'),
  turnEnded,
});
export type ClaimView = z.infer<typeof claimView>;

export const clientCallsQuery = z.object({
  ...numberedPage,
  ...scope,
  tools: z
    .string()
    .transform((names) => names.split(','))
    .pipe(toolNames)
    .optional()
    .describe('Only calls to these, separated by commas'),
  open: z.stringbool().default(false).describe('Only those that wait or are claimed'),
  claimable: z.stringbool().default(false).describe('Only those that this token could claim now'),
  wait: wait.describe('Milliseconds to wait for there to be one'),
});

export const clientCallsPage = z.object({ calls: z.array(clientCallView), next, turnEnded });
export type ClientCallsPage = z.infer<typeof clientCallsPage>;
