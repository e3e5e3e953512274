import { z } from 'zod';
import { approvalView } from './approvals.js';
import { next } from './basics.js';

const groupSummary = approvalView
  .pick({ group: true, kind: true, tool: true, summary: true, lineage: true, createdAt: true })
  .extend({ count: z.number().describe('How many wait. The other fields are those of the oldest') });
export type GroupSummary = z.infer<typeof groupSummary>;

export const groupsPage = z.object({
  groups: z.array(groupSummary),
  total: z.object({ requests: z.number(), groups: z.number() }).describe('Of the whole inbox'),
  next,
});
export type GroupsPage = z.infer<typeof groupsPage>;

export const groupView = z.object({
  through: z.string().describe("The request that was asked about, or else the group's latest"),
  count: z.number().describe('How many wait, up to and including that one'),
  later: z.number().describe('How many wait that came after it'),
});
export type GroupView = z.infer<typeof groupView>;
