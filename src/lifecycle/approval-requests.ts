// A request enters the inbox, or expires there.
import type { TurnScope } from '../runtime/scope.js';
import { insertApproval, settleApproval, type ApprovalHead } from '../store/approvals.js';
import { emit } from '../store/events.js';
import { toJson } from '../store/json.js';
import { metadataOf } from '../store/metadata.js';
import type { Tx } from '../store/store.js';
import type { ApprovalRequest } from '../store/tables/approvals.js';
import { newId } from '../text/ids.js';
import { markCallWaiting } from './script-status.js';

/** Puts a request in the inbox, and returns its id. */
export async function openApproval(
  tx: Tx,
  scope: TurnScope,
  { callKey, group, request }: { callKey: string; group: string; request: ApprovalRequest },
): Promise<string> {
  const { turn, session, settings } = scope;
  const { approvalExpiryMs } = settings.options;
  const [id, createdAt] = [newId('a'), Date.now()];
  await insertApproval(tx, {
    id,
    callKey,
    turnId: turn.id,
    sessionId: session.id,
    rootId: session.rootId,
    groupId: group,
    status: 'pending',
    createdAt,
    expiresAt: approvalExpiryMs === undefined ? null : createdAt + approvalExpiryMs,
    request: toJson({ metadata: await metadataOf(tx.db, turn), ...request }),
  });
  const { call, tool, summary, reason } = request;
  await emit(tx, scope, { type: 'approval.opened', call, tool, approval: id, group, summary, reason });
  if (scope.request.script !== undefined) await markCallWaiting(tx, turn.id);
  return id;
}

export function expire(tx: Tx, approval: ApprovalHead): Promise<boolean> {
  return settleApproval(tx, approval, 'expired', { by: 'holdfast', reason: 'nobody answered in time' });
}
