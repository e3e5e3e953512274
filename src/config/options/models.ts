import { z } from 'zod';

export const modelOptions = {
  maxOutputTokens: z.int().positive().default(16_000),
  maxModelRetries: z.int().nonnegative().default(8),
};
