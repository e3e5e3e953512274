// A press of a button in Slack becomes a decision of the token that its user is mapped to.
import { z } from 'zod';
import { decideApproval } from '../../approvals/decide.js';
import { findDecider, maySee } from '../../approvals/deciders.js';
import { ForbiddenError, InputError } from '../../errors/input-error.js';
import type { Service } from '../../runtime/service.js';
import { findApproval } from '../../store/approvals.js';
import { countWaitingLikes } from '../../store/deliveries.js';
import { ConflictError, NotFoundError } from '../../store/errors.js';
import { findSlackUser } from '../../store/slack-users.js';
import { findToken } from '../../store/tokens.js';
import type { Webhook } from '../../store/webhooks.js';
import { plural } from '../../text/clip.js';
import { describeRequest } from '../request-news.js';
import { consolePage } from '../send.js';
import { slackMessage } from './message.js';
import { BUTTONS } from './request.js';
import { plainText } from './text.js';

const id = z.string().regex(/^\w{1,100}$/);

/** The part of Slack's `block_actions` payload that is used. */
export const slackPress = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id }),
  response_url: z.url(),
  actions: z.tuple([z.object({ action_id: z.enum(BUTTONS), value: id })]),
});
export type SlackPress = z.infer<typeof slackPress>;

/** Decides, and returns what to send to the press's `response_url`, in order. */
export async function answerPress(service: Service, webhook: Webhook, press: SlackPress): Promise<object[]> {
  const { db } = service.store;
  const [{ action_id: button, value: approvalId }] = press.actions;
  const user = await findSlackUser(db, press.user.id);
  const token = user && (await findToken(db, user.tokenHash));
  const decider = token && (await findDecider(db, token.name));
  if (!decider) {
    const remedy = `An operator can run: holdfast slack-users add ${press.user.id} TOKEN-NAME`;
    return [privately(`Nothing was decided: your Slack user stands for no valid token. ${remedy}`)];
  }

  const remarks: string[] = [];
  try {
    const behavior = button === BUTTONS.allow ? 'allow' : 'deny';
    remarks.push(...(await decideApproval(service, approvalId, decider, { behavior })).notices);
  } catch (error) {
    if (![InputError, ForbiddenError, ConflictError, NotFoundError].some((kind) => error instanceof kind))
      throw error;
    remarks.push(`Nothing was changed. ${(error as Error).message}`);
  }

  // Also after a refusal, since the message may be out of date: someone may have decided elsewhere.
  const row = await findApproval(db, approvalId);
  if (!row || !maySee(decider, row)) return [privately(remarks.join('\n'))];
  const likes = row.status === 'pending' || row.tally ? 0 : await countWaitingLikes(db, webhook, row.groupId);
  if (likes > 0) remarks.push(`Still in the inbox: ${plural(likes, 'like request')}.`);
  const now = await describeRequest(db, row, { timestamp: new Date().toISOString(), showsInput: true });
  const message = slackMessage(now, consolePage(webhook.consoleUrl, now), { hasButtons: true });
  return [
    { ...message, replace_original: true },
    ...(remarks.length > 0 ? [privately(remarks.join('\n'))] : []),
  ];
}

/** Only the person who pressed sees it, and the message stays. */
export function privately(text: string): object {
  return {
    response_type: 'ephemeral',
    replace_original: false,
    text: 'About the button that you pressed',
    blocks: [{ type: 'section', text: plainText(text) }],
  };
}
