import { z } from 'zod';

export const skillOptions = {
  /** Adds to a Bash result the diff of the files that the command changed. */
  bashDiff: z.boolean().default(false),
};
