// A notification in its webhook's format, signed and sent once.
import { KEY_REMEDY } from '../store/encryption.js';
import type { Db } from '../store/store.js';
import type { Notification } from '../store/tables/webhooks.js';
import { targetOf, type Webhook } from '../store/webhooks.js';
import { linksOfPlan } from './links.js';
import { post, type Outcome } from './post.js';
import { slackMessage } from './slack/message.js';

export async function send(
  db: Db,
  webhook: Webhook,
  { id, notification }: { id: string; notification: Notification },
  timeoutMs: number,
): Promise<Outcome> {
  const target = targetOf(db, webhook);
  if (!target)
    return { kind: 'failed', error: `Its URL was encrypted with another secret key. ${KEY_REMEDY}` };
  const { Webhook: Signer } = await import('standardwebhooks');
  const body = JSON.stringify(render(webhook, target.secret, notification));
  const now = new Date();
  return post(target.url, body, timeoutMs, {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Signer(target.secret).sign(id, now, body),
  });
}

function render(webhook: Webhook, secret: string, notification: Notification): object {
  const { format, consoleUrl, slackSecret } = webhook;
  const { type, timestamp, data } = notification;
  const url = consolePage(consoleUrl, notification);
  if (format === 'slack') return slackMessage(notification, url, { hasButtons: slackSecret !== null });
  const links = notification.links && linksOfPlan(consoleUrl, secret, notification.links);
  return { type, timestamp, data: { ...data, url, links } };
}

export function consolePage(consoleUrl: string, notification: Notification): string {
  return `${consoleUrl}/#/${pageOf(notification).map(encodeURIComponent).join('/')}`;
}

function pageOf({ data }: Notification): string[] {
  if ('approval' in data) {
    const standsForSeveral = 'waiting' in data && data.waiting > 1;
    return standsForSeveral ? ['inbox', data.group] : ['decisions', data.approval];
  }
  if ('session' in data) return ['sessions', data.session];
  if ('script' in data) return ['scripts', data.script];
  return 'job' in data ? ['jobs', data.job] : ['inbox'];
}
