// The history of requests that no longer wait.
import { sql, type RawBuilder, type SqlBool } from 'kysely';
import { approvalsIn, type ApprovalScope } from './lists.js';
import { selectMany } from './queries.js';
import type { Db } from './store.js';
import type { ApprovalStatus } from './tables/approvals.js';

interface HistoryFilter extends ApprovalScope {
  limit: number;
  after?: string;
  status?: ApprovalStatus;
  by?: string;
  tool?: string;
  search?: string;
  since?: string;
  until?: string;
}

const SURVEYED = 10_000;

/** The latest decided first, with one row more than `limit` if another page follows. */
export const decisionsPage = selectMany((db, filter: HistoryFilter) => {
  const { limit, after, status, by, tool, search, since, until } = filter;
  let ended = approvalsIn(db, filter)
    .selectAll()
    .where('decidedAt', '>=', since === undefined ? 0 : Date.parse(since));
  if (until !== undefined) ended = ended.where('decidedAt', '<', Date.parse(until));
  if (status === 'edited') ended = ended.where('editedBy', 'is not', null);
  else if (status) ended = ended.where('status', '=', status);
  if (by !== undefined) ended = ended.where(contains('people', `\n${by}\n`));
  if (tool !== undefined) ended = ended.where('tool', '=', tool);
  if (search !== undefined) {
    // These columns hold JSON, so the text is looked for as JSON spells it.
    const spelt = JSON.stringify(search).slice(1, -1);
    ended = ended.where(({ or }) => or([contains('verdict', spelt), contains('request', spelt)]));
  }
  if (after !== undefined) {
    const last = after.split('.').map(Number) as [number, number];
    ended = ended.where(({ eb, refTuple, tuple }) =>
      eb(refTuple('decidedAt', 'position'), '<', tuple(...last)),
    );
  }
  return ended
    .orderBy('decidedAt', 'desc')
    .orderBy('position', 'desc')
    .limit(limit + 1);
});

function contains(column: string, text: string): RawBuilder<SqlBool> {
  return sql<SqlBool>`lower(${sql.ref(column)}) like lower(${`%${text.replace(/[!%_]/g, '!$&')}%`}) escape '!'`;
}

/** The tools and people of the latest decisions, for a filter to offer. */
export async function filterChoices(
  db: Db,
  scope: ApprovalScope,
): Promise<{ tools: string[]; people: string[] }> {
  const latest = approvalsIn(db, scope)
    .select(['tool', 'people'])
    .where('decidedAt', '>=', 0)
    .orderBy('decidedAt', 'desc')
    .limit(SURVEYED);
  const rows = await db.selectFrom(latest.as('latest')).selectAll().distinct().execute();
  const sorted = (names: string[]): string[] => [...new Set(names)].filter(Boolean).sort();
  return {
    tools: sorted(rows.flatMap(({ tool }) => tool ?? [])),
    people: sorted(rows.flatMap(({ people }) => people?.split('\n') ?? [])),
  };
}

export const endsOfCalls = selectMany((db, keys: string[]) =>
  db.selectFrom('calls').select(['key', 'permit', 'startedAt', 'result']).where('key', 'in', keys),
);

/** Only a request under a policy takes the place of another. */
export const talliesOfCalls = selectMany((db, keys: string[]) =>
  db
    .selectFrom('approvals')
    .select(['id', 'tally'])
    .where('callKey', 'in', keys)
    .where('tally', 'is not', null),
);
