import type { Generated } from 'kysely';
import { z } from 'zod';
import type { Inquiry, Question } from '../../tools/builtin/inquiry.js';
import type { Preview } from '../../tools/tool.js';
import type { Json } from '../json.js';
import type { Metadata } from './metadata.js';

/** If it is `granted`, a grant covers it, and the worker judges the call again. If `withdrawn`, its call has ended. */
export const approvalStatus = z.enum(['pending', 'approved', 'denied', 'granted', 'expired', 'withdrawn']);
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

export interface Verdict {
  by: string;
  at: number;
  reason?: string;
  /** A changed input, to be checked again before it runs. */
  input?: unknown;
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
}
