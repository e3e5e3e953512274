import { z } from 'zod';
import { parseSearch } from '../text/search-terms.js';
import { absolutePath, name, timedPage } from './basics.js';
import { metadataFilter, metadataView } from './metadata.js';

const MOST_WORDS = 16;

const search = z
  .string()
  .max(200)
  .refine(
    (text) => text.length > 200 || parseSearch(text).length <= MOST_WORDS,
    `must have at most ${MOST_WORDS} words; put a longer passage in double quotes`,
  );

const flag = z.stringbool().default(false);

export const sessionsQuery = z.object({
  ...timedPage,
  order: z
    .enum(['id', 'oldest', 'newest', 'active'])
    .default('id')
    .describe('`active`: the latest active first'),
  search: search.optional().describe('Words that must all be in its name, its title or its transcript'),
  cwd: absolutePath
    .max(4096)
    .optional()
    .describe('Only those that work in this folder, or in a worktree of it'),
  parent: name.optional().describe('Only those directly below this session'),
  root: name.optional().describe('Only those below this root, at any depth'),
  metadata: metadataFilter,
  top: flag.describe("Leave out sub-agents and jobs' items"),
  roots: flag.describe('Leave out sub-agents, jobs and their items'),
  prompted: flag.describe('Only those that have been given a prompt, and the forks of rewinds'),
  mine: flag.describe("Only those that the caller's token has submitted work to"),
});

export const renameRequest = z.strictObject({
  title: z
    .string()
    .trim()
    .min(1)
    .max(200)
    .regex(/^[^\p{Cc}\p{Cs}\p{Bidi_Control}]*$/u, 'must be one line, with no control characters'),
});

const searchMatch = z.object({ before: z.string(), text: z.string(), after: z.string() });
export type SearchMatch = z.infer<typeof searchMatch>;

export const sessionView = z.object({
  id: z.string(),
  title: z.string().optional().describe('From its first prompt, unless it was renamed'),
  parent: z.string().optional(),
  label: z.string().optional(),
  name: z.string().optional(),
  agentType: z.string().optional(),
  status: z
    .enum(['idle', 'running', 'waiting', 'background'])
    .describe('`background`: it has no open turn, but tasks or agents are still at work'),
  background: z
    .object({ tasks: z.int(), agents: z.int() })
    .optional()
    .describe('The tasks that run and the agents that work below it, if there are any'),
  waitingFor: z
    .array(z.string())
    .describe('Approvals by id, and the number of agents or other things that calls wait for'),
  approvalsBelow: z
    .int()
    .optional()
    .describe("Of a root: how many of its sub-agents' requests wait, if any do"),
  outcome: z
    .enum(['completed', 'failed', 'cancelled'])
    .optional()
    .describe('How the latest turn ended, if none is open'),
  turn: z.string().optional().describe('The running turn, or else the latest'),
  host: z.string().optional().describe('The name of the host that has its files'),
  workspace: z.string().describe('The folder that it was started in or moved to, or its worktree'),
  cwd: z.string(),
  mode: z.string().optional(),
  model: z.string().optional(),
  metadata: metadataView,
  agents: z.int().describe('How many sessions are directly below it'),
  cost: z.number().optional().describe('Of its turns and their sub-agents'),
  costIsPartial: z.boolean().optional().describe('Some of its requests had no price, and `cost` lacks them'),
  createdAt: z.string(),
  lastActiveAt: z.string(),
  match: searchMatch
    .optional()
    .describe('With `search`: what was found in its transcript, and the text around it'),
});
export type SessionView = z.infer<typeof sessionView>;

export const sessionDetail = sessionView.extend({
  ancestors: z.array(z.object({ id: z.string(), label: z.string() })).describe('From the root to its parent'),
  job: z.string().optional().describe('The job that it is, or works for'),
  workflow: z.string().optional().describe('The id of the Temporal workflow that runs or ran `turn`'),
  usage: z
    .object({ tokens: z.number(), cost: z.number().optional() })
    .describe('Of its turns and their sub-agents'),
});
export type SessionDetail = z.infer<typeof sessionDetail>;
