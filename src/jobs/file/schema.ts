// The job file: a job's specification as a person writes it.
import { z } from 'zod';
import { jobSpec } from '../../config/job-spec.js';
import { jobTask, MAX_STEPS, stepOptions } from '../../config/job-steps.js';
import { modelOrAlias } from '../../config/options/models.js';
import { checkRule } from '../../config/rules/check-rule.js';
import type { Behavior } from '../../config/settings.js';
import { parseDuration } from '../../text/duration.js';

const { shape } = jobSpec;
const [prompt, run, calls] = jobTask.options;
const text = z.string().regex(/\S/, 'must not be empty');

/** A block of text has a glob on each line, as in a `.gitignore`. Taken as one glob, it would silently match nothing. */
const globs = z
  .array(text)
  .transform((entries) => entries.flatMap((entry) => entry.split('\n').flatMap((line) => line.trim() || [])))
  .refine((entries) => !entries.some((entry) => /, /.test(entry.replace(/\{.*\}/, ''))), {
    error: "has several globs in one text. Write them as a list, ['a/**', 'b/**'], or a name's comma as [,]",
  });

const items = z
  .strictObject({
    glob: globs.optional(),
    list: z.array(z.unknown()).optional(),
    file: text.optional(),
    command: text.optional(),
    key: text.optional(),
    dependsOn: text.optional(),
  })
  .superRefine(oneOf(['glob', 'list', 'file', 'command']));

export type ItemSource = z.output<typeof items>;

const work = z.strictObject({ ...prompt.shape, ...run.shape, ...calls.shape }).partial();
const isOneKind = oneOf(['prompt', 'run', 'calls']);
const step = work.extend({ ...stepOptions.shape, model: modelOrAlias.optional() }).superRefine(isOneKind);

const timeout = z.string().refine((written) => parseDuration(written) !== undefined, {
  error: ({ input }) => `needs a time with its unit, such as 90s, 30m or 2h; got ${String(input)}`,
});

const NOT_WRITTEN = {
  file: true,
  timeoutMs: true,
  trial: true,
  repoColumns: true,
  baseBranch: true,
} as const;

export const jobFile = jobSpec.omit(NOT_WRITTEN).extend({
  name: shape.name.optional(),
  repo: text.optional(),
  repos: items.optional(),
  remote: text.optional(),
  items: items.optional(),
  task: work.superRefine(isOneKind).optional(),
  steps: z.array(step).min(1).max(MAX_STEPS).optional(),
  passEnv: z
    .array(text)
    .transform((entries) => entries.flatMap((entry) => entry.split(/[\s,]+/).filter(Boolean)))
    .optional(),
  keep: globs.optional(),
  mayChange: globs.optional(),
  model: modelOrAlias.optional(),
  fallbackModel: modelOrAlias.optional(),
  timeout: timeout.optional(),
  permissions: z.strictObject({ allow: rules('allow'), ask: rules('ask'), deny: rules('deny') }).optional(),
});

function rules(behavior: Behavior): z.ZodOptional<z.ZodArray<z.ZodString>> {
  const rule = z.string().superRefine((written, context) => {
    const { error } = checkRule(written, behavior);
    if (error) context.addIssue(`has the invalid rule ${JSON.stringify(written)}: ${error}`);
  });
  return z.array(rule).optional();
}

function oneOf(keys: string[]): (value: object, context: z.RefinementCtx) => void {
  return (value, context) => {
    const given = keys.filter((key) => key in value);
    if (given.length !== 1)
      context.addIssue(`takes one of ${keys.join(', ')}; it has ${given.join(' and ') || 'none'}`);
  };
}
