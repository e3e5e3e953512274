import { z } from 'zod';
import { LONGEST_TIMER_MS } from '../longest-timer.js';

const count = z.int().positive();
const amount = z.number().nonnegative();
const MODEL = /^(anthropic|openai)\/\S+$/;

export const thinkingSchema = z.union([z.enum(['off', 'adaptive']), z.int().min(1024)]);
export type Thinking = z.infer<typeof thinkingSchema>;

/** For a million tokens. */
const price = z.strictObject({
  input: amount,
  output: amount,
  cacheRead: amount.optional(),
  cacheWrite: amount.optional(),
});

const traffic = z.strictObject({ requestsPerMinute: count.optional(), maxInFlight: count.optional() });

export const modelOptions = {
  maxOutputTokens: count.default(16_000),
  maxModelRetries: z.int().nonnegative().default(8),
  thinking: thinkingSchema.default('off'),
  modelStallMs: count.max(LONGEST_TIMER_MS).default(300_000),
  providerLimits: z.strictObject({ anthropic: traffic.optional(), openai: traffic.optional() }).default({}),
  prices: z.record(z.string().regex(MODEL), price).default({}),
  contextWindow: z
    .union([count, z.record(z.union([z.literal('default'), z.string().regex(MODEL)]), count)])
    .optional(),
  resultBudgetTokens: count.optional(),
  earlyStart: z.boolean().default(true),
};
