import { sql, type Expression, type Selectable, type SelectQueryBuilder, type SqlBool } from 'kysely';
import { historyColumns } from './as-decided.js';
import { audit, excerptOf } from './audit.js';
import { emit } from './events.js';
import { fromJson, toJson, type Json } from './json.js';
import { wake } from './outbox.js';
import { paced } from './paced.js';
import { firstRow } from './precompiled.js';
import { findBy, insertInto, selectFirst, selectMany, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { ApprovalRequest, ApprovalsTable, ApprovalStatus, Verdict } from './tables/approvals.js';

export type Approval = Selectable<ApprovalsTable>;

/** Without the request, which may hold a whole file. */
export type ApprovalHead = Pick<
  Approval,
  'position' | 'id' | 'callKey' | 'turnId' | 'sessionId' | 'rootId' | 'expiresAt' | 'audience'
>;

type Filter = Partial<Pick<Approval, 'id' | 'rootId' | 'turnId' | 'groupId' | 'callKey' | 'sessionId'>>;

export const findApproval = findBy('approvals', 'id');

export const latestApproval = firstRow((db, callKey: string) =>
  db.selectFrom('approvals').selectAll().where('callKey', '=', callKey).orderBy('position', 'desc').limit(1),
);

/** The groups of people that a request names. One to which it escalates is among them only once it has. */
export function audienceOf({ audience }: Pick<Approval, 'audience'>): string[] {
  return audience?.trim().split(' ') ?? [];
}

/** A condition: the request names one of these groups of people. Without any, it holds for every request. */
export function isFor(groups: readonly string[] | undefined): Expression<SqlBool> {
  const tests = groups?.map(
    (group) => sql`approvals.audience like ${`% ${group.replaceAll('_', '!_')} %`} escape '!'`,
  );
  return tests ? sql`(${sql.join(tests, sql` or `)})` : sql`1 = 1`;
}

/** Those of the requests that name one of the groups. */
export const approvalsFor = selectMany((db, ids: string[], groups: readonly string[]) =>
  db.selectFrom('approvals').select('id').where('id', 'in', ids).where(isFor(groups)),
);

export const pendingWithPolicies = selectMany((db) =>
  selectPending(db, {}).select(['tally', 'createdAt', 'dueAt']).where('tally', 'is not', null),
);

export const lastOfGroup = selectFirst((db, groupId: string, onlyFor?: readonly string[]) =>
  db
    .selectFrom('approvals')
    .selectAll()
    .where('groupId', '=', groupId)
    .where(isFor(onlyFor))
    .orderBy('position', 'desc')
    .limit(1),
);

export function pendingHeads(db: Db, filter: Filter): Promise<ApprovalHead[]> {
  return selectPending(db, filter).execute();
}

function selectPending(db: Db, filter: Filter): SelectQueryBuilder<Tables, 'approvals', ApprovalHead> {
  return db
    .selectFrom('approvals')
    .select(['position', 'id', 'callKey', 'turnId', 'sessionId', 'rootId', 'expiresAt', 'audience'])
    .where((where) => where.and({ ...filter, status: 'pending' }))
    .orderBy('position');
}

/** Those that ask whether commands may run on a host that cannot guard them. */
export function pendingUnguarded(db: Db): Promise<ApprovalHead[]> {
  return selectPending(db, {})
    .where('request', 'like', '%"unguarded":true}' as Json<ApprovalRequest>)
    .execute();
}

/** The first verdict wins: false if the approval is no longer pending. The caller wakes the call. */
export async function settleApproval(
  tx: Tx,
  approval: ApprovalHead,
  status: Exclude<ApprovalStatus, 'pending'>,
  verdict: Omit<Verdict, 'at'>,
): Promise<boolean> {
  const timed = { ...verdict, at: Date.now() };
  const settled = await tx.db
    .updateTable('approvals')
    .set({ status, verdict: toJson(timed) })
    .where('id', '=', approval.id)
    .where('status', '=', 'pending')
    .returning(['status', 'verdict', 'tally', 'request'])
    .executeTakeFirst();
  if (!settled) return false;
  await updateApproval(tx, approval.id, historyColumns(settled, timed));
  const session = { id: approval.sessionId, rootId: approval.rootId };
  const { tool, summary, reason: asked, input } = fromJson(settled.request);
  await audit(
    tx,
    {
      action: `approval.${status}`,
      by: verdict.by,
      subject: approval.id,
      tool,
      summary,
      asked,
      reason: verdict.reason,
      input: excerptOf(input),
      changed: excerptOf(verdict.input ?? verdict.answers),
    },
    session,
  );
  await emit(
    tx,
    { session, turn: { id: approval.turnId } },
    { type: 'approval.settled', approval: approval.id, status, by: verdict.by, reason: verdict.reason },
  );
  return true;
}

const MOST_SIGNALS_TO_A_TURN = 10;

/** A turn with many of these calls gets one signal for all, since each signal costs it history. */
export async function wakeCalls(tx: Tx, approvals: ApprovalHead[]): Promise<void> {
  const turns = new Map<string, string[]>();
  for (const { turnId, callKey } of approvals)
    if (!turns.get(turnId)?.push(callKey)) turns.set(turnId, [callKey]);
  for await (const [turnId, keys] of paced(turns)) {
    for (const key of keys.length > MOST_SIGNALS_TO_A_TURN ? [undefined] : keys) await wake(tx, turnId, key);
  }
}

export async function withdrawApprovals(
  tx: Tx,
  filter: { turnId: string } | { callKey: string },
  reason: string,
): Promise<void> {
  for (const approval of await pendingHeads(tx.db, filter)) {
    await settleApproval(tx, approval, 'withdrawn', { by: 'holdfast', reason });
  }
}

export const pendingOfTurns = selectMany((db, turnIds: string[]) =>
  db
    .selectFrom('approvals')
    .select(['id', 'turnId'])
    .where('status', '=', 'pending')
    .where('turnId', 'in', turnIds)
    .orderBy('position'),
);

/** Those of the requests whose previews are tied to something, such as a file as it was. */
export const pinnedAmong = selectMany((db, ids: string[]) =>
  db
    .selectFrom('approvals')
    .innerJoin('sessions', 'sessions.id', 'approvals.sessionId')
    .select(['approvals.id', 'approvals.request', 'sessions.host'])
    .where('approvals.id', 'in', ids)
    .where('approvals.request', 'like', '%"pinned":%' as Json<ApprovalRequest>),
);

export const insertApproval = insertInto('approvals');

export const approvalsOfCalls = selectMany((db, keys: string[]) =>
  db
    .selectFrom('approvals')
    .select(['callKey', 'id', 'status', 'createdAt', 'verdict', 'request'])
    .where('callKey', 'in', keys)
    .orderBy('position'),
);

export const updateApproval = updateBy('approvals', 'id');
