import { pendingApprovals, type Approval } from './approvals.js';
import type { Db } from './store.js';
import type { Turn } from './turns.js';

export interface AgentTables {}

/** The requests that a turn, or one of its sub-agents, waits on. */
export function approvalsBelow(db: Db, turn: Turn): Promise<Approval[]> {
  return pendingApprovals(db, { turnId: turn.id });
}
