import { z } from 'zod';
import { jobItem, jobSpec, MAX_CONCURRENCY } from '../config/job-spec.js';
import { absolutePath, name, next } from './basics.js';
import { stepCount } from './job-steps.js';
import { actionView } from './job-actions.js';
import { JOB_LOGS } from './job-logs.js';
import { repoCounts } from './job-repos.js';
import { metadata, metadataView } from './metadata.js';

const env = z
  .record(z.string(), z.string())
  .optional()
  .describe("For commands and hooks; the worker's by default");

export const jobRequest = z.strictObject({
  spec: jobSpec,
  items: z.array(jobItem).min(1).optional().describe('Required, unless there are `repos`'),
  repos: z
    .array(jobItem)
    .min(1)
    .optional()
    .describe(
      'Each `key` is a clone URL or an absolute path. `spec.items` is listed in each, and `spec.repo` is not used',
    ),
  key: name.optional().describe('Makes submitting twice harmless'),
  env,
  metadata: metadata.optional(),
  trust: z.boolean().optional(),
  settingsFile: absolutePath.optional(),
});
export type JobRequest = z.input<typeof jobRequest>;

export const retryRequest = z.strictObject({
  spec: jobSpec.optional().describe('An edited job. Its repository, isolation and branch must be the same'),
  env,
  resume: z
    .boolean()
    .optional()
    .describe(
      'Whether a paused job goes on. By default it does, unless `pause` paused it, or its budget did and there is no `spec`',
    ),
});
export type RetryRequest = z.input<typeof retryRequest>;

export const jobChanges = z.strictObject({
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
  maxTokens: z.int().positive().optional(),
  maxCost: z.number().positive().optional(),
});
export type JobChanges = z.input<typeof jobChanges>;

const jobHostView = z.object({
  host: z.string().describe('Its name'),
  status: z.enum(['joining', 'ready', 'cutOff', 'unfit', 'away', 'lost']),
  reason: z.string().optional(),
  running: z.number().describe('Items begun there and not finished'),
  finished: z.number(),
});
export type JobHostView = z.infer<typeof jobHostView>;

export const jobView = z.object({
  job: z.string().describe('Also the root session of its items'),
  name: z.string(),
  metadata: metadataView,
  status: z.enum(['running', 'paused', 'completed', 'failed', 'cancelled']),
  reason: z.string().optional().describe('Why it is paused or failed, or that it changed nothing'),
  counts: z.object({
    total: z.number(),
    pending: z.number().describe('Not begun; in a cancelled job, never to be'),
    running: z.number().describe('Begun and not finished, those that wait or are parked included'),
    succeeded: z.number(),
    unchanged: z.number().describe('Ended well, with nothing to change'),
    failed: z.number(),
    cancelled: z.number().describe('Begun, and stopped by a cancellation'),
    reverted: z.number().describe('Taken off the branch by a person'),
    blocked: z.number().describe('Not begun, since an item that they depend on failed or was reverted'),
  }),
  steps: z.array(stepCount).optional().describe('Of a job with `steps`, in order'),
  finalVerify: z
    .enum(['running', 'bisecting', 'passed', 'failed'])
    .optional()
    .describe('Absent until it starts. `bisecting`: it failed, and the item that broke it is being sought'),
  waiting: z.number().describe('Of the running items, those that wait for a person'),
  parked: z
    .number()
    .describe('Of the running items, those that wait for the job to be resumed, or for a lane'),
  approvals: z.number().describe('Requests in the inbox'),
  concurrency: z.number(),
  budget: z.object({ maxTokens: z.number().optional(), maxCost: z.number().optional() }).optional(),
  logs: z.array(z.enum(JOB_LOGS)).optional().describe('Its own commands, each of which has a log'),
  repo: z.string().describe('Empty in a job with `repos`'),
  repos: repoCounts.optional().describe("A repository's items are counted once it has been opened"),
  branch: z.string().optional(),
  trial: z.boolean().optional().describe('It lands nothing, and has no branch'),
  pool: z.string().optional(),
  remote: z.string().optional().describe('With a pool, the branch is there and not in `repo`'),
  hosts: z.array(jobHostView).optional().describe('Of the pool'),
  waitingFor: z.string().optional().describe('The hosts, or the remote, that hold it up'),
  actions: z
    .array(actionView)
    .optional()
    .describe('Those that have yet to end, in order, or else the latest'),
  sync: z
    .object({
      everyMs: z.int(),
      nextAt: z.string().optional().describe('Absent during a sync, and while the job is paused'),
      publish: z.boolean().optional(),
    })
    .optional()
    .describe('While it is synced again and again'),
  usage: z.object({ tokens: z.number(), cost: z.number().optional() }),
  createdAt: z.string(),
  finishedAt: z.string().optional(),
});
export type JobView = z.infer<typeof jobView>;

