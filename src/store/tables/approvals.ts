import type { Generated } from 'kysely';
import { z } from 'zod';
import type { MatchedPolicy } from '../../config/approval-policy.js';
import type { Inquiry, Question } from '../../tools/builtin/inquiry.js';
import type { Preview } from '../../tools/tool.js';
import type { Json } from '../json.js';
import type { Metadata } from './metadata.js';

/**
 * If it is `granted`, a grant covers it, and the worker judges the call again. If `withdrawn`, its call has ended. If
 * `edited`, a person changed its input, which runs unless a policy asks about it in a new request.
 */
export const approvalStatus = z.enum([
  'pending',
  'approved',
  'denied',
  'granted',
  'expired',
  'withdrawn',
  'edited',
]);
export type ApprovalStatus = z.infer<typeof approvalStatus>;

export interface ApprovalRequest {
  /** Its turn's. */
  metadata?: Metadata;
  kind: 'permission' | Inquiry['kind'];
  /** The id that the caller or the model gave the call. */
  call: string;
  tool: string;
  input: unknown;
  cwd: string;
  summary: string;
  reason: string;
  /** From the root down to the agent that asks. */
  lineage: string[];
  preview?: Preview;
  questions?: Question[];
  /** The narrowest rules that would allow this call and its likes. */
  suggestions: string[];
  destructive?: boolean;
  /** An approval also lets commands run on this host, which cannot guard them. */
  unguarded?: boolean;
}

/** A token's name, and its groups. */
export interface Voter {
  name: string;
  groups: string[];
}

export interface PolicyCount extends MatchedPolicy {
  approvedBy: string[];
  isEscalated?: true;
  remindedAt?: number;
}

/** Where a request stands under its policies. */
export interface Tally {
  policies: PolicyCount[];
  /** Those that came with the approvals so far. */
  answers?: Record<string, string>;
  /** The call's earlier request, if this one follows it. */
  replaces?: string;
  /** The changed input that the request is about, as it was written. */
  edit?: { by: string; input: unknown };
}

export interface Verdict {
  by: string;
  /** Present if a person decided. */
  voter?: Voter;
  at: number;
  reason?: string;
  /** A changed input, to be checked again before it runs. */
  input?: unknown;
  /** One line about the changed input. */
  summary?: string;
  answers?: Record<string, string>;
}

export interface ApprovalsTable {
  position: Generated<number>;
  id: string;
  callKey: string;
  turnId: string;
  sessionId: string;
  rootId: string;
  /** Shared by like requests in one project. */
  groupId: string;
  status: ApprovalStatus;
  createdAt: number;
  expiresAt: number | null;
  verdict: Json<Verdict> | null;
  request: Json<ApprovalRequest>;
  /** Null under no policy, as are the next two, which follow from it. */
  tally: Json<Tally> | null;
  /** The groups that may see it, each between spaces. */
  audience: string | null;
  /** The time of its next reminder or escalation. */
  dueAt: number | null;
  /** Null while it waits, as are the next three. The history is sorted and filtered by them. */
  decidedAt: number | null;
  tool: string | null;
  /** All who decided, approved or edited it, each between line breaks. */
  people: string | null;
  editedBy: string | null;
}

export type Fingerprints = [tool: string, fingerprint: string][];

export interface GrantsTable {
  id: string;
  rootId: string;
  rule: Json<string>;
  grantedBy: Json<string>;
  /** Of the external tools that the rule named when it was granted. */
  fingerprints: Json<Fingerprints> | null;
  createdAt: number;
  revokedAt: number | null;
  /** Shared by the grants of one rule that one decision gave to several roots. */
  batch: string | null;
}
