// Where Slack reports that a button was pressed. Its signature stands in for a token.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { parseJson } from '../../config/json-text.js';
import { post } from '../../notifications/post.js';
import { answerPress, privately, slackPress, type SlackPress } from '../../notifications/slack/press.js';
import { isSignedBySlack } from '../../notifications/slack/signature.js';
import { listWebhooks, slackSecretOf, targetOf, type Webhook } from '../../store/webhooks.js';
import { Refusal, refuse } from '../refusal.js';
import type { Api } from '../route.js';

/** A press comes with a copy of its message. */
const MOST_BYTES = 512 * 1024;
/** Slack shows an error unless it is answered within three seconds. */
const ANSWER_WITHIN_MS = 2000;

export function serveSlack(app: Pick<Hono, 'post'>, api: Api): void {
  const limit = bodyLimit({
    maxSize: MOST_BYTES,
    onError: (http) =>
      refuse(http, new Refusal('too_large', `A request from Slack may have ${MOST_BYTES} bytes.`)),
  });
  app.post('/slack/actions', limit, async (http) => {
    const deadline = sleep(ANSWER_WITHIN_MS, undefined, { ref: false });
    const { db } = api.store;
    const request = {
      timestamp: http.req.header('x-slack-request-timestamp') ?? '',
      signature: http.req.header('x-slack-signature') ?? '',
      body: Buffer.from(await http.req.arrayBuffer()),
    };
    if (!request.signature)
      throw new Refusal(
        'invalid_request',
        'This address is for Slack, which sends the header X-Slack-Signature.',
      );
    // One app may have a webhook for each of several channels, and it has one address for all of their buttons.
    const webhook = (await listWebhooks(db)).find((it) => {
      const secret = slackSecretOf(db, it);
      return secret !== undefined && isSignedBySlack(request, secret);
    });
    if (!webhook)
      throw new Refusal(
        'unauthorized',
        "The signature fits no webhook's signing secret, or is over five minutes old.",
      );

    const payload = new URLSearchParams(request.body.toString()).get('payload') ?? '{}';
    const press = slackPress.safeParse(await parseJson(payload, 'The payload', api.tuning));
    // The app may have other uses, and Slack also sends checks of the certificate. Those only want an answer.
    if (!press.success) return http.body(null, 200);

    const replies = answerPress(api, webhook, press.data).catch((error: unknown) => {
      api.log.error({ err: error }, 'a button that was pressed in Slack failed');
      return [privately('Holdfast failed, and may not have taken your decision. Press the button again.')];
    });
    void replies.then((messages) => reply(api, webhook, press.data, messages));
    // The answer tells the person nothing, so it may leave before a slow decision is stored. The replies never do.
    await Promise.race([replies, deadline]);
    return http.body(null, 200);
  });
}

/** The decision stands even if this fails. The next press brings the message up to date. */
async function reply(api: Api, webhook: Webhook, press: SlackPress, messages: object[]): Promise<void> {
  const warn = (error: string): void =>
    api.log.warn({ webhook: webhook.id, error }, 'a message in Slack was not updated');
  const url = targetOf(api.store.db, webhook)?.url;
  // Slack's replies go to the host of its webhooks. To follow any address would let a caller aim Holdfast's requests.
  if (url === undefined || new URL(url).origin !== new URL(press.response_url).origin)
    return warn("Its response_url is not on the webhook's host");
  for (const message of messages) {
    const outcome = await post(press.response_url, JSON.stringify(message), api.tuning.webhookTimeoutMs);
    if (outcome.kind !== 'delivered') warn(outcome.error);
  }
}
