import { z } from 'zod';
import { name } from './basics.js';

const LONGEST_LINK_LIFE_MS = 30 * 24 * 3_600_000;

const approver = name.describe("The name of the person's token");

export const linksRequest = z.strictObject({
  approver: approver.optional().describe("A token's name. By default, everyone whose approval is wanted"),
  expiresInMs: z
    .int()
    .positive()
    .max(LONGEST_LINK_LIFE_MS)
    .optional()
    .describe('By default three days. No link outlives its request'),
});
export type LinksRequest = z.input<typeof linksRequest>;

export const linkView = z.object({
  approver,
  url: z.string().describe('Whoever holds it can decide as that person. It is shown only this once'),
  expiresAt: z.string(),
});
export type LinkView = z.infer<typeof linkView>;

export const slackUserRequest = z.strictObject({
  user: z
    .string()
    .regex(/^[UW][A-Z\d]{2,30}$/, 'must be a Slack member ID, such as U012AB3CD')
    .describe('The member ID in their Slack profile'),
  approver,
});
export type SlackUserRequest = z.input<typeof slackUserRequest>;

export const slackUserView = z.object({
  user: z.string(),
  approver,
  createdBy: z.string(),
  createdAt: z.string(),
});
export type SlackUserView = z.infer<typeof slackUserView>;
