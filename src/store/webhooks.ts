import type { Selectable } from 'kysely';
import { encrypt, tryDecrypt } from './encryption.js';
import { found } from './errors.js';
import { lastEventId } from './events.js';
import { fromJson } from './json.js';
import { deleteBy, findBy, insertInto, selectMany, updateBy } from './queries.js';
import type { Db, Store, Tx } from './store.js';
import type { DeliveriesTable, WebhooksTable } from './tables/webhooks.js';

export type Webhook = Selectable<WebhooksTable>;
export type Delivery = Selectable<DeliveriesTable>;

/** Where a webhook's messages go, and what signs them. */
export interface WebhookTarget {
  url: string;
  secret: string;
}

export function encryptTarget(
  db: Db,
  id: string,
  { url, secret }: WebhookTarget,
): Pick<Webhook, 'url' | 'secret'> {
  return { url: encrypt(db, `URL of ${id}`, url), secret: encrypt(db, `secret of ${id}`, secret) };
}

/** Undefined if it was encrypted with another key. */
export function targetOf(db: Db, webhook: Webhook): WebhookTarget | undefined {
  const url = tryDecrypt(db, `URL of ${webhook.id}`, webhook.url);
  const secret = tryDecrypt(db, `secret of ${webhook.id}`, webhook.secret);
  return url === undefined || secret === undefined ? undefined : { url, secret };
}

export function encryptSlackSecret(db: Db, id: string, secret: string): Webhook['slackSecret'] {
  return encrypt(db, `Slack secret of ${id}`, secret);
}

/** Undefined if it has no buttons, or if it was encrypted with another key. */
export function slackSecretOf(db: Db, { id, slackSecret }: Webhook): string | undefined {
  return slackSecret === null ? undefined : tryDecrypt(db, `Slack secret of ${id}`, slackSecret);
}

export const findWebhook = findBy('webhooks', 'id');
export const insertWebhook = insertInto('webhooks');
export const updateWebhook = updateBy('webhooks', 'id');
export const deleteWebhook = deleteBy('webhooks', 'id');

export const listWebhooks = selectMany((db) => db.selectFrom('webhooks').selectAll().orderBy('createdAt'));

export async function feedbackWebhooks(db: Db): Promise<Webhook[]> {
  const all = await listWebhooks(db);
  return all.filter(
    ({ status, events }) => status === 'active' && fromJson(events).includes('feedback.sent'),
  );
}

export async function getWebhook(db: Db, id: string): Promise<Webhook> {
  return found(await findWebhook(db, id), 'webhook', id);
}

/** An API says where it is when it starts, since its port or its public address may have changed. */
export async function moveLinks(store: Store, consoleUrl: string): Promise<void> {
  if ((await listWebhooks(store.db)).some((webhook) => webhook.consoleUrl !== consoleUrl))
    await store.write(({ db }) => db.updateTable('webhooks').set({ consoleUrl }).execute());
}

export async function fromNowOn(db: Db): Promise<Pick<Webhook, 'status' | 'eventsAfter' | 'approvalsAfter'>> {
  const { last } = await db
    .selectFrom('approvals')
    .select(({ fn }) => fn.max<number | null>('position').as('last'))
    .executeTakeFirstOrThrow();
  return { status: 'active', eventsAfter: await lastEventId(db), approvalsAfter: last ?? 0 };
}

export async function reviveWebhook(tx: Tx, id: string): Promise<void> {
  const wasGone = (await findWebhook(tx.db, id))?.status === 'gone';
  await updateWebhook(tx, id, { notBefore: 0, ...(wasGone && (await fromNowOn(tx.db))) });
}
