// Reads the event log for one webhook, and queues its deliveries. Any number of processes may do so at once.
import { storeTime } from '../store/clock.js';
import { deliveryAbout, insertDelivery, updatePendingDeliveries } from '../store/deliveries.js';
import { readEvents } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { findSession } from '../store/sessions.js';
import type { Store, Tx } from '../store/store.js';
import type { Notification } from '../store/tables/webhooks.js';
import { findWebhook, updateWebhook, type Webhook } from '../store/webhooks.js';
import { derivedId } from '../text/ids.js';
import { newsIn, SOURCES, type News } from './news.js';

const PAGE = 500;
/** Events that bring no news cost no write, until this many would have to be read again after a restart. */
const MOST_UNSAVED = 10_000;

/** Reads the events after `from`, up to `last`. Returns how far it has read. */
export async function collect(
  store: Store,
  webhook: Webhook,
  { from, last, graceMs }: { from: number; last: number; graceMs: number },
): Promise<number> {
  const types = [...new Set(fromJson(webhook.events).map((type) => SOURCES[type]))];
  let [after, saved] = [Math.max(from, webhook.eventsAfter), webhook.eventsAfter];
  while (after < last) {
    const events = await readEvents(store.db, { types, after, upTo: last, limit: PAGE });
    const upTo = Math.max(events.at(-1)?.id ?? 0, events.length < PAGE ? last : 0);
    const news = await newsIn(store.db, webhook, events);
    if (news.length > 0 || upTo - saved > MOST_UNSAVED) {
      await store.write((tx) => queue(tx, webhook.id, news, upTo, graceMs), { webhook: webhook.id });
      saved = upTo;
    }
    after = upTo;
  }
  return after;
}

async function queue(tx: Tx, webhookId: string, news: News[], upTo: number, graceMs: number): Promise<void> {
  const now = await storeTime(tx.db);
  const webhook = await findWebhook(tx.db, webhookId);
  if (webhook?.status !== 'active' || webhook.eventsAfter >= upTo) return;
  await updateWebhook(tx, webhookId, { eventsAfter: upTo });

  for (const { event, notification } of news) {
    if (event.id <= webhook.eventsAfter) continue;
    if (!(await findSession(tx.db, event.session))) continue;
    if (await isNoise(tx, webhook, notification)) continue;
    const request = 'approval' in notification.data ? notification.data : undefined;
    const groupId =
      notification.type === 'approval.wanted' && !request?.policies ? notification.data.group : null;
    if (groupId !== null) {
      // The group's earlier requests have been decided, so a notification about them that is still unsent is stale.
      await updatePendingDeliveries(tx, { webhookId, groupId }, { status: 'dropped' });
    }
    await insertDelivery(tx, {
      id: derivedId('msg', `${webhookId} ${event.id}`),
      webhookId,
      sessionId: event.session,
      groupId,
      approvalId: request?.approval,
      status: 'pending',
      dueAt: groupId === null ? now : now + graceMs,
      createdAt: now,
      notification: toJson(notification),
    });
  }
}

/** People who got one message for a thousand like requests must not get a thousand when those are decided. */
async function isNoise({ db }: Tx, webhook: Webhook, { type, data }: Notification): Promise<boolean> {
  if (type !== 'approval.settled' || data.policies || webhook.format !== 'slack') return false;
  return (
    fromJson(webhook.events).includes('approval.wanted') &&
    !(await deliveryAbout(db, webhook.id, data.approval))
  );
}
