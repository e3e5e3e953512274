import { z } from 'zod';

const count = z.int().positive();

/** Holdfast's own options: top-level keys in any settings file. */
export const optionsSchema = z.object({
  maxParallelCalls: count.default(10),
  maxParallelHooks: count.default(12),
  maxResponseResultChars: count.default(200_000),
  maxCommandOutputBytes: count.default(256 * 1024 * 1024),
  maxOutputTokens: count.default(16_000),
  maxModelRetries: z.int().nonnegative().default(8),
  approvalExpiryMs: count.optional(),
  bashTimeoutMs: count.default(120_000),
});

export type Options = z.infer<typeof optionsSchema>;
