// All that a stage needs to know before it starts, in one read.
import { sql, type SelectQueryBuilder } from 'kysely';
import type { Call } from './calls.js';
import { anyRow, ONE, part } from './joined.js';
import type { Json } from './json.js';
import { firstRow, requiredRow } from './precompiled.js';
import type { Session } from './sessions.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { View } from './tables/models.js';
import { nextPosition } from './transcript.js';
import type { Turn } from './turns.js';

export interface TurnRows {
  turn: Turn;
  session: Session;
  parent: Pick<Session, 'parentId' | 'mode'> | null;
}

export interface StepRows extends TurnRows {
  hasNotes: number;
  transcriptLength: number;
  /** Only in the model's phase. */
  view: Json<View> | null;
  /** The call of a step that has exactly one. */
  soleCall: Call | null;
}

export interface CallRows extends TurnRows {
  call: Call;
  hasApprovals: number;
  hasGrants: number;
}

type TurnQuery = SelectQueryBuilder<Tables, 'turns' | 'sessions', object>;

function turnsWithSessions(db: Db): TurnQuery {
  return db.selectFrom('turns').innerJoin('sessions', 'sessions.id', 'turns.sessionId');
}

function withTurnRows(query: TurnQuery): TurnQuery {
  return query
    .leftJoin('sessions as parent', 'parent.id', 'sessions.parentId')
    .select(part('turn', 'turns.id'))
    .selectAll('turns')
    .select(part('session', 'sessions.id'))
    .selectAll('sessions')
    .select([part('parent', 'parent.id'), 'parent.parentId', 'parent.mode']) as TurnQuery;
}

export const getTurnRows = requiredRow(
  firstRow((db, turnId: string) =>
    withTurnRows(turnsWithSessions(db)).where('turns.id', '=', turnId).$castTo<TurnRows>(),
  ),
);

export const findStepRows = firstRow((db, turnId: string) => {
  const query = turnsWithSessions(db).select(({ selectFrom, ref }) => [
    anyRow(selectFrom('notes').select(ONE).whereRef('notes.sessionId', '=', 'sessions.id')).as('hasNotes'),
    nextPosition(ref('sessions.id')).as('transcriptLength'),
    selectFrom('contexts')
      .select('view')
      .whereRef('contexts.sessionId', '=', 'sessions.id')
      .where('turns.phase', '=', sql.lit('model'))
      .as('view'),
  ]);
  return withTurnRows(query)
    .leftJoin('calls', (join) =>
      join
        .onRef('calls.turnId', '=', 'turns.id')
        .onRef('calls.step', '=', 'turns.step')
        .on('calls.position', '=', sql.lit(0))
        .on(({ not, exists, selectFrom }) =>
          not(
            exists(
              selectFrom('calls as second')
                .select(ONE)
                .whereRef('second.turnId', '=', 'turns.id')
                .whereRef('second.step', '=', 'turns.step')
                .where('second.position', '=', sql.lit(1)),
            ),
          ),
        ),
    )
    .select(part('soleCall', 'calls.key'))
    .selectAll('calls')
    .where('turns.id', '=', turnId)
    .$castTo<StepRows>();
});

export const findCallRows = firstRow((db, key: string) => {
  const query = turnsWithSessions(db).select(({ selectFrom }) => [
    anyRow(selectFrom('approvals').select(ONE).where('approvals.callKey', '=', key)).as('hasApprovals'),
    anyRow(
      selectFrom('grants')
        .select(ONE)
        .whereRef('grants.rootId', '=', 'sessions.rootId')
        .where('grants.revokedAt', 'is', null),
    ).as('hasGrants'),
  ]);
  return withTurnRows(query)
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .select(part('call', 'calls.key'))
    .selectAll('calls')
    .where('calls.key', '=', key)
    .$castTo<CallRows>();
});
