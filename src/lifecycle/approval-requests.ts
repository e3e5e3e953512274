// A request enters the inbox, or expires there.
import type { TurnScope } from '../runtime/scope.js';
import { insertApproval, settleApproval, type ApprovalHead } from '../store/approvals.js';
import { emit, type Origin } from '../store/events.js';
import { toJson } from '../store/json.js';
import { metadataOf } from '../store/metadata.js';
import type { Tx } from '../store/store.js';
import { submittersOf } from '../store/submitters.js';
import type { ApprovalRequest, Tally } from '../store/tables/approvals.js';
import { groupMembers } from '../store/tokens.js';
import { plural } from '../text/clip.js';
import { newId } from '../text/ids.js';
import { markCallWaiting } from './script-status.js';
import { countsFor, describeNeeded, neededBy, tallyColumns, timeAfter } from './tally.js';

interface Opening {
  callKey: string;
  group: string;
  request: ApprovalRequest;
  /** Present under a policy. */
  tally?: Tally;
}

/** Puts a request in the inbox, and returns its id. */
export async function openApproval(
  tx: Tx,
  scope: TurnScope,
  { callKey, group, request, tally }: Opening,
): Promise<string> {
  const { turn, session, settings } = scope;
  const [id, createdAt] = [newId('a'), Date.now()];
  const usual = createdAt + (settings.options.approvalExpiryMs ?? Infinity);
  const ends = tally?.policies.map(({ expireAfter }) =>
    expireAfter ? timeAfter(createdAt, expireAfter) : usual,
  );
  const expiresAt = Math.min(...(ends ?? [usual]));
  await insertApproval(tx, {
    id,
    callKey,
    turnId: turn.id,
    sessionId: session.id,
    rootId: session.rootId,
    groupId: group,
    status: 'pending',
    createdAt,
    expiresAt: expiresAt === Infinity ? null : expiresAt,
    request: toJson({ metadata: await metadataOf(tx.db, turn), ...request }),
    ...(tally && tallyColumns(tally, createdAt)),
  });
  const { call, tool, summary, reason } = request;
  const stillNeeded = tally && describeNeeded(tally);
  await emit(tx, scope, {
    type: 'approval.opened',
    call,
    tool,
    approval: id,
    group,
    summary,
    reason,
    stillNeeded,
  });
  if (tally) await warnIfTooFew(tx, scope, id, tally);
  if (scope.request.script !== undefined) await markCallWaiting(tx, turn.id);
  return id;
}

/** With a misspelt or empty group, the call would wait with nobody able to see why. */
async function warnIfTooFew(tx: Tx, scope: TurnScope, id: string, { policies }: Tally): Promise<void> {
  const submitters = await submittersOf(tx.db, scope.session.rootId);
  const people = (await groupMembers(tx.db)).filter(({ name }) => !submitters.includes(name));
  for (const policy of policies) {
    const able = people.filter((one) => countsFor(policy, one)).length;
    if (able >= neededBy(policy)) continue;
    const { from } = policy;
    const text = `${id} needs ${plural(neededBy(policy), 'approval')} from ${from}, and ${able === 0 ? 'nobody' : `only ${able}`} in that group can give one. To add a person: holdfast tokens create NAME --role approver --group ${from}`;
    await emit(tx, scope, { type: 'notice', text });
  }
}

export function originOfRequest({ sessionId, rootId, turnId }: ApprovalHead): Origin {
  return { session: { id: sessionId, rootId }, turn: { id: turnId } };
}

export function expire(tx: Tx, approval: ApprovalHead): Promise<boolean> {
  return settleApproval(tx, approval, 'expired', { by: 'holdfast', reason: 'nobody answered in time' });
}
