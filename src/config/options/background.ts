import { z } from 'zod';

const duration = z.int().positive();

export const backgroundOptions = {
  moveToBackground: z.boolean().default(true),
  backgroundAfterMs: duration.default(120_000),
  taskLifetimeMs: duration.default(24 * 60 * 60 * 1000),
  bashTimeoutMs: duration.default(120_000),
  maxSchedules: z.int().nonnegative().default(50),
};
