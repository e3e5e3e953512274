import { z } from 'zod';

export const stepCount = z.object({
  name: z.string(),
  running: z.number().describe('Items that are at this step, those that wait for a person included'),
  passed: z.number().describe('Items that are past it, whatever became of them later'),
  failed: z
    .number()
    .describe("Items that failed at it. Those that failed the job's own `verify` are at no step"),
});
export type StepCount = z.infer<typeof stepCount>;
