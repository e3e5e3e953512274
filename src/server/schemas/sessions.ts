import { z } from 'zod';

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
  cwd: z.string(),
  mode: z.string().optional(),
  model: z.string().optional(),
  createdAt: z.string(),
});
export type SessionView = z.infer<typeof sessionView>;
