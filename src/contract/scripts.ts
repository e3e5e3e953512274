import { z } from 'zod';
import { name, next } from './basics.js';
import { metadataView } from './metadata.js';
import { turnRequest, usageView } from './turns.js';

export const MAX_SCRIPT_CONCURRENCY = 1000;
export const DEFAULT_SCRIPT_CONCURRENCY = 16;

const concurrency = z
  .int()
  .min(1)
  .max(MAX_SCRIPT_CONCURRENCY)
  .optional()
  .describe(`Agents and tool calls at once; ${DEFAULT_SCRIPT_CONCURRENCY} by default`);

export const scriptRequest = turnRequest
  .omit({
    calls: true,
    prompt: true,
    system: true,
    appendSystem: true,
    attachments: true,
    session: true,
    keepGoing: true,
    clientTools: true,
    loop: true,
  })
  .extend({
    source: z.string().optional().describe("The script's text. Give this or `name`"),
    name: name.optional().describe('Of a saved script of the project, the user or a plugin'),
    args: z.unknown().optional().describe("The script's `args`"),
    concurrency,
  });
export type ScriptRequest = z.input<typeof scriptRequest>;

export const scriptResumption = turnRequest
  .pick({ maxSteps: true, maxTokens: true, maxCost: true, env: true })
  .extend({
    source: z.string().optional().describe('An edited script. Calls whose input is unchanged are reused'),
    args: z.unknown().optional().describe('Other `args`, which count as an edit'),
    concurrency,
  });
export type ScriptResumption = z.input<typeof scriptResumption>;

export const SCRIPT_STATUSES = ['running', 'paused', 'completed', 'failed', 'cancelled'] as const;
export const SCRIPT_CALL_KINDS = ['agent', 'tool', 'ask', 'job', 'sleep', 'workflow'] as const;
export const SCRIPT_CALL_STATUSES = [
  'pending',
  'running',
  'waiting',
  'succeeded',
  'failed',
  'cancelled',
] as const;

const counts = z.object({
  total: z.int(),
  pending: z.int().describe('Asked for, and not begun'),
  running: z.int(),
  waiting: z.int().describe('For a person'),
  succeeded: z.int(),
  failed: z.int().describe('The script got `null` for each'),
  cancelled: z.int(),
});
export type ScriptCounts = z.infer<typeof counts>;

const spend = z.object({ tokens: z.number(), cost: z.number().optional() });

export const scriptSummary = z.object({
  script: z.string().describe("The run's id, and also the session above its agents"),
  name: z.string(),
  description: z.string(),
  status: z.enum(SCRIPT_STATUSES),
  reason: z.string().optional().describe('Why it is paused or failed, or how many of its agents failed'),
  phase: z.string().optional().describe('The latest that the script named'),
  counts: counts.describe('Of its agents'),
  approvals: z.int().describe('Requests and questions in the inbox'),
  concurrency: z.int(),
  revision: z.int().describe('From 1; rises each time that the script is run again from its start'),
  caller: z.string().optional().describe('The session whose Workflow call started it'),
  cwd: z.string(),
  metadata: metadataView,
  usage: usageView,
  createdAt: z.string(),
  finishedAt: z.string().optional(),
});
export type ScriptSummary = z.infer<typeof scriptSummary>;

export const scriptView = scriptSummary.extend({
  result: z.unknown().optional().describe('What the script returned'),
  failures: z
    .array(z.object({ cause: z.string(), count: z.int(), example: z.string() }))
    .describe('Of its agents, the commonest cause first'),
  reused: z.int().describe('Calls whose result is from an earlier revision'),
  limits: turnRequest.pick({ maxSteps: true, maxTokens: true, maxCost: true }),
  notices: z.array(z.string()).describe('For a person'),
});
export type ScriptView = z.infer<typeof scriptView>;

export const scriptSourceView = z.object({ source: z.string(), args: z.unknown().optional() });
export type ScriptSourceView = z.infer<typeof scriptSourceView>;

export const scriptPhaseView = z.object({
  title: z.string().describe('Empty for the agents that are in no phase'),
  detail: z.string().optional(),
  counts,
  usage: spend.describe('Of the agents that have ended'),
});
export type ScriptPhaseView = z.infer<typeof scriptPhaseView>;

export const scriptCallView = z.object({
  position: z.int().describe('From 1, in the order asked'),
  kind: z.enum(SCRIPT_CALL_KINDS),
  label: z.string(),
  phase: z.string().optional(),
  status: z.enum(SCRIPT_CALL_STATUSES),
  session: z.string().optional().describe('For `holdfast logs`, once it has begun'),
  job: z.string().optional(),
  reused: z.boolean().optional().describe('It is from an earlier revision'),
  excerpt: z.string().optional().describe('The start of its result'),
  failure: z.object({ cause: z.string(), detail: z.string() }).optional(),
  usage: spend.describe('Once it has ended'),
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
});
export type ScriptCallView = z.infer<typeof scriptCallView>;

export const scriptCallFilter = z.object({
  kind: z.enum(SCRIPT_CALL_KINDS).optional(),
  phase: z.string().max(1000).optional().describe('Empty for those in no phase'),
  status: z.enum(SCRIPT_CALL_STATUSES).optional(),
});
export type ScriptCallFilter = z.infer<typeof scriptCallFilter>;

export const scriptLogEntry = z.object({
  position: z.int().describe('From 1. It goes on rising through revisions'),
  kind: z.enum(['log', 'phase', 'notice']).describe("A `notice` is Holdfast's own"),
  text: z.string(),
  at: z.string(),
});
export type ScriptLogEntry = z.infer<typeof scriptLogEntry>;

export const scriptCallsPage = z.object({ calls: z.array(scriptCallView), next });
export type ScriptCallsPage = z.infer<typeof scriptCallsPage>;

export const scriptLogPage = z.object({ entries: z.array(scriptLogEntry), next });
export type ScriptLogPage = z.infer<typeof scriptLogPage>;
