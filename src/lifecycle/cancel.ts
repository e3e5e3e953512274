import { openTurnsBelow } from '../store/agents.js';
import { withdrawApprovals } from '../store/approvals.js';
import { toJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import { needTree } from '../store/scopes.js';
import { scriptsBelow } from '../store/scripts.js';
import type { Tx } from '../store/store.js';
import { markChanged, topic } from '../store/topics.js';
import { isOpen, updateTurn, type Turn } from '../store/turns.js';
import { finishTurn } from './finish.js';
import { markCancelled } from './script-status.js';

/**
 * Asks a turn to stop, and every agent that it started, at any depth. A running one ends once each of its calls has
 * a result. One that has ended stays as it is, though its background agents and scripts are stopped.
 */
export async function cancelTurn(tx: Tx, turn: Turn, reason: string): Promise<void> {
  needTree(tx);
  for (const run of await scriptsBelow(tx.db, turn.id)) await markCancelled(tx, run, reason);
  for (const one of [turn, ...(await openTurnsBelow(tx.db, turn.id))]) await cancelOne(tx, one, reason);
}

async function cancelOne(tx: Tx, turn: Turn, reason: string): Promise<void> {
  if (!isOpen(turn) || turn.cancelReason !== null) return;
  await updateTurn(tx, turn.id, { cancelReason: toJson(reason) });
  markChanged(tx, topic('cancellation'));
  if (turn.phase === 'new') {
    await finishTurn(tx, turn, 'cancelled', { error: reason });
    return;
  }
  await withdrawApprovals(tx, { turnId: turn.id }, 'its turn was cancelled');
  await wake(tx, turn.id);
}
