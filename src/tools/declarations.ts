// A custom tool is loaded without a type check, so what it declares is checked here. No mistake may read as
// "allow" or "run it again", and none may throw in a stage, which would be retried for ever.
import { z } from 'zod';
import { approvalPolicySchema } from '../config/approval-policy.js';
import { describeIssues } from '../config/schema-errors.js';
import type { Access, DeclaredVerdict, Place, ToolVerdict } from '../permissions/judged-tool.js';
import { retryPolicySchema } from './retry-policy.js';
import type { Tool } from './tool.js';

const method = z.custom((value) => typeof value === 'function', 'must be a function');
const flag = z
  .custom((value) => ['boolean', 'function'].includes(typeof value), 'must be a boolean or a function')
  .optional();
const specSchema = z.object({
  description: z.string(),
  input: z.custom((value) => typeof Object(value).safeParse === 'function', 'must be a zod schema'),
  call: method,
  aliases: z.array(z.string()).optional(),
  recovery: z.enum(['repeat', 'reconcile', 'reattach', 'unknown']).optional(),
  retry: retryPolicySchema.optional(),
  onCancel: z.enum(['abort', 'finish']).optional(),
  isReadOnly: flag,
  isConcurrencySafe: flag,
  isDestructive: flag,
});

const accessSchema: z.ZodType<Access[]> = z.array(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('read'), path: z.string(), tree: z.boolean().optional() }),
    z.object({ kind: z.literal('write'), path: z.string() }),
    z.object({ kind: z.literal('command'), command: z.string(), shell: z.literal('powershell').optional() }),
    z.object({ kind: z.literal('domain'), host: z.string() }),
    z.object({ kind: z.literal('name'), name: z.string(), isServer: z.boolean().optional() }),
  ]),
);
const MOST_POLICIES = 20;
const verdictSchema: z.ZodType<ToolVerdict | null | undefined> = z
  .object({
    behavior: z.enum(['allow', 'ask', 'deny']),
    reason: z.string().optional(),
    needsPerson: z.boolean().optional(),
    policy: z
      .preprocess((given) => [given].flat(), z.array(approvalPolicySchema).min(1).max(MOST_POLICIES))
      .optional(),
    // Passed over like other unknown keys, it would leave a request that any one approver could release.
    policies: z.undefined('write `policy`, which may be a list').optional(),
  })
  .refine(({ reason, policy }) => reason !== undefined || policy !== undefined, {
    path: ['reason'],
    error: 'expected string',
  })
  .refine(({ behavior, policy }) => behavior !== 'allow' || policy === undefined, {
    path: ['behavior'],
    error: 'must be "ask" with a policy',
  })
  .transform(({ reason = 'The tool asks for approval.', ...verdict }) => ({ ...verdict, reason }))
  .nullish();
const [booleanSchema, textSchema] = [z.boolean(), z.string()];

type Answer<Value> = { value: Value; fault?: undefined } | { value?: undefined; fault: string };
type Permission<Input> = Pick<
  Tool<Input>,
  'access' | 'checkPermissions' | 'describeForClassifier' | 'preview'
>;

export interface DeclaredCheck<Input> {
  checkPermissions?(input: Input, place: Place): DeclaredVerdict | undefined;
}

export function checkSpec(spec: { name: string }): void {
  if (typeof spec.name !== 'string' || !/^[\w-]{1,128}$/.test(spec.name)) {
    throw new Error(
      `A tool's name must be 1 to 128 letters, digits, "_" or "-"; got ${JSON.stringify(spec.name)}`,
    );
  }
  const { error } = specSchema.safeParse(spec);
  if (error) throw new Error(`The tool ${spec.name} is not valid: ${describeIssues(error, spec).join('; ')}`);
}

export function trait<Input>(
  declared: boolean | ((input: Input) => boolean) | undefined,
  inDoubt: boolean,
): (input: Input) => boolean {
  if (typeof declared !== 'function') return () => declared ?? false;
  return (input) => consult(() => declared(input), booleanSchema).value ?? inDoubt;
}

/** What the permission stage asks of a tool. A call is denied if the tool cannot say what it touches, or judge it. */
export function permissionMethods<Input>(
  spec: Partial<Omit<Permission<Input>, 'checkPermissions'>> & DeclaredCheck<Input> & { name: string },
): Permission<Input> {
  const accessOf = (input: Input): Answer<Access[]> =>
    consult(() => (spec.access ? spec.access(input) : []), accessSchema);
  const refuse = (name: string, fault: string): ToolVerdict => ({
    behavior: 'deny',
    reason: `${spec.name} is faulty, so this call cannot be judged: its ${name}() ${fault}. Tell the user.`,
  });
  return {
    access: (input) => accessOf(input).value ?? [],
    checkPermissions(input, place) {
      const accesses = accessOf(input);
      if (accesses.fault) return refuse('access', accesses.fault);
      const { value, fault } = consult(() => spec.checkPermissions?.(input, place), verdictSchema);
      return fault ? refuse('checkPermissions', fault) : (value ?? undefined);
    },
    ...(spec.describeForClassifier && {
      describeForClassifier: (input) =>
        consult(() => spec.describeForClassifier?.(input), textSchema).value ?? '',
    }),
    ...(spec.preview && { preview: async (...given) => spec.preview?.(...given) }),
  };
}

export function consult<Value>(ask: () => unknown, schema: z.ZodType<Value>): Answer<Value> {
  try {
    const given = ask();
    if (given instanceof Promise) {
      // Nobody awaits it, and a rejection would end the worker.
      given.catch(() => undefined);
      return { fault: 'must not be async' };
    }
    const { data, error } = schema.safeParse(given);
    if (!error) return { value: data };
    return { fault: `gave an answer that is not valid (${describeIssues(error, given).join('; ')})` };
  } catch (error) {
    return { fault: `threw ${String(error)}` };
  }
}
