// Which waiting requests a decision is about.
import { InputError } from '../errors/input-error.js';
import {
  findApproval,
  lastOfGroup,
  latestApproval,
  pendingHeads,
  type Approval,
  type ApprovalHead,
} from '../store/approvals.js';
import { ConflictError, found, NotFoundError } from '../store/errors.js';
import { fromJson } from '../store/json.js';
import { sessionsOfScript } from '../store/lists.js';
import type { Db } from '../store/store.js';
import { maySee, onlyGroups, type Decider } from './deciders.js';

export interface Reach {
  /** Decide every waiting request of the same group. */
  group?: boolean;
  /** The last request that the person saw. Later ones go on waiting. */
  through?: string;
  /** Only this session and its sub-agents. */
  session?: string;
}

export interface Selection {
  first: Approval;
  targets: ApprovalHead[];
  isGroup: boolean;
}

/** To a group's token, any other request does not exist. */
export async function findVisible(db: Db, id: string, decider: Decider): Promise<Approval | undefined> {
  const approval = await findApproval(db, id);
  return approval && maySee(decider, approval) ? approval : undefined;
}

/** `id` names an approval or a group. */
export async function selectRequests(
  db: Db,
  id: string,
  decider: Decider,
  { group, through, session }: Reach,
): Promise<Selection> {
  const named = await findVisible(db, id, decider);
  if (named && named.status !== 'pending') throw await whatHappened(db, id, decider);
  if (named && !group) {
    if (through ?? session) throw new InputError('`through` and `session` narrow a group. Add `group`.');
    return { first: named, targets: [named], isGroup: false };
  }
  const last =
    through === undefined ? undefined : found(await findVisible(db, through, decider), 'approval', through);
  const waiting = await pendingHeads(db, { groupId: named?.groupId ?? id });
  const ofScript = new Set(
    session === undefined ? [] : (await sessionsOfScript(db, session)).map(({ sessionId }) => sessionId),
  );
  const targets = waiting.filter(
    ({ position, rootId, sessionId, audience }) =>
      maySee(decider, { audience }) &&
      position <= (last?.position ?? Infinity) &&
      (session === undefined || [rootId, sessionId].includes(session) || ofScript.has(sessionId)),
  );
  const first = targets[0] && (await findApproval(db, targets[0].id));
  if (!first) throw await whatHappened(db, id, decider);
  return { first, targets, isGroup: true };
}

/** Why there is nothing to decide. */
export async function whatHappened(db: Db, id: string, decider: Decider): Promise<Error> {
  const approval = (await findVisible(db, id, decider)) ?? (await lastOfGroup(db, id, onlyGroups(decider)));
  if (!approval) return new NotFoundError(`There is no approval, and no group, with the id ${id}.`);
  const verdict = fromJson(approval.verdict);
  if (!verdict) {
    return new ConflictError(
      `The requests that you chose no longer wait, but others do. See: holdfast approvals ${approval.groupId}`,
    );
  }
  const { by, at, reason } = verdict;
  const latest = approval.status === 'edited' ? await latestApproval(db, approval.callKey) : undefined;
  if (latest && latest.id !== approval.id && maySee(decider, latest))
    return new ConflictError(
      `${by} changed the input of ${id}, so ${latest.id} has replaced it. Read that one first.`,
    );
  const what = approval.status === 'expired' ? 'expired' : `was already ${approval.status} by ${by}`;
  return new ConflictError(`${id} ${what} at ${new Date(at).toISOString()}${reason ? `: ${reason}` : '.'}`);
}
