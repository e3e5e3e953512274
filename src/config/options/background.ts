import { z } from 'zod';

export const backgroundOptions = {
  bashTimeoutMs: z.int().positive().default(120_000),
};
