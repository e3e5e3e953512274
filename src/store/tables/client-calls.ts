import type { Generated } from 'kysely';
import { z } from 'zod';
import type { ResultContent } from '../../models/messages.js';
import type { Json } from '../json.js';

export const clientCallStatus = z
  .enum(['waiting', 'claimed', 'completed', 'not_run', 'interrupted'])
  .describe('A call that ends with no result is `not_run` if nobody had claimed it, and else `interrupted`');
export type ClientCallStatus = z.infer<typeof clientCallStatus>;

/** A tool that the submitter's own process runs. Its schema has been checked. */
export interface ClientTool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  timeoutMs: number;
  /** Present if a call may be handed out again, once a claim has gone this long without being renewed. */
  claimTimeoutMs?: number;
  isReadOnly?: boolean;
  isConcurrencySafe?: boolean;
  isDestructive?: boolean;
}

export interface ClientTools {
  /** Only this token may claim and complete the calls. */
  submitter: string;
  /** Kept as text, so that what searches a turn's request for a field cannot find one in a schema. */
  tools: Json<ClientTool[]>;
}

/** What whoever claims a call is told of it. */
export interface ClientCallDetails {
  input: Record<string, unknown>;
  idempotencyKey: string;
  approvedBy?: string[];
  metadata?: Record<string, string>;
}

export interface ClientResult {
  content: ResultContent;
  isError: boolean;
}

/** A call to a client tool, from when it is allowed. Its times are the store's. */
export interface ClientCallsTable {
  position: Generated<number>;
  id: string;
  callKey: string;
  sessionId: string;
  rootId: string;
  turnId: string;
  submitter: string;
  tool: string;
  status: ClientCallStatus;
  claims: Generated<number>;
  /** A digest of the submitter and the key of the latest claim. */
  claimKey: string | null;
  /** When that claim was made or last renewed. */
  claimedAt: number | null;
  claimTimeoutMs: number | null;
  createdAt: number;
  deadline: number;
  details: Json<ClientCallDetails>;
  result: Json<ClientResult> | null;
}
