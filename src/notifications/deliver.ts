// The life of a delivery: claimed in one write, sent, and settled in another. A process that dies between the two
// leaves a claim that lapses, so a receiver may get a message twice, under the same id, but never misses one.
import type { Service } from '../runtime/service.js';
import { findApproval } from '../store/approvals.js';
import { storeTime } from '../store/clock.js';
import {
  countWaitingLikes,
  firstDueDelivery,
  updateDelivery,
  updatePendingDeliveries,
} from '../store/deliveries.js';
import { report } from '../store/facts.js';
import { fromJson, toJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import { asksForDecision, type Notification } from '../store/tables/webhooks.js';
import { findWebhook, updateWebhook, type Delivery, type Webhook } from '../store/webhooks.js';
import { planLinks } from './links.js';
import type { Outcome } from './post.js';
import { send } from './send.js';

const HOUR_MS = 3_600_000;
const LONGEST_PAUSE_MS = 6 * HOUR_MS;
const LONGEST_RETRY_AFTER_MS = 24 * HOUR_MS;
const GIVE_UP_AFTER_MS = 72 * HOUR_MS;

export type Timing = Record<'webhookGraceMs' | 'webhookRetryMs' | 'webhookTimeoutMs', number>;

interface Claim {
  webhook: Webhook;
  delivery: Delivery;
  notification: Notification;
}

/** Makes one attempt at the delivery that has been due longest. False if none is due. */
export async function deliverNext(
  { store, log }: Pick<Service, 'store' | 'log'>,
  webhookId: string,
  timing: Timing,
): Promise<boolean> {
  const claimed = await store.write((tx) => claim(tx, webhookId, timing), { webhook: webhookId });
  if (claimed === 'dropped') return true;
  if (!claimed) return false;
  const { webhook, delivery, notification } = claimed;
  const outcome = await send(store.db, webhook, { id: delivery.id, notification }, timing.webhookTimeoutMs);
  report(() => ({ kind: 'webhook', outcome: outcome.kind === 'delivered' ? 'delivered' : 'failed' }));
  if (outcome.kind !== 'delivered')
    log.warn(
      { webhook: webhookId, delivery: delivery.id, error: outcome.error },
      'a notification was not taken',
    );
  await store.write((tx) => settle(tx, delivery, outcome, timing), { webhook: webhookId });
  return true;
}

async function claim(tx: Tx, webhookId: string, timing: Timing): Promise<Claim | 'dropped' | undefined> {
  const now = await storeTime(tx.db);
  const webhook = await findWebhook(tx.db, webhookId);
  if (!webhook || webhook.notBefore > now) return undefined;
  const due = await firstDueDelivery(tx.db, webhookId, now);
  if (!due) return undefined;

  const notification = fromJson(due.notification);
  if (asksForDecision(notification)) {
    const approval = await findApproval(tx.db, notification.data.approval);
    const waiting =
      due.groupId === null
        ? Number(approval?.status === 'pending')
        : await countWaitingLikes(tx.db, webhook, due.groupId);
    if (waiting === 0) {
      await updateDelivery(tx, due.id, { status: 'dropped' });
      return 'dropped';
    }
    // Every attempt under one id has the same content.
    if (due.attempts === 0) notification.data.waiting = waiting;
    if (due.attempts === 0 && approval) notification.links = await planLinks(tx, webhook, approval);
  }
  const changes = { attempts: due.attempts + 1, attemptedAt: now, dueAt: now + 2 * timing.webhookTimeoutMs };
  await updateDelivery(tx, due.id, { ...changes, notification: toJson(notification) });
  return { webhook, delivery: { ...due, ...changes }, notification };
}

async function settle(tx: Tx, delivery: Delivery, outcome: Outcome, timing: Timing): Promise<void> {
  const { id, webhookId, attempts, createdAt } = delivery;
  if (outcome.kind === 'delivered') {
    await updateDelivery(tx, id, { status: 'delivered', error: null });
  } else if (outcome.kind === 'gone') {
    await updateWebhook(tx, webhookId, { status: 'gone' });
    await updatePendingDeliveries(tx, { webhookId }, { status: 'failed', error: outcome.error });
  } else {
    const now = await storeTime(tx.db);
    const notBefore = now + Math.min(outcome.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
    // It is the receiver that asks for a rest, so its other deliveries wait too.
    if (notBefore > now) await updateWebhook(tx, webhookId, { notBefore });
    const pause = Math.min(LONGEST_PAUSE_MS, timing.webhookRetryMs * 3 ** (attempts - 1));
    const dueAt = Math.max(notBefore, now + Math.round(pause * (0.9 + 0.2 * Math.random())));
    const status = attempts > 1 && now - createdAt > GIVE_UP_AFTER_MS ? 'failed' : 'pending';
    await updatePendingDeliveries(tx, { webhookId, id, attempts }, { status, dueAt, error: outcome.error });
  }
}
