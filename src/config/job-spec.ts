// A job as the service takes it: the job file with its paths absolute, its durations in milliseconds, and its
// items already listed.
import { z } from 'zod';
import { storedSource } from './item-source.js';
import { jobEnv, jobPassEnv } from './job-environment.js';
import { jobStep, jobTask, MAX_STEPS } from './job-steps.js';
import { publishOptions } from './publish-options.js';
import { findRemoteFault } from './remote-url.js';
import { MODES } from './settings.js';

export const MAX_CONCURRENCY = 1000;
export const MAX_TRIAL_ITEMS = 100;

const line = z.string().regex(/\S/, 'must not be empty');
const count = z.int().positive();
const rules = z.array(z.string()).optional();

const globs = z.array(line.max(1000)).max(1000).optional();

export const jobSpec = z.strictObject({
  name: line.max(200),
  repo: z.string().regex(/^\/[^\0]*$/, 'must be an absolute path'),
  file: z
    .strictObject({
      path: z.string().regex(/^\/[^\0]{0,4096}$/, 'must be an absolute path'),
      digest: line.max(100),
    })
    .optional()
    .describe('The job file that this was read from, to tell when it has been edited'),
  items: storedSource.optional().describe('Where the items came from, to list them again'),
  task: jobTask.optional().describe('A job has either this or `steps`'),
  steps: z.array(jobStep).min(1).max(MAX_STEPS).optional().describe('Done in order for each item'),
  repoColumns: z.array(z.string()).optional().describe('The service sets it, in a job with `repos`'),
  model: z.string().optional().describe('Works on a `prompt`, and mends what fails `verify`'),
  fallbackModel: z.string().optional(),
  setup: line.optional().describe('Runs once in each worktree'),
  verify: line.optional(),
  mend: z
    .strictObject({ run: line })
    .optional()
    .describe('A command that mends what fails a `verify`, in place of an agent'),
  env: jobEnv.optional().describe('Variables for commands and agents. Stored and shown in clear'),
  passEnv: jobPassEnv
    .optional()
    .describe("Names of variables for the job's own commands, such as model keys and forge tokens"),
  finalVerify: line.optional().describe('Checks the whole branch at the end'),
  keep: globs.describe('Ignored paths that last from item to item in a worktree, such as caches'),
  mayChange: globs.describe('What an item may change. Anything else goes to a person'),
  trial: z
    .boolean()
    .optional()
    .describe(`Runs and verifies up to ${MAX_TRIAL_ITEMS} items, and lands nothing`),
  isolation: z.enum(['worktree', 'none']).default('worktree'),
  base: line.default('HEAD'),
  baseBranch: line
    .max(1000)
    .optional()
    .describe('With a `remote`: the branch there that a sync follows. `base` by default'),
  branch: line.optional().describe('holdfast/JOB by default'),
  commit: line.optional().describe('The message; "NAME: {{item}}" by default'),
  pool: z
    .string()
    .regex(/^\w[\w.-]{0,63}$/, 'takes up to 64 letters, digits, dots, dashes and underscores')
    .optional()
    .describe('Spreads the items over the hosts of this pool'),
  remote: z
    .string()
    .superRefine((url, context) => {
      const fault = findRemoteFault(url);
      if (fault) context.addIssue(fault);
    })
    .optional()
    .describe('With a `pool`: the URL that each host clones, and that has `branch`'),
  subdirectory: z
    .string()
    .refine((path) => !/^\/|\0|(^|\/)(\.\.|\.git)(\/|$)/i.test(path), 'must be a path within the repository')
    .optional()
    .describe('With a `remote`: the folder of the repository in which items work'),
  author: z
    .string()
    .regex(/^[^<>\p{Cc}]+ <[^<>\p{Cc}]*>$/u, 'must be written as: Name <address>')
    .optional()
    .describe("With a `remote`: who the commits are by. Each host's own identity by default"),
  timeoutMs: count
    .default(30 * 60_000)
    .describe('For each item, without the time that it waits for a person'),
  maxSteps: count.default(100).describe("For each of an agent's attempts"),
  concurrency: count.max(MAX_CONCURRENCY).default(8),
  attempts: count.max(100).optional().describe('2 with a model or `mend`, otherwise 1'),
  maxWaiting: count.default(100).describe('No new item starts while this many wait for a person'),
  canary: count.optional().describe('Run this many items, then ask'),
  maxFailureRate: z
    .number()
    .min(0)
    .max(1)
    .default(0.5)
    .describe('Of the latest items; above it the job pauses'),
  maxTokens: count.optional(),
  maxCost: z.number().positive().optional(),
  mode: z.enum(MODES).optional(),
  permissions: z.strictObject({ allow: rules, ask: rules, deny: rules }).default({}),
  sandbox: z.boolean().optional(),
  publish: publishOptions
    .optional()
    .describe('The defaults of `job publish`. It publishes nothing by itself'),
});

export type JobSpec = z.output<typeof jobSpec>;

/** These mean something only to a job whose hosts meet at a remote. */
export const REMOTE_KEYS = ['remote', 'subdirectory', 'author'] as const;

export const jobItem = z.strictObject({
  key: z.string().min(1).describe('Stable and unique in the job. It is `{{item}}` and `$ITEM`'),
  columns: z.record(z.string(), z.string()).optional().describe('`{{item.NAME}}` and `$ITEM_NAME`'),
});

export type JobItem = z.output<typeof jobItem>;
