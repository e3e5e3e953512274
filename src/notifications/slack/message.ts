// A notification in Slack's Block Kit.
import type { Notification } from '../../store/tables/webhooks.js';
import { plural } from '../../text/clip.js';
import { describeTime } from '../wording.js';
import { buttonsFor, wordsForRequest } from './request.js';
import { escaped, piecesOf, plainText, type Words } from './text.js';

export function slackMessage(
  notification: Notification,
  url: string,
  { hasButtons = false }: { hasButtons?: boolean } = {},
): object {
  const { title, main, body = '', details, link } = wordsFor(notification);
  const context = details.flatMap((detail) => (detail?.trim() ? [plainText(detail)] : []));
  const target = escaped(url.replaceAll('|', '%7C'));
  return {
    text: title,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: plainText(title) },
      ...(main?.trim() ? [{ type: 'section', text: plainText(main) }] : []),
      ...piecesOf(body).map((piece) => ({ type: 'section', text: plainText(piece) })),
      ...context.map((text) => ({ type: 'context', elements: [text] })),
      ...(hasButtons ? buttonsFor(notification) : []),
      // Not a button, which would need an app that answers Slack when it is pressed.
      { type: 'section', text: { type: 'mrkdwn', text: `<${target}|${link}>`, verbatim: true } },
    ],
  };
}

function wordsFor({ type, data }: Notification): Words {
  switch (type) {
    case 'approval.wanted':
    case 'approval.reminder':
    case 'approval.escalated':
    case 'approval.settled':
      return wordsForRequest(type, data);
    case 'job.paused':
    case 'job.finished': {
      const { total, succeeded, unchanged, failed } = data.counts;
      const idle = unchanged > 0 ? `, ${unchanged} unchanged` : '';
      return {
        title: `Job ${data.status}`,
        main: `${data.name ?? data.job}: ${succeeded} of ${plural(total, 'item')} succeeded${idle}, ${failed} failed`,
        details: [data.reason],
        link: 'Open the job',
      };
    }
    case 'script.paused':
    case 'script.finished': {
      const { total, succeeded, failed } = data.counts;
      return {
        title: `Script ${data.status}`,
        main: `${data.name ?? data.script}: ${succeeded} of ${plural(total, 'agent')} succeeded, ${failed} failed`,
        details: [data.reason],
        link: 'Open the script',
      };
    }
    case 'turn.finished':
      return {
        title: `Turn ${data.status}`,
        main: `Session ${data.session}`,
        details: [data.reason],
        link: 'Open the session',
      };
    case 'client.waiting':
      return {
        title: 'A call waits for its client',
        main: `${data.tool}, in session ${data.session}`,
        details: [`Its deadline is ${describeTime(data.deadline)}`],
        link: 'Open the session',
      };
    case 'feedback.sent':
      return {
        title: 'Feedback from an agent',
        main: data.title,
        body: data.details,
        details: [`Approved by ${data.approvedBy}`],
        link: 'Open the session',
      };
    case 'webhook.test':
      return { title: 'Holdfast can reach this channel', details: [], link: 'Open the inbox' };
  }
}
