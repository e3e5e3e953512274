import type { Generated } from 'kysely';
import type { Encrypted, Json } from '../json.js';
import type { Metadata } from './metadata.js';

/** What a webhook gets unless it says otherwise. */
export const USUAL_NOTIFICATIONS = [
  'approval.wanted',
  'approval.reminder',
  'approval.escalated',
  'job.paused',
  'job.finished',
  'script.paused',
  'script.finished',
  'turn.finished',
] as const;

/** What a webhook for approvers gets unless it says otherwise. */
export const APPROVAL_NOTIFICATIONS = [
  'approval.wanted',
  'approval.reminder',
  'approval.escalated',
  'approval.settled',
] as const;

export const NOTIFICATION_TYPES = [
  ...USUAL_NOTIFICATIONS,
  'approval.settled',
  'client.waiting',
  'feedback.sent',
] as const;

export type NotificationType = (typeof NOTIFICATION_TYPES)[number];

/** How far a request is with one of its policies. */
export interface PolicyNews {
  from: string;
  quorum: number;
  approvedBy: string[];
  needed: number;
  escalatedTo?: string;
}

export interface RequestNews {
  group: string;
  /** Without a policy, the oldest waiting request of the group, which the other fields describe. */
  approval: string;
  session: string;
  turn: string;
  kind: string;
  tool: string;
  summary: string;
  reason: string;
  lineage: string[];
  destructive?: boolean;
  expiresAt?: string;
  policies?: PolicyNews[];
  /** In words, such as "1 more approval from platform". */
  stillNeeded?: string;
  /** The request that an edit ended, and who made it. */
  replaces?: string;
  editedBy?: string;
  /** This and the next two are only for a webhook that shows input. */
  cwd?: string;
  /** As JSON text, with secrets masked. */
  input?: string;
  /** How many characters are missing from its end. */
  inputCut?: number;
}

export interface ApprovalWanted extends RequestNews {
  /** How many like requests waited when it was first sent. */
  waiting: number;
}

export interface ApprovalSettled extends RequestNews {
  status: string;
  decision: { by: string; reason?: string };
}

/** The links of one delivery. Their keys are derived from `seed` and the webhook's secret, and are stored nowhere. */
export interface LinkPlan {
  seed: string;
  approvers: string[];
  expiresAt: number;
}

export interface JobNews {
  job: string;
  name?: string;
  status: string;
  reason?: string;
  counts: { total: number; succeeded: number; unchanged: number; failed: number };
}

export interface ScriptNews {
  script: string;
  name?: string;
  status: string;
  reason?: string;
  /** Of its agents. */
  counts: { total: number; succeeded: number; failed: number };
}

export interface TurnNews {
  session: string;
  turn: string;
  status: string;
  /** Why it failed, was cancelled or stopped early. */
  reason?: string;
}

/** Its `type`, `timestamp` and `data`, with links added to that, are the body that a receiver gets. */
export type Notification = {
  timestamp: string;
  data: { metadata?: Metadata };
  /** It shows all that an approval would allow, so it may carry a button that approves. */
  isWhole?: boolean;
  links?: LinkPlan;
} & (
  | { type: 'approval.wanted' | 'approval.reminder' | 'approval.escalated'; data: ApprovalWanted }
  | { type: 'approval.settled'; data: ApprovalSettled }
  | { type: 'job.paused' | 'job.finished'; data: JobNews }
  | { type: 'script.paused' | 'script.finished'; data: ScriptNews }
  | { type: 'client.waiting'; data: Record<'call' | 'tool' | 'session' | 'turn' | 'deadline', string> }
  | { type: 'turn.finished'; data: TurnNews }
  | { type: 'feedback.sent'; data: { title: string; details: string; session: string; approvedBy: string } }
  | { type: 'webhook.test'; data: { webhook: string } }
);

export function asksForDecision(
  notification: Notification,
): notification is Notification & { data: ApprovalWanted } {
  return 'approval' in notification.data && notification.type !== 'approval.settled';
}

export interface WebhookOptions {
  /** Only requests that this group of approvers is asked about. */
  group?: string;
  /** Only work that has all of these labels. */
  metadata?: Metadata;
  /** Show a request's input, which may hold the content of a file. */
  input?: boolean;
  /** Send a link for each person who could approve. */
  links?: boolean;
}

export interface WebhooksTable {
  id: string;
  name: string | null;
  /** As secret as `secret`: for Slack it is the only credential. */
  url: Encrypted<string>;
  secret: Encrypted<string>;
  format: 'json' | 'slack';
  events: Json<NotificationType[]>;
  options: Json<WebhookOptions>;
  /** The signing secret of the Slack app. With it, messages have buttons. */
  slackSecret: Encrypted<string> | null;
  /** `gone` once the receiver has answered 410. */
  status: 'active' | 'gone';
  /** Where links lead. Workers send too, and only an API knows its address. */
  consoleUrl: string;
  /** Events up to this one have their deliveries. */
  eventsAfter: number;
  /** It has not been told of requests up to this position, so they hold back no later one. */
  approvalsAfter: number;
  /** The receiver has asked to be left alone until then. */
  notBefore: Generated<number>;
  createdAt: number;
}

export interface DeliveriesTable {
  position: Generated<number>;
  /** The `webhook-id` of every attempt. */
  id: string;
  webhookId: string;
  sessionId: string;
  /** For an `approval.wanted` that stands for a whole group. */
  groupId: string | null;
  approvalId: string | null;
  /** `dropped`: the requests were decided before it got through. */
  status: 'pending' | 'delivered' | 'failed' | 'dropped';
  attempts: Generated<number>;
  /** While an attempt is under way, this is when another process may take it for lost. */
  dueAt: number;
  createdAt: number;
  attemptedAt: number | null;
  /** Of the latest attempt. It never holds the URL. */
  error: string | null;
  notification: Json<Notification>;
}
