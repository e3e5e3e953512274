import type { Generated } from 'kysely';
import type { Json } from '../json.js';

export const AUDIT_ACTIONS = [
  'approval.approved',
  'approval.denied',
  'approval.granted',
  'approval.expired',
  'approval.withdrawn',
  'approval.edited',
  'approval.voted',
  'approval.escalated',
  'grant.added',
  'grant.revoked',
  'token.created',
  'token.revoked',
  'token.signed_in',
  'session.deleted',
  'session.rewound',
  'session.rewind_undone',
  'job.action_asked',
  'job.limits_changed',
  'project.trusted',
  'project.distrusted',
  'project.moved',
  'store.restored',
  'webhook.added',
  'webhook.removed',
  'link.made',
  'link.used',
  'slack_user.added',
  'slack_user.removed',
  'host.retired',
  'call.allowed',
  'call.denied',
] as const;

export interface AuditBody {
  action: (typeof AUDIT_ACTIONS)[number];
  by: string;
  /** The id or name of what was decided. */
  subject: string;
  tool?: string;
  /** The call, the rule or the token's rights, in a line. */
  summary?: string;
  /** Why a person was asked. */
  asked?: string;
  reason?: string;
  input?: string;
  /** What the person put in the input's place, or answered. */
  changed?: string;
}

export interface AuditTable {
  id: Generated<number>;
  at: number;
  rootId: string | null;
  sessionId: string | null;
  body: Json<AuditBody>;
}