export const ITEM_STATUSES = [
  'pending',
  'running',
  'waiting',
  'parked',
  'succeeded',
  'unchanged',
  'reverted',
  'failed',
  'cancelled',
  'blocked',
] as const;

export const itemView = z.object({
  position: z.number().describe('From 1'),
  key: z.string(),
  status: z.enum(ITEM_STATUSES),
  blockedBy: z
    .string()
    .optional()
    .describe('The key of a failed or reverted item that it needs, directly or through others'),
  step: z.string().optional().describe('The name of the step at which it is, or failed'),
  gone: z.boolean().optional().describe('A sync found its file deleted, or no longer listed it'),
  attempts: z.number().describe('How often its task was run or mended, in all'),
  checks: z.number().optional().describe('How often `verify` was started for it'),
  redone: z
    .object({
      times: z.number(),
      after: z
        .enum(['conflict', 'verify', 'lostHost'])
        .describe('Why, the last time. `verify`: it failed only with what had landed since it began'),
      files: z
        .array(z.string())
        .optional()
        .describe('Of its latest conflict, from the top of the repository'),
    })
    .optional()
    .describe('Absent unless its work was thrown away and done again'),
  lastWords: z.string().optional().describe('Of its agent, up to 2,000 characters'),
  beyond: z
    .object({ files: z.array(z.string()).describe('The first 20'), count: z.number() })
    .optional()
    .describe('The files that it changed other than the item itself'),
  session: z.string().optional().describe('Of its latest attempt, for `holdfast logs`'),
  commit: z.string().optional().describe('On the branch. Absent if it changed nothing'),
  previous: z.string().optional().describe('Its commit before it was last redone, or left the branch'),
  merged: z.boolean().optional().describe('The base has its change by now, so it has no `commit`'),
  redoFailure: z
    .object({ cause: z.string(), detail: z.string() })
    .optional()
    .describe('Its latest redo failed, and its old change was put back'),
  patch: z.string().optional().describe('The git ref that keeps work which did not land'),
  discarded: z
    .object({ files: z.array(z.string()), count: z.number() })
    .optional()
    .describe('The ignored files that its task made, which were dropped. `files` has the first 20'),
  failure: z
    .object({
      cause: z.enum([
        'setup',
        'task',
        'gaveUp',
        'noResult',
        'denied',
        'verify',
        'conflict',
        'timeout',
        'steps',
        'model',
        'git',
        'interrupted',
        'cancelled',
      ]),
      detail: z.string(),
    })
    .optional(),
  finishedAt: z.string().optional(),
  durationMs: z.number().optional(),
});
export type ItemView = z.infer<typeof itemView>;

export const itemStates = z.object({
  first: z.int().describe('The position of the item that the first letter stands for'),
  states: z
    .string()
    .describe(
      'A letter for each item: pending, running, waiting, succeeded, unchanged, failed, cancelled or blocked; x for reverted, and z for parked',
    ),
  merged: z
    .object({
      count: z.int().describe('In the whole job'),
      positions: z.array(z.int()).describe('In this page'),
    })
    .optional()
    .describe('The succeeded items whose change is in the base by now. Absent if there are none'),
  next,
});
export type ItemStates = z.infer<typeof itemStates>;

export const jobHistory = z.object({
  intervalMs: z.int(),
  intervals: z
    .array(
      z.object({
        start: z.string(),
        succeeded: z.int(),
        unchanged: z.int(),
        failed: z.int().describe('Items that were retried since are not counted'),
        tokens: z.number(),
        cost: z.number().describe('Of the requests that have a price'),
      }),
    )
    .describe("Without gaps, from the job's start to its end or to now"),
});
export type JobHistory = z.infer<typeof jobHistory>;

export const jobFailures = z.object({
  groups: z
    .array(
      z.object({
        cause: itemView.shape.failure.unwrap().shape.cause,
        step: z.string().optional().describe('The name of the step at which they failed'),
        description: z.string().describe('The cause in words'),
        message: z.string().describe('The telling line of its messages, with what differs masked'),
        count: z.int(),
        examples: z.array(itemView.pick({ position: true, key: true })),
      }),
    )
    .describe('The commonest cause first'),
  omitted: z.int().describe('Failed items that are in none of these groups, because there are too many'),
});
export type JobFailures = z.infer<typeof jobFailures>;
