// What an operator does with webhooks.
import { randomBytes } from 'node:crypto';
import type { Environment } from '../config/home.js';
import { ConflictError } from '../store/errors.js';
import { toJson } from '../store/json.js';
import type { Store, Tx } from '../store/store.js';
import type { NotificationType, WebhookOptions } from '../store/tables/webhooks.js';
import {
  encryptSlackSecret,
  encryptTarget,
  fromNowOn,
  getWebhook,
  insertWebhook,
  listWebhooks,
  reviveWebhook,
  type Webhook,
} from '../store/webhooks.js';
import { newId } from '../text/ids.js';
import type { Outcome } from './post.js';
import { send } from './send.js';

const MOST_WEBHOOKS = 100;

export interface NewWebhook extends Pick<Webhook, 'format' | 'consoleUrl'> {
  url: string;
  name?: string;
  events: NotificationType[];
  options?: WebhookOptions;
  slackSecret?: string;
}

/** It hears of what happens from now on. */
export async function addWebhook(tx: Tx, asked: NewWebhook): Promise<Webhook> {
  const { events, url, options = {}, slackSecret, ...given } = asked;
  if ((await listWebhooks(tx.db)).length >= MOST_WEBHOOKS)
    throw new ConflictError(`There are ${MOST_WEBHOOKS} webhooks, which is the limit. Remove one first.`);
  const id = newId('wh');
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  await insertWebhook(tx, {
    ...given,
    ...(await fromNowOn(tx.db)),
    ...encryptTarget(tx.db, id, { url, secret }),
    id,
    events: toJson([...new Set(events)]),
    options: toJson(options),
    slackSecret: slackSecret === undefined ? null : encryptSlackSecret(tx.db, id, slackSecret),
    createdAt: Date.now(),
  });
  return getWebhook(tx.db, id);
}

/** Sends one message, now and once. If it gets through, a webhook that was gone or told to wait is in use again. */
export async function testWebhook(store: Store, id: string, timeoutMs: number): Promise<Outcome> {
  const webhook = await getWebhook(store.db, id);
  const notification = {
    type: 'webhook.test',
    timestamp: new Date().toISOString(),
    data: { webhook: id },
  } as const;
  const outcome = await send(store.db, webhook, { id: newId('msg'), notification }, timeoutMs);
  if (outcome.kind === 'delivered') await store.write((tx) => reviveWebhook(tx, id));
  return outcome;
}

/** Without a user, password, query or fragment, any of which might hold a token. */
export function linkBase(env: Environment, ownUrl: string): string {
  const { origin, pathname } = new URL(env.HOLDFAST_PUBLIC_URL?.trim() || ownUrl);
  return origin + pathname.replace(/\/+$/, '');
}
