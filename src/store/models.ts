// What the model loop keeps: each session's view, what has been spent, and the state of each provider.
import { sql } from 'kysely';
import { anyRow, ONE, part } from './joined.js';
import { toJson, type Json } from './json.js';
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

const addUsage = changeRows((db, added: UsageTable[]) => {
  const sums = COUNTS.map(
    (name) => [name, sql`${sql.ref(`usage.${name}`)} + ${sql.ref(`excluded.${name}`)}`] as const,
  );
  return db
    .insertInto('usage')
    .values(added)
    .onConflict((conflict) => conflict.column('account').doUpdateSet(Object.fromEntries(sums)));
});

type Charged = { id: string; sessionId: string };

/** Once for each account, in the order of their ids, so that two writes cannot each wait for a row of the other's. */
export async function addTotals(
  tx: Tx,
  accounts: Charged | readonly Charged[],
  added: Totals,
): Promise<void> {
  const rows = new Map(
    [accounts].flat().map(({ id, sessionId }) => [id, { account: id, sessionId, ...added }]),
  );
  await addUsage(
    tx,
    [...rows.values()].sort((a, b) => (a.account < b.account ? -1 : 1)),
  );
}

const findProvider = firstRow((db, name: string) =>
  db.selectFrom('providers').selectAll().where('name', '=', name),
);

export async function providerState(db: Db, name: string): Promise<ProviderState> {
  return (await findProvider(db, name)) ?? untroubled(name);
}

function untroubled(name: string): ProviderState {
  return { name, backedOffAt: 0, notBefore: 0, busyModel: null, nextStart: 0, gapMs: 0 };
}

const findStanding = firstRow((db, name: string, request: string) =>
  db
    .selectFrom(db.selectNoFrom(ONE).as('always'))
    .leftJoin('providers', (join) => join.on('providers.name', '=', name))
    .select([
      anyRow(db.selectFrom('holds').select(ONE).where('request', '=', request)).as('holds'),
      anyRow(db.selectFrom('modelWaiters').select(ONE).where('requester', '=', request)).as('waits'),
      part('state', 'providers.name'),
    ])
    .selectAll('providers')
    .$castTo<{ holds: number; waits: number; state: ProviderState | null }>(),
);

/** The state of a request's provider, and whether an earlier try has left the request a hold or a place in a line. */
export async function standingOfRequest(
  db: Db,
  provider: string,
  request: string,
): Promise<{ state: ProviderState; hasLeftovers: boolean }> {
  const row = await findStanding(db, provider, request);
  return { state: row?.state ?? untroubled(provider), hasLeftovers: Boolean(row?.holds || row?.waits) };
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
