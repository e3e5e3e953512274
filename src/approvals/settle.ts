// Stores one person's decision on some requests. Under a policy, an approval is one vote.
import type { DecisionView } from '../contract/approvals.js';
import { expire } from '../lifecycle/approval-requests.js';
import { viewPolicies } from '../lifecycle/tally.js';
import { countVote, refusalOfVote } from '../lifecycle/votes.js';
import {
  findApproval,
  settleApproval,
  wakeCalls,
  type Approval,
  type ApprovalHead,
} from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import { paced } from '../store/paced.js';
import type { Tx } from '../store/store.js';
import { submittersOf } from '../store/submitters.js';
import type { Verdict } from '../store/tables/approvals.js';
import { plural } from '../text/clip.js';
import type { Decider } from './deciders.js';

export type Outcome = Pick<DecisionView, 'decided' | 'waiting' | 'replaced' | 'notices'>;

export interface Answer extends Pick<Verdict, 'reason' | 'input' | 'summary' | 'answers'> {
  status: 'approved' | 'denied' | 'edited';
}

/**
 * Leaves out those that somebody else decided first.
 * @throws the reason why the person's approval does not count, if it counts on none.
 */
export async function settleAll(
  tx: Tx,
  approvals: ApprovalHead[],
  { name, groups, signature: by = name }: Decider,
  { status, ...answer }: Answer,
): Promise<Outcome> {
  const vote = { ...answer, voter: { name, groups } };
  const outcome: Outcome = { decided: [], waiting: [], notices: [] };
  const refusals: Error[] = [];
  const ended: ApprovalHead[] = [];

  async function addVote({ id, rootId }: ApprovalHead): Promise<boolean> {
    const approval = await findApproval(tx.db, id);
    const tally = approval?.status === 'pending' ? fromJson(approval.tally) : undefined;
    if (!approval || !tally) return false;
    const refusal = refusalOfVote(id, tally, vote, await submittersOf(tx.db, rootId));
    if (refusal) refusals.push(refusal);
    else if (await countVote(tx, approval, tally, vote)) return true;
    else outcome.waiting.push(...waitingOf(await findApproval(tx.db, id)));
    return false;
  }

  for await (const approval of paced(approvals)) {
    const isVote = status === 'approved' && approval.audience !== null;
    if (approval.expiresAt !== null && approval.expiresAt <= Date.now()) await expire(tx, approval);
    else if (await (isVote ? addVote(approval) : settleApproval(tx, approval, status, { ...vote, by })))
      outcome.decided.push(approval.id);
    else continue;
    ended.push(approval);
  }
  const [refusal] = refusals;
  if (refusal && outcome.decided.length + outcome.waiting.length === 0) throw refusal;
  if (refusal)
    outcome.notices.push(`It did not count on ${plural(refusals.length, 'request')}: ${refusal.message}`);
  await wakeCalls(tx, ended);
  return outcome;
}

/** Empty unless the request waits under a policy. */
export function waitingOf(approval: Approval | undefined): Outcome['waiting'] {
  if (!approval) return [];
  const { policies, stillNeeded } = viewPolicies(approval);
  return policies && stillNeeded ? [{ approval: approval.id, policies, stillNeeded }] : [];
}
