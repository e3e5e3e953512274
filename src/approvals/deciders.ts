// Who decides. A person is a token's name, whichever way the decision comes.
import { refusalOfVote } from '../lifecycle/votes.js';
import { audienceOf, type Approval } from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import type { Db } from '../store/store.js';
import { submittersOf } from '../store/submitters.js';
import type { Voter } from '../store/tables/approvals.js';
import type { Role } from '../store/tables/tokens.js';
import { findTokenNamed, groupMembers } from '../store/tokens.js';

export interface Decider extends Voter {
  role: Role;
  /** The name on the decision, if it says more than the token's. */
  signature?: string;
}

/** The groups to whose requests a token is kept. Undefined if it is not a group's token. */
export function onlyGroups({ role, groups }: Pick<Decider, 'role' | 'groups'>): string[] | undefined {
  return role === 'approver' && groups.length > 0 ? groups : undefined;
}

export function maySee(
  decider: Pick<Decider, 'role' | 'groups'>,
  approval: Pick<Approval, 'audience'>,
): boolean {
  return onlyGroups(decider)?.some((group) => audienceOf(approval).includes(group)) ?? true;
}

/** Undefined if the token is revoked or expired, or may not decide. */
export async function findDecider(db: Db, name: string): Promise<Decider | undefined> {
  const token = await findTokenNamed(db, name);
  if (!token?.mayApprove || (token.expiresAt ?? Infinity) <= Date.now()) return undefined;
  return { name, role: token.role, groups: fromJson(token.groups) ?? [] };
}

/** The names of the tokens whose approval would count now. None for a request under no policy. */
export async function eligibleApprovers(db: Db, approval: Approval): Promise<string[]> {
  const tally = fromJson(approval.tally);
  if (!tally || approval.status !== 'pending') return [];
  const submitters = await submittersOf(db, approval.rootId);
  return (await groupMembers(db))
    .filter((voter) => !refusalOfVote(approval.id, tally, { voter, answers: tally.answers }, submitters))
    .map(({ name }) => name);
}
