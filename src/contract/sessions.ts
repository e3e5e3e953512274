import { z } from 'zod';
import { metadataView } from './metadata.js';

export const sessionView = z.object({
  id: z.string(),
  parent: z.string().optional(),
  label: z.string().optional(),
  name: z.string().optional(),
  agentType: z.string().optional(),
  status: z.enum(['idle', 'running', 'waiting']),
  waitingFor: z
    .array(z.string())
    .describe('Approvals by id, and the number of agents or other things that calls wait for'),
  outcome: z
    .enum(['completed', 'failed', 'cancelled'])
    .optional()
    .describe('How the latest turn of an idle session ended'),
  turn: z.string().optional().describe('The running turn, or else the latest'),
  host: z.string().optional().describe('The name of the host that has its files'),
  cwd: z.string(),
  mode: z.string().optional(),
  model: z.string().optional(),
  metadata: metadataView,
  agents: z.int().describe('How many sessions are directly below it'),
  createdAt: z.string(),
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
