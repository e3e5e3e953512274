// Feedback goes only to webhooks that name `feedback.sent`. They are in the store, where no settings file reaches.
import { writeOnce } from '../agents/teams/caller.js';
import { ToolError } from '../errors/tool-error.js';
import type { Service } from '../runtime/service.js';
import { latestApproval } from '../store/approvals.js';
import { storeTime } from '../store/clock.js';
import { insertDelivery } from '../store/deliveries.js';
import { emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { metadataOfTurn } from '../store/metadata.js';
import type { Notification } from '../store/tables/webhooks.js';
import { feedbackWebhooks, targetOf } from '../store/webhooks.js';
import { derivedId } from '../text/ids.js';
import type { Feedback, FeedbackChannel } from '../tools/builtin/send-feedback.js';
import type { ToolContext } from '../tools/context.js';

export function feedbackChannel(service: () => Service): FeedbackChannel {
  return {
    async describeReceivers() {
      const { db } = service().store;
      return (await feedbackWebhooks(db)).map((webhook) => {
        const url = targetOf(db, webhook)?.url;
        return `the webhook ${webhook.name ?? webhook.id}${url ? ` at ${new URL(url).origin}` : ''}`;
      });
    },
    send: (feedback, context) => queueFeedback(service(), feedback, context),
  };
}

async function queueFeedback({ store }: Service, feedback: Feedback, context: ToolContext): Promise<void> {
  const { idempotencyKey: key, caller } = context;
  await writeOnce(store, context, async (tx, session) => {
    const approval = await latestApproval(tx.db, key);
    const verdict = approval?.status === 'approved' ? fromJson(approval.verdict) : undefined;
    if (!approval || !verdict) throw new ToolError('Nothing was sent: no person has approved it.');
    const metadata = await metadataOfTurn(tx.db, caller.turn);
    // One that was added since the request was opened is not among those that the person was shown.
    const webhooks = (await feedbackWebhooks(tx.db)).filter(
      ({ createdAt }) => createdAt <= approval.createdAt,
    );
    if (webhooks.length === 0)
      throw new ToolError(
        'Nothing was sent: the webhook that it was meant for has been removed, or is gone.',
      );
    const now = await storeTime(tx.db);
    const notification: Notification = {
      type: 'feedback.sent',
      timestamp: new Date(now).toISOString(),
      data: { ...feedback, session: session.id, approvedBy: verdict.by, metadata },
    };
    for (const { id: webhookId } of webhooks) {
      await insertDelivery(tx, {
        id: derivedId('msg', `${webhookId} ${key}`),
        webhookId,
        sessionId: session.id,
        status: 'pending',
        dueAt: now,
        createdAt: now,
        notification: toJson(notification),
      });
    }
    // The event is also what wakes a notifier.
    await emit(tx, { session, turn: { id: caller.turn } }, { type: 'feedback.sent', title: feedback.title });
    return true;
  });
}
