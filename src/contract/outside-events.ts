import { z } from 'zod';
import { name } from './basics.js';

export const outsideEventRequest = z.strictObject({
  name: name.describe('What the tool passes to `waitForEvent`'),
  data: z.unknown().optional().describe('Any JSON, of up to 1,000,000 characters'),
  key: name.optional().describe('Makes sending twice harmless'),
});
export type OutsideEventRequest = z.input<typeof outsideEventRequest>;

export const outsideEventView = z.object({
  id: z.string(),
  delivered: z.boolean().describe('False if no call has taken it yet. It is kept for the next that asks'),
});
export type OutsideEventView = z.infer<typeof outsideEventView>;
