// What the model loop keeps: each session's view, what has been spent, and the state of each provider.
import { sql } from 'kysely';
import { fromJson, toJson, type Json } from './json.js';
import { changeRows, firstRow } from './precompiled.js';
import { selectOne, upsertBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { ProviderState, Totals, UsageTable, View } from './tables/models.js';

const NOTHING: Totals = {
  steps: 0,
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  nanos: 0,
  unpriced: 0,
  estimated: 0,
};
export const COUNTS = Object.keys(NOTHING) as (keyof Totals)[];

const findContext = firstRow((db, sessionId: string) =>
  db.selectFrom('contexts').select('view').where('sessionId', '=', sessionId),
);

export async function findView(db: Db, sessionId: string): Promise<View | undefined> {
  const row = await findContext(db, sessionId);
  return row && fromJson(row.view);
}

const saveContext = changeRows((db, sessionId: string, view: Json<View>) =>
  db
    .insertInto('contexts')
    .values({ sessionId, view })
    .onConflict((conflict) => conflict.column('sessionId').doUpdateSet({ view })),
);

export async function saveView(tx: Tx, sessionId: string, view: View): Promise<void> {
  await saveContext(tx, sessionId, toJson(view));
}

const findTotals = firstRow((db, account: string) =>
  db.selectFrom('usage').select(COUNTS).where('account', '=', account),
);

export async function totalsOf(db: Db, account: string): Promise<Totals> {
  return (await findTotals(db, account)) ?? NOTHING;
}

const addUsage = changeRows((db, added: UsageTable) => {
  const sums = COUNTS.map((name) => [name, sql`${sql.ref(`usage.${name}`)} + ${added[name]}`] as const);
  return db
    .insertInto('usage')
    .values(added)
    .onConflict((conflict) => conflict.column('account').doUpdateSet(Object.fromEntries(sums)));
});

export async function addTotals(
  tx: Tx,
  { id, sessionId }: { id: string; sessionId: string },
  added: Totals,
): Promise<void> {
  await addUsage(tx, { account: id, sessionId, ...added });
}

const findProvider = firstRow((db, name: string) =>
  db.selectFrom('providers').selectAll().where('name', '=', name),
);

export async function providerState(db: Db, name: string): Promise<ProviderState> {
  const row = await findProvider(db, name);
  return row ?? { name, backedOffAt: 0, notBefore: 0, busyModel: null, nextStart: 0, gapMs: 0 };
}

const upsertProvider = upsertBy('providers', 'name');

export async function saveProviderState(tx: Tx, state: ProviderState): Promise<void> {
  await upsertProvider(tx, state, state);
}

/** What a turn waits for, among `modelWaiters`, while its host lacks its key. */
export function keyResource(host: string): string {
  return `key ${host}`;
}

export async function turnsWaitingForKey(db: Db, turnIds: string[]): Promise<string[]> {
  const waiters = await db
    .selectFrom('modelWaiters')
    .select('turnId')
    .where('turnId', 'in', turnIds)
    .where('resource', 'like', keyResource('%'))
    .execute();
  return waiters.map(({ turnId }) => turnId);
}

export const sumUsage = selectOne((db, sessionId: string) =>
  db
    .selectFrom('usage')
    .select(({ fn }) => COUNTS.map((column) => fn.sum(column).as(column)))
    .where('sessionId', '=', sessionId),
);
