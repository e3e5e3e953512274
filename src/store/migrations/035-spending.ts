import { inBatches } from '../batches.js';
import { fromJson, toJson } from '../json.js';
import type { Db } from '../store.js';
import { counter, createTable, integer, key, text } from './columns.js';

const COUNTS = [
  'steps',
  'requests',
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'nanos',
  'unpriced',
  'estimated',
] as const;

export async function createSpending(db: Db): Promise<void> {
  const payer = { model: text, project: text, job: text, jobKind: text, jobName: text };
  const counts = Object.fromEntries(COUNTS.map((name) => [name, counter]));
  await createTable(db, 'spending', { id: key, at: integer, ...payer, ...counts }, { indexes: [['at']] });
  await copyEarlierTotals(db);
}

/** An account includes all that is below it, so only the topmost are copied. They do not say which models answered. */
async function copyEarlierTotals(db: Db): Promise<void> {
  const accounts = await db
    .selectFrom('usage')
    .innerJoin('sessions', 'sessions.id', 'usage.sessionId')
    .leftJoin('turns', 'turns.id', 'usage.account')
    .leftJoin('jobs', 'jobs.id', 'sessions.id')
    .leftJoin('scripts', 'scripts.id', 'sessions.id')
    .select(COUNTS.map((name) => `usage.${name}` as const))
    .select(['usage.account', 'sessions.id as session', 'sessions.workspace', 'sessions.createdAt'])
    .select(['turns.createdAt as turnAt', 'jobs.spec', 'scripts.title'])
    .where('sessions.parentId', 'is', null)
    .where((where) =>
      where.or([where('jobs.id', 'is', null), where('usage.account', '=', where.ref('jobs.id'))]),
    )
    .execute();
  const rows = accounts.map(({ account, session, workspace, createdAt, turnAt, spec, title, ...counts }) => {
    const work = fromJson(spec) ?? fromJson(title);
    return {
      ...counts,
      id: account,
      at: turnAt ?? createdAt,
      model: '',
      project: workspace,
      job: work ? session : '',
      jobKind: spec ? ('job' as const) : title ? ('script' as const) : ('' as const),
      jobName: toJson(work?.name ?? ''),
    };
  });
  for (const batch of inBatches(rows)) await db.insertInto('spending').values(batch).execute();
}
