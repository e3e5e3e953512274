import { z } from 'zod';
import { NOTIFICATION_TYPES } from '../store/tables/webhooks.js';
import { name } from './basics.js';
import { metadata, metadataView } from './metadata.js';

const format = z.enum(['json', 'slack']);
const events = z.array(z.enum(NOTIFICATION_TYPES));

export const webhookRequest = z.strictObject({
  url: z.string().describe('http(s), of at most 2,000 characters'),
  name: name.optional().describe('Tells it from others, since its URL is never shown again'),
  events: events
    .min(1)
    .max(100)
    .optional()
    .describe(
      'With `group`, `links` or buttons, by default the four about approvals. Otherwise the usual ones',
    ),
  format: format.optional().describe('By default `slack` for hooks.slack.com, and otherwise `json`'),
  group: name.optional().describe('Only requests that this group of approvers is asked about'),
  metadata: metadata.optional().describe('Only work that has all of these labels'),
  input: z
    .boolean()
    .optional()
    .describe(
      "Show a request's input, which may hold a file's content. By default only with `group`, `links` or buttons",
    ),
  links: z
    .boolean()
    .optional()
    .describe('For `json`: send a single-use link for each person who could approve'),
  slackSigningSecret: z
    .string()
    .optional()
    .describe('For `slack`: that of your app. With it, messages have buttons'),
});

export const webhookView = z.object({
  id: z.string(),
  name: z.string().optional(),
  origin: z.string().describe('The scheme, host and port of its URL. The rest may be a secret'),
  format,
  events,
  group: z.string().optional(),
  metadata: metadataView,
  input: z.boolean(),
  links: z.boolean(),
  buttons: z.boolean(),
  status: z.enum(['active', 'gone']).describe('`gone` once the receiver has answered 410'),
  createdAt: z.string(),
});

export const newWebhookView = webhookView.extend({
  secret: z.string().describe('Verifies signatures. It is shown only this once'),
});

export const webhookTestView = z.object({ delivered: z.boolean(), error: z.string().optional() });

export const webhookDeliveryView = z.object({
  id: z.string().describe('The `webhook-id` of every attempt'),
  webhook: z.string(),
  type: z.string(),
  status: z
    .enum(['pending', 'delivered', 'failed', 'dropped'])
    .describe('`dropped`: the requests were decided before it got through'),
  attempts: z.number(),
  error: z.string().optional().describe('Of the latest attempt'),
  createdAt: z.string(),
  attemptedAt: z.string().optional(),
  nextAttemptAt: z.string().optional(),
});

export type WebhookRequest = z.input<typeof webhookRequest>;
export type WebhookView = z.infer<typeof webhookView>;
export type NewWebhookView = z.infer<typeof newWebhookView>;
export type WebhookTestView = z.infer<typeof webhookTestView>;
export type WebhookDeliveryView = z.infer<typeof webhookDeliveryView>;
