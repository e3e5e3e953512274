import type { Json } from '../json.js';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'approver', 'operator'] as const;
export type Role = (typeof ROLES)[number];

/** A revoked token has no row. The audit trail remembers it. */
export interface Token {
  hash: string;
  name: string;
  role: Role;
  mayApprove: 0 | 1;
  /** Where an agent's token may work. Null for the trusted projects, and for any other token. */
  folders: Json<string[]> | null;
  /** The groups for which it approves under a policy. */
  groups: Json<string[]> | null;
  createdBy: string;
  createdAt: number;
  expiresAt: number | null;
  lastUsedAt: number | null;
}

/** A browser's token, or a one-time code to exchange for one. It has its parent token's rights while that is valid. */
export interface SignIn {
  hash: string;
  kind: 'code' | 'browser';
  parentHash: string;
  expiresAt: number;
}

/** What a request with an Idempotency-Key was answered. */
export interface KeyedRequest {
  key: string;
  fingerprint: string;
  answer: Json<unknown>;
  createdAt: number;
}
