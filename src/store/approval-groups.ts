// The inbox by the group, counted in the database so that thousands of requests are not read.
import { isFor, type Approval } from './approvals.js';
import { selectOne } from './queries.js';
import type { Db } from './store.js';

/** For a group's token: the groups of people whose requests it may see. */
type OnlyFor = readonly string[] | undefined;

export interface WaitingGroup {
  count: number;
  first: Approval;
}

/** In the order of their oldest waiting requests. */
export async function waitingGroups(
  db: Db,
  after: number,
  limit: number,
  onlyFor?: OnlyFor,
): Promise<WaitingGroup[]> {
  const groups = db
    .selectFrom('approvals')
    .select(({ fn }) => [fn.min('position').as('oldest'), fn.countAll<number>().as('count')])
    .where('status', '=', 'pending')
    .where(isFor(onlyFor))
    .groupBy('groupId')
    .having(({ fn }) => fn.min('position'), '>', after)
    .orderBy('oldest')
    .limit(limit);
  const rows = await db
    .selectFrom(groups.as('waiting'))
    .innerJoin('approvals', 'approvals.position', 'waiting.oldest')
    .selectAll('approvals')
    .select('waiting.count')
    .orderBy('approvals.position')
    .execute();
  return rows.map(({ count, ...first }) => ({ count, first }));
}

export const countWaiting = selectOne((db, onlyFor?: OnlyFor) =>
  db
    .selectFrom('approvals')
    .select(({ fn }) => [
      fn.countAll<number>().as('requests'),
      fn.count<number>('groupId').distinct().as('groups'),
    ])
    .where('status', '=', 'pending')
    .where(isFor(onlyFor)),
);

/** How many of a group wait up to and including a position, and how many after it. */
export const countAround = selectOne((db, groupId: string, position: number, onlyFor?: OnlyFor) =>
  db
    .selectFrom('approvals')
    .select(({ fn }) => [
      fn.count<number>('id').filterWhere('position', '<=', position).as('count'),
      fn.count<number>('id').filterWhere('position', '>', position).as('later'),
    ])
    .where('groupId', '=', groupId)
    .where(isFor(onlyFor))
    .where('status', '=', 'pending'),
);

export async function countPending(
  db: Db,
  filter: { groupId: string } | { rootId: string },
): Promise<number> {
  const { count } = await db
    .selectFrom('approvals')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where((where) => where.and({ status: 'pending', ...filter }))
    .executeTakeFirstOrThrow();
  return count;
}
