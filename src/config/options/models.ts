import { z } from 'zod';
import { LONGEST_TIMER_MS } from '../longest-timer.js';
import { MODEL_KEY } from '../model-variables.js';
import { EFFORTS, FULL_MODEL_NAME, isBuiltIn, PROVIDER_NAME } from './model-names.js';

const count = z.int().positive();
const amount = z.number().nonnegative();
export const fullModelName = z.string().regex(FULL_MODEL_NAME, 'write PROVIDER/NAME, such as anthropic/NAME');
export const modelOrAlias = z
  .string()
  .trim()
  .regex(/^\S{1,340}$/, 'expected a model or an alias');

export const thinkingSchema = z.union([z.enum(['off', 'adaptive']), z.int().min(1024)]);
export type Thinking = z.infer<typeof thinkingSchema>;

export const effortSchema = z.enum(EFFORTS);
export type Effort = z.infer<typeof effortSchema>;

/** For a million tokens. */
const rate = z.strictObject({
  input: amount,
  output: amount,
  cacheRead: amount.optional(),
  cacheWrite: amount.optional(),
});
export type Rate = z.infer<typeof rate>;

/** A tier holds for the whole of a request whose prompt has more tokens than `above`. */
const price = rate.extend({
  tiers: z
    .array(rate.extend({ above: count }))
    .max(10)
    .optional(),
});

const traffic = z.strictObject({ requestsPerMinute: count.optional(), maxInFlight: count.optional() });

const providerName = z
  .string()
  .regex(PROVIDER_NAME, "a provider's name has up to 40 small letters, digits, dashes and underscores");

const provider = z.strictObject({
  baseUrl: z
    .string()
    .trim()
    .max(2000)
    .regex(
      /^https?:\/\/[^\s/@]+(\/\S*)?$/i,
      'expected an http:// or https:// URL with no user name or password',
    ),
  apiKeyEnv: z
    .string()
    .regex(
      /^[A-Z_][A-Z0-9_]{0,99}$/,
      'expected the name of a variable, such as GROQ_API_KEY, and not the key',
    )
    .refine(
      (name) => !MODEL_KEY.test(name) && !/^(HOLDFAST|TEMPORAL|AWS|PG)/.test(name),
      'that variable is never sent to another server',
    )
    .optional(),
  api: z.enum(['chat', 'responses', 'anthropic']).optional(),
  headers: z.record(z.string().regex(/^[\w-]{1,100}$/), z.string().regex(/^[ -~]{0,4000}$/)).optional(),
  defaultModel: modelOrAlias.optional(),
});
export type ProviderSettings = z.infer<typeof provider>;

const traits = z.strictObject({
  sameAs: fullModelName.optional(),
  outputLimit: count.optional(),
  thinking: z.array(z.enum(['off', 'adaptive', 'budget'])).optional(),
  efforts: z.array(effortSchema).optional(),
  readsPdf: z.boolean().optional(),
});

// A new option must be optional, with no default: the settings that are stored with open turns do not have it.
export const modelOptions = {
  model: modelOrAlias.optional(),
  fallbackModel: z.union([modelOrAlias, z.array(modelOrAlias).max(10)]).optional(),
  availableModels: z.array(modelOrAlias).max(1000).optional(),
  providers: z
    .record(
      providerName.refine((name) => !isBuiltIn(name), 'that provider is built in: choose another name'),
      provider,
    )
    .refine((all) => Object.keys(all).length <= 50, 'at most 50 providers')
    .optional(),
  apiKeyHelper: z.string().trim().min(1).max(10_000).optional(),
  maxOutputTokens: count.optional(),
  maxModelRetries: z.int().nonnegative().default(8),
  thinking: thinkingSchema.optional(),
  alwaysThinkingEnabled: z.boolean().optional(),
  effortLevel: effortSchema.optional(),
  modelStallMs: count.max(LONGEST_TIMER_MS).default(300_000),
  providerLimits: z.record(providerName, traffic).default({}),
  prices: z.record(fullModelName, price).default({}),
  modelTraits: z.record(fullModelName, traits).optional(),
  contextWindow: z.union([count, z.record(z.union([z.literal('default'), fullModelName]), count)]).optional(),
  resultBudgetTokens: count.optional(),
  earlyStart: z.boolean().default(true),
};
