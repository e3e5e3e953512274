// The calls of a turn, by how far they have come.
import type { SelectQueryBuilder } from 'kysely';
import type { Call } from './calls.js';
import { allRows } from './precompiled.js';
import { selectMany, selectOne } from './queries.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { Turn } from './turns.js';

export const cancelledAmong = allRows((db, turnIds: string[], callKeys: string[]) =>
  db
    .selectFrom('turns')
    .select(['id', 'cancelReason'])
    .where('id', 'in', turnIds)
    .where('cancelReason', 'is not', null)
    .unionAll(
      db
        .selectFrom('calls')
        .select(['key as id', 'cancelReason'])
        .where('key', 'in', callKeys)
        .where('cancelReason', 'is not', null),
    ),
);

export const parkedCalls = selectMany((db, turnIds: string[]) =>
  db
    .selectFrom('calls')
    .select(['turnId', 'waitsFor'])
    .where('turnId', 'in', turnIds)
    .where('waitsFor', 'is not', null),
);

export const queuedCalls = allRows((db, turnId: string, step: number) =>
  db
    .selectFrom('calls')
    .select('key')
    .where('turnId', '=', turnId)
    .where('step', '=', step)
    .where('status', '=', 'queued')
    .orderBy('position'),
);

export const lowestStep = selectOne((db, turnId: string) =>
  db.selectFrom('calls').select('step').where('turnId', '=', turnId).orderBy('step').limit(1),
);

export const yieldedEffects = selectMany((db, turnId: string) =>
  db
    .selectFrom('calls')
    .select('effects')
    .where('turnId', '=', turnId)
    .where('status', '=', 'yielded')
    .orderBy('step')
    .orderBy('position'),
);

export const callsAmong = selectMany((db, keys: string[]) =>
  db.selectFrom('calls').selectAll().where('key', 'in', keys),
);

function settledCalls(db: Db, turnId: string): SelectQueryBuilder<Tables, 'calls', object> {
  return db
    .selectFrom('calls')
    .where('turnId', '=', turnId)
    .where('step', '>=', 0)
    .where('status', 'in', ['completed', 'yielded']);
}

export const latestResults = allRows((db, turnId: string, most: number) =>
  settledCalls(db, turnId)
    .select(['id', 'name', 'result'])
    .orderBy('step', 'desc')
    .orderBy('position', 'desc')
    .limit(most),
);

export const countResults = selectOne((db, turnId: string) =>
  settledCalls(db, turnId).select(({ fn }) => fn.countAll<number>().as('count')),
);

const PAGE = 20;

const unyieldedPage = allRows((db, turnId: string, step: number, after: number) =>
  db
    .selectFrom('calls')
    .selectAll()
    .where('turnId', '=', turnId)
    .where('step', '=', step)
    .where('position', '>', after)
    .where('status', 'in', ['queued', 'executing', 'completed'])
    .orderBy('position')
    .limit(PAGE),
);

export async function* unyieldedCalls(db: Db, turn: Turn, step: number): AsyncGenerator<Call> {
  for (let after = -1; ;) {
    const page = await unyieldedPage(db, turn.id, step, after);
    yield* page;
    const last = page[PAGE - 1];
    if (!last) return;
    after = last.position;
  }
}

export const callsWithoutResult = selectMany((db, turnId: string) =>
  db
    .selectFrom('calls')
    .selectAll()
    .where('turnId', '=', turnId)
    .where('result', 'is', null)
    .orderBy('step')
    .orderBy('position'),
);
