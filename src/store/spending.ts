// The ledger that `holdfast usage` reads.
import { sql, type RawBuilder } from 'kysely';
import { digest } from '../text/ids.js';
import { COUNTS } from './models.js';
import { changeRows } from './precompiled.js';
import type { Db, Tx } from './store.js';
import type { Totals } from './tables/models.js';
import { SPENDING_PERIOD_MS, type Payer, type SpendingTable } from './tables/spending.js';

const DAY_MS = 86_400_000;
const COLUMNS = { model: ['model'], project: ['project'], job: ['job', 'jobKind'] } as const;

const addRow = changeRows((db, added: SpendingTable) => {
  const sums = COUNTS.map((name) => [name, sql`${sql.ref(`spending.${name}`)} + ${added[name]}`] as const);
  return db
    .insertInto('spending')
    .values(added)
    .onConflict((conflict) => conflict.column('id').doUpdateSet(Object.fromEntries(sums)));
});

export async function addSpending(
  tx: Tx,
  payer: Payer,
  totals: Totals,
  now: number = Date.now(),
): Promise<void> {
  const at = now - (now % SPENDING_PERIOD_MS);
  // A path can be longer than the 2.7 KB that PostgreSQL takes in an index.
  const id = digest(JSON.stringify([at, payer.model, payer.project, payer.job]));
  await addRow(tx, { id, at, ...payer, ...totals });
}

/** The times of the first row and the last. */
export async function spendingSpan(db: Db): Promise<{ first: number; last: number } | undefined> {
  const times = db.selectFrom('spending').select('at').limit(1);
  const first = await times.orderBy('at').executeTakeFirst();
  const last = await times.orderBy('at', 'desc').executeTakeFirst();
  return first && last && { first: first.at, last: last.at };
}

export interface SpendingQuery extends Partial<Pick<Payer, 'model' | 'project' | 'job'>> {
  from?: number;
  before?: number;
  by: readonly ('day' | keyof typeof COLUMNS)[];
  /** How far the reader's clock is ahead of UTC, from each of these times on. Oldest first. */
  offsets: readonly { from: number; offsetMs: number }[];
  limit: number;
}

/** `day` counts the reader's days since 1970. */
export type SpendingSum = Totals & Partial<Payer> & { day?: number };

/** The latest day first, then the highest cost. The sum of all comes from the same statement, so the two agree. */
export async function sumSpending(
  db: Db,
  { from, before, by, offsets, limit, ...filter }: SpendingQuery,
): Promise<{ rows: SpendingSum[]; total: Totals; count: number }> {
  const columns = by.flatMap((name) => (name === 'day' ? [] : COLUMNS[name]));
  const keys = [...(by.includes('day') ? ['day'] : []), ...columns].map((name) => sql.ref(name));
  const sumOf = (name: string): RawBuilder<number> => sql`sum(${sql.ref(name)})`;
  let query = db
    .selectFrom('spending')
    .select(columns)
    .$if(by.includes('day'), (it) => it.select(dayOf(offsets).as('day')))
    .$if(by.includes('job'), (it) => it.select(({ fn }) => fn.max('jobName').as('jobName')))
    .select(COUNTS.map((name) => sumOf(name).as(name)))
    .select(COUNTS.map((name) => sql<number>`sum(${sumOf(name)}) over ()`.as(`${name}InAll`)))
    .select(sql<number>`count(*) over ()`.as('count'))
    .groupBy(keys)
    .$if(by.includes('day'), (it) => it.orderBy(sql.ref('day'), 'desc'))
    .orderBy(sumOf('nanos'), 'desc')
    .orderBy(sql`sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens)`, 'desc')
    .limit(limit);
  for (const column of columns) query = query.orderBy(column);
  if (from !== undefined) query = query.where('at', '>=', from);
  if (before !== undefined) query = query.where('at', '<', before);
  for (const name of ['model', 'project', 'job'] as const)
    if (filter[name] !== undefined) query = query.where(name, '=', filter[name]);
  const rows: Record<string, unknown>[] = await query.execute();
  return {
    rows: rows.map((row) => ({ ...row, ...totalsIn(row) })),
    total: totalsIn(rows[0], 'InAll'),
    count: Number(rows[0]?.count ?? 0),
  };
}

function dayOf(offsets: SpendingQuery['offsets']): RawBuilder<number> {
  const cases = offsets
    .toReversed()
    .map(({ from, offsetMs }) => sql`when at >= ${sql.lit(from)} then ${sql.lit(offsetMs)}`);
  return sql`(at + case ${sql.join(cases, sql` `)} else 0 end) / ${sql.lit(DAY_MS)}`;
}

/** PostgreSQL gives a sum as text. */
function totalsIn(row: Record<string, unknown> | undefined, suffix: string = ''): Totals {
  return Object.fromEntries(COUNTS.map((name) => [name, Number(row?.[name + suffix] ?? 0)])) as Record<
    keyof Totals,
    number
  >;
}
