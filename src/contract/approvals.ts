import { z } from 'zod';
import { approvalStatus } from '../store/tables/approvals.js';
import { questionSchema } from '../tools/builtin/inquiry.js';
import { errorKind } from '../tools/call.js';
import { moment } from './audit.js';
import { name, next, pageBy } from './basics.js';
import { metadataFilter, metadataView, type Metadata } from './metadata.js';

const policyView = z.object({
  match: z.string().optional().describe('The rule that matched. Absent if the tool named the policy'),
  from: z.string().describe('The group whose members may approve'),
  quorum: z.number(),
  approvedBy: z.array(z.string()),
  needed: z.number().describe('How many more must approve'),
  escalatedTo: z.string().optional().describe('The group that counts too, by now'),
  escalatesAt: z.string().optional(),
});
const policies = z.array(policyView).describe('All must be met');
const stillNeeded = z.string().describe('In words, such as "1 more approval from platform"');

export const approvalView = z.object({
  id: z.string(),
  kind: z.enum(['permission', 'question', 'plan']),
  session: z.string(),
  turn: z.string(),
  metadata: metadataView,
  call: z.string(),
  tool: z.string(),
  input: z.unknown().describe('If the decision changed it, as changed'),
  cwd: z.string().describe('Where the call would run'),
  summary: z.string(),
  reason: z.string().describe('Why a person is asked'),
  destructive: z.boolean().optional().describe('The call may delete or overwrite something for good'),
  unguarded: z
    .boolean()
    .optional()
    .describe('To approve it also lets commands run on a host that has no guard'),
  lineage: z.array(z.string()).describe('From the root session down to the agent that asks'),
  group: z.string().describe('Shared by like requests'),
  diff: z.string().optional(),
  text: z.string().optional().describe('A plan, or questions'),
  // An MCP server's form may offer any number of options.
  questions: z
    .array(questionSchema.extend({ options: z.array(questionSchema.shape.options.element) }))
    .optional(),
  suggestions: z.array(z.string()).describe('The narrowest rules that would allow this call and its likes'),
  policies: policies.optional(),
  stillNeeded: stillNeeded.optional(),
  replaces: z.string().optional().describe("Under a policy: the call's earlier request"),
  editedBy: z.string().optional().describe('Who changed the input to this one'),
  original: z
    .object({
      input: z.unknown(),
      summary: z.string(),
      diff: z.string().optional(),
      text: z.string().optional(),
    })
    .optional()
    .describe('What was asked, if the decision changed the input'),
  outdated: z
    .string()
    .optional()
    .describe('The file that has changed since the diff was made, so that the call writes nothing'),
  status: approvalStatus,
  createdAt: z.string(),
  expiresAt: z.string().optional(),
  decision: z
    .object({
      by: z.string(),
      at: z.string(),
      reason: z.string().optional(),
      answers: z
        .record(z.string(), z.string())
        .optional()
        .describe("By the question's text; for a plan, its `mode`"),
    })
    .optional(),
  outcome: z
    .enum(['waiting', 'running', 'succeeded', 'failed', 'not_run', 'asked_again'])
    .optional()
    .describe('Once the request has ended: what became of its call'),
  errorKind: errorKind.optional().describe("Of the call's result"),
  replacedBy: z.string().optional().describe('The request in which a policy asked again'),
});
export type ApprovalView = z.infer<typeof approvalView>;

export const historyQuery = z.object({
  ...pageBy(/^\d{1,15}\.\d{1,9}$/),
  status: approvalStatus
    .exclude(['pending'])
    .optional()
    .describe('`edited` finds every request whose input a person changed'),
  by: name.optional().describe('Someone who decided, approved or edited it'),
  tool: name.optional(),
  session: name.optional().describe('This session or job, and its sub-agents'),
  search: z.string().min(1).max(200).optional().describe('Text anywhere in the request or its decision'),
  since: moment.optional().describe('Decided from this time on. A date means its start, in UTC'),
  until: moment.optional().describe('Decided before this time'),
  metadata: metadataFilter,
});
export type HistoryQuery = Omit<Partial<z.output<typeof historyQuery>>, 'metadata'> & { metadata?: Metadata };

export const historyPage = z.object({
  approvals: z.array(approvalView),
  choices: z
    .object({ tools: z.array(z.string()), people: z.array(z.string()) })
    .describe('For `tool` and `by`: those of the latest 10,000 decisions, whatever the filters'),
  next,
});
export type HistoryPage = z.infer<typeof historyPage>;

export const decisionRequest = z.strictObject({
  behavior: z.enum(['allow', 'deny']),
  by: name
    .optional()
    .describe("With the local token, the user's name, kept beside the token's. Otherwise ignored"),
  reason: z.string().max(10_000).optional().describe('The model reads the reason for a denial'),
  input: z.record(z.string(), z.unknown()).optional().describe("Replaces the call's whole input"),
  answers: z.record(z.string(), z.string().max(10_000)).optional().describe('By the text of the question'),
  mode: name.optional().describe('For a plan: the mode to go on in'),
  group: z.boolean().optional().describe('Decide every waiting request of the same group'),
  through: name.optional().describe('With a group: leave out requests that came after this one'),
  session: name.optional().describe('With a group: only this session and its sub-agents'),
  always: z
    .union([z.literal(true), z.array(z.string()).min(1).max(100)])
    .optional()
    .describe('Rules to grant; true for the suggested ones'),
  save: z.boolean().optional().describe("Also save the rules to the project's local settings"),
  dryRun: z.boolean().optional().describe('With a rule to grant: change nothing, and tell what would run'),
});
export type DecisionRequest = z.input<typeof decisionRequest>;

export const decisionView = z.object({
  decided: z.array(z.string()).describe('The requests that are now approved, or denied. It may be empty'),
  waiting: z
    .array(z.object({ approval: z.string(), policies, stillNeeded }))
    .describe("Those that go on waiting for a policy's other approvers"),
  replaced: z.string().optional().describe('The request that a changed input has ended, for a new one'),
  outdated: z
    .array(z.string())
    .optional()
    .describe('Those of `decided` that write nothing, since their files have changed'),
  released: z.array(z.string()).describe('Other requests that the granted rules cover'),
  granted: z.array(z.string()),
  savedTo: z.string().optional(),
  notices: z.array(z.string()),
});
export type DecisionView = z.infer<typeof decisionView>;

export const grantView = z.object({
  id: z.string(),
  session: z.string(),
  rule: z.string(),
  batch: z
    .string()
    .optional()
    .describe('Shared by the sessions that one decision granted it to. It revokes them all'),
  by: z.string(),
  createdAt: z.string(),
});
export type GrantView = z.infer<typeof grantView>;

const approvalGroupSummary = approvalView
  .pick({
    group: true,
    kind: true,
    tool: true,
    summary: true,
    lineage: true,
    createdAt: true,
    stillNeeded: true,
  })
  .extend({ count: z.number().describe('How many wait. The other fields are those of the oldest') });
export type ApprovalGroupSummary = z.infer<typeof approvalGroupSummary>;

export const approvalGroupsPage = z.object({
  groups: z.array(approvalGroupSummary),
  total: z.object({ requests: z.number(), groups: z.number() }).describe('Of the whole inbox'),
  next,
});
export type ApprovalGroupsPage = z.infer<typeof approvalGroupsPage>;

export const approvalGroupView = z.object({
  through: z.string().describe("The request that was asked about, or else the group's latest"),
  count: z.number().describe('How many wait, up to and including that one'),
  later: z.number().describe('How many wait that came after it'),
});
export type ApprovalGroupView = z.infer<typeof approvalGroupView>;
