// A request for approval in Slack: its words, and the buttons that decide it.
import {
  asksForDecision,
  type ApprovalSettled,
  type ApprovalWanted,
  type Notification,
  type NotificationType,
} from '../../store/tables/webhooks.js';
import { plural } from '../../text/clip.js';
import { describeEnding, describePolicy, describeTime, DESTRUCTIVE } from '../wording.js';
import { plainText, type Words } from './text.js';

/** The `action_id` of each button. Its `value` is the request's id. */
export const BUTTONS = { allow: 'holdfast_approve', deny: 'holdfast_deny' } as const;

export function wordsForRequest(type: NotificationType, data: ApprovalWanted | ApprovalSettled): Words {
  const { tool, summary, input, inputCut, cwd, lineage, policies = [], stillNeeded, expiresAt } = data;
  const cut = inputCut && `The input is cut: ${plural(inputCut, 'more character')} in the inbox.`;
  const about = { main: `${tool}: ${summary}`, body: input, link: 'Open the inbox' };
  const asker = `Asked by ${lineage.join(' › ')}${cwd === undefined ? '' : `, in ${cwd}`}`;
  if ('decision' in data)
    return {
      ...about,
      title: `Request ${data.status}`,
      details: [cut || undefined, asker, describeEnding(data)],
    };
  return {
    ...about,
    title: titleOf(type, data.waiting),
    details: [
      cut || undefined,
      data.reason,
      asker,
      data.editedBy && `Edited by ${data.editedBy}`,
      data.destructive ? DESTRUCTIVE : undefined,
      // Slack takes 50 blocks, and any number of policies may match.
      policies.map(describePolicy).join('\n'),
      stillNeeded && `Still needed: ${stillNeeded}`,
      expiresAt && `Expires ${describeTime(expiresAt)}, and is then denied`,
    ],
  };
}

function titleOf(type: NotificationType, waiting: number): string {
  if (type === 'approval.reminder') return 'Reminder: a request still waits';
  if (type === 'approval.escalated') return 'Escalated: a request still waits';
  return waiting > 1 ? `${waiting} like requests wait for you` : 'A request waits for you';
}

export function buttonsFor(notification: Notification): object[] {
  if (!asksForDecision(notification)) return [];
  const { data, isWhole } = notification;
  const button = (behavior: keyof typeof BUTTONS, label: string, style: string): object => ({
    type: 'button',
    action_id: BUTTONS[behavior],
    value: data.approval,
    text: plainText(label),
    style,
  });
  const remarks = [
    !isWhole && 'This message does not show all of the request, so it can be approved only in the inbox.',
    data.waiting > 1 && 'The buttons decide only the one that is shown. The inbox can decide them all.',
  ].filter((remark) => remark !== false);
  return [
    ...remarks.map((remark) => ({ type: 'context', elements: [plainText(remark)] })),
    {
      type: 'actions',
      elements: [
        ...(isWhole ? [button('allow', 'Approve', 'primary')] : []),
        button('deny', 'Deny', 'danger'),
      ],
    },
  ];
}
