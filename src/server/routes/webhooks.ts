import { z } from 'zod';
import { name, next, numberedPage, paged } from '../../contract/basics.js';
import {
  newWebhookView,
  webhookDeliveryView,
  webhookRequest,
  webhookTestView,
  webhookView,
  type WebhookDeliveryView,
  type WebhookView,
} from '../../contract/webhooks.js';
import { readWebhookRequest } from '../../notifications/webhook-request.js';
import { addWebhook, testWebhook } from '../../notifications/webhooks.js';
import { audit } from '../../store/audit.js';
import { fromJson } from '../../store/json.js';
import { deliveriesPage } from '../../store/lists.js';
import type { Db, Tx } from '../../store/store.js';
import {
  deleteWebhook,
  getWebhook,
  listWebhooks,
  targetOf,
  type Delivery,
  type Webhook,
} from '../../store/webhooks.js';
import type { Caller } from '../access/caller.js';
import { route, type Route } from '../route.js';
import { isoTime, isoTimeIfAny } from '../views.js';

/** A webhook sends what agents ask for to any address, and is how people hear of it. So no agent manages them. */
export const webhookRoutes: Route[] = [
  route({
    id: 'listWebhooks',
    method: 'GET',
    path: '/v1/webhooks',
    summary: 'List the webhooks, without their URLs and secrets',
    role: 'operator',
    response: z.object({ webhooks: z.array(webhookView) }),
    async handle({ store }) {
      const rows = await listWebhooks(store.db);
      return { webhooks: rows.map((row) => viewWebhook(store.db, row)) };
    },
  }),
  route({
    id: 'addWebhook',
    method: 'POST',
    path: '/v1/webhooks',
    summary: 'Add a webhook, and get its secret',
    body: webhookRequest,
    response: newWebhookView,
    async handle({ store, notifications }, { body, caller }) {
      const asked = readWebhookRequest(body);
      const consoleUrl = notifications.consoleUrl();
      const webhook = await store.write(async (tx) => {
        const added = await addWebhook(tx, { ...asked, consoleUrl });
        await record(tx, 'webhook.added', caller, added);
        return added;
      });
      notifications.trigger();
      return { ...viewWebhook(store.db, webhook), secret: targetOf(store.db, webhook)!.secret };
    },
  }),
  route({
    id: 'removeWebhook',
    method: 'DELETE',
    path: '/v1/webhooks/:id',
    summary: 'Remove a webhook, and what it has yet to be sent',
    response: webhookView,
    async handle({ store, notifications }, { params: { id }, caller }) {
      const webhook = await store.write(async (tx) => {
        const removed = await getWebhook(tx.db, id);
        await deleteWebhook(tx, id);
        await record(tx, 'webhook.removed', caller, removed);
        return removed;
      });
      notifications.trigger();
      return viewWebhook(store.db, webhook);
    },
  }),
  route({
    id: 'testWebhook',
    method: 'POST',
    path: '/v1/webhooks/:id/test',
    summary: 'Send a test message now. If it gets through, a webhook that was gone is in use again',
    response: webhookTestView,
    async handle({ store, notifications, tuning }, { params: { id } }) {
      const outcome = await testWebhook(store, id, tuning.webhookTimeoutMs);
      notifications.trigger();
      return outcome.kind === 'delivered' ? { delivered: true } : { delivered: false, error: outcome.error };
    },
  }),
  route({
    id: 'listWebhookDeliveries',
    method: 'GET',
    path: '/v1/webhook-deliveries',
    summary: "List the webhooks' deliveries of the last week, newest first",
    role: 'operator',
    query: z.object({
      ...numberedPage,
      webhook: name.optional(),
      status: webhookDeliveryView.shape.status.optional(),
    }),
    response: z.object({ deliveries: z.array(webhookDeliveryView), next }),
    async handle({ store }, { query: { limit, after, webhook, status } }) {
      if (webhook) await getWebhook(store.db, webhook);
      const fetched = await deliveriesPage(store.db, { limit, after, webhook, status });
      const { rows, ...more } = paged(fetched, limit, ({ position }) => String(position));
      return { deliveries: rows.map(viewDelivery), ...more };
    },
  }),
];

/** Viewers read the audit trail, so it has nothing of the URL. */
function record(
  tx: Tx,
  action: 'webhook.added' | 'webhook.removed',
  by: Caller,
  { id, name, options, slackSecret }: Webhook,
): Promise<void> {
  // Whoever receives links, or knows the app's secret, can decide in others' names.
  const words = [name, fromJson(options).links && 'with links', slackSecret !== null && 'with buttons'];
  return audit(tx, {
    action,
    by: by.name,
    subject: id,
    summary: words.filter(Boolean).join(', ') || undefined,
  });
}

function viewWebhook(db: Db, webhook: Webhook): WebhookView {
  const { id, name, format, events, status, createdAt } = webhook;
  const { group, metadata, input = false, links = false } = fromJson(webhook.options);
  const target = targetOf(db, webhook);
  const origin = target ? new URL(target.url).origin : '(encrypted with another secret key)';
  return {
    id,
    name: name ?? undefined,
    origin,
    format,
    events: fromJson(events),
    group,
    metadata,
    input,
    links,
    buttons: webhook.slackSecret !== null,
    status,
    createdAt: isoTime(createdAt),
  };
}

function viewDelivery(delivery: Delivery & Pick<Webhook, 'notBefore'>): WebhookDeliveryView {
  const { id, status, attempts, attemptedAt, dueAt, notBefore } = delivery;
  return {
    id,
    webhook: delivery.webhookId,
    type: fromJson(delivery.notification).type,
    status,
    attempts,
    error: delivery.error ?? undefined,
    createdAt: isoTime(delivery.createdAt),
    attemptedAt: isoTimeIfAny(attemptedAt),
    nextAttemptAt: status === 'pending' ? isoTime(Math.max(dueAt, notBefore)) : undefined,
  };
}
