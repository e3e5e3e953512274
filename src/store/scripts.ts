// Runs of scripts, their logs, and what they have started.
import type { Selectable, SelectQueryBuilder, Updateable } from 'kysely';
import { inBatches } from './batches.js';
import { toJson } from './json.js';
import { idsWithMetadata } from './metadata.js';
import { post } from './outbox.js';
import { sessionsOwnedBy } from './owners.js';
import { changeRows, firstRow, requiredRow, sendChange } from './precompiled.js';
import { findBy, insertInto, selectFirst, selectMany, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { Metadata } from './tables/metadata.js';
import type { ScriptLogTable, ScriptsTable } from './tables/scripts.js';

export type Script = Selectable<ScriptsTable>;

export const findScript = firstRow((db, id: string) =>
  db.selectFrom('scripts').selectAll().where('id', '=', id),
);
export const getScript = requiredRow(findScript);
export const insertScript = insertInto('scripts');
export const updateScript = sendChange((db, id: string, changes: Updateable<ScriptsTable>) =>
  db.updateTable('scripts').set(changes).where('id', '=', id),
);

export const insertScriptTexts = insertInto('scriptTexts');
export const updateScriptTexts = updateBy('scriptTexts', 'id');
export const getScriptTexts = requiredRow(findBy('scriptTexts', 'id'));
export const getScriptResult = requiredRow(
  firstRow((db, id: string) => db.selectFrom('scriptTexts').select('result').where('id', '=', id)),
);
export const getScriptPhases = requiredRow(
  firstRow((db, id: string) => db.selectFrom('scriptTexts').select('phases').where('id', '=', id)),
);

export function isUnderWay({ status }: Pick<Script, 'status'>): boolean {
  return status === 'running' || status === 'paused';
}

export function scriptsUnderWay(db: Db): SelectQueryBuilder<Tables, 'scripts', object> {
  return db.selectFrom('scripts').where('scripts.status', 'in', ['running', 'paused']);
}

export const scriptsOn = selectMany((db, host: string) =>
  scriptsUnderWay(db).selectAll().where('host', '=', host),
);

export const scriptsInTree = selectMany((db, rootId: string) =>
  scriptsUnderWay(db)
    .innerJoin('sessions', 'sessions.id', 'scripts.id')
    .selectAll('scripts')
    .where('sessions.rootId', '=', rootId),
);

/** The runs that have this turn as their own, or were started below it. */
export const scriptsBelow = selectMany((db, turnId: string) =>
  scriptsUnderWay(db)
    .selectAll()
    .where(({ eb, exists, selectFrom }) =>
      eb('scripts.turnId', '=', turnId).or(
        exists(
          selectFrom('descendants')
            .select('sessionId')
            .where('descendants.turnId', '=', turnId)
            .whereRef('descendants.sessionId', '=', 'scripts.id'),
        ),
      ),
    ),
);

function sessionsBelow(
  db: Db,
  turnId: string,
): SelectQueryBuilder<Tables, 'descendants', { sessionId: string }> {
  return db.selectFrom('descendants').select('sessionId').where('turnId', '=', turnId);
}

export const jobsBelow = selectMany((db, turnId: string) =>
  db
    .selectFrom('jobs')
    .innerJoin('turns', 'turns.id', 'jobs.callerTurn')
    .selectAll('jobs')
    .where('jobs.status', 'in', ['running', 'paused'])
    .where('turns.sessionId', 'in', sessionsBelow(db, turnId)),
);

export const tasksBelow = selectMany((db, turnId: string) =>
  db
    .selectFrom('tasks')
    .select('id')
    .where('status', '=', 'running')
    .where('sessionId', 'in', sessionsBelow(db, turnId)),
);

export const jobOfTurn = selectFirst((db, turnId: string) =>
  db.selectFrom('jobs').selectAll().where('callerTurn', '=', turnId).where('status', '!=', 'loading'),
);

const markWoken = changeRows((db, id: string) =>
  db
    .updateTable('scripts')
    .set({ woken: 1 })
    .where('id', '=', id)
    .where('woken', '=', 0)
    .where('finishedAt', 'is', null),
);

/** Has the run's workflow look at the store, unless it has yet to answer an earlier wake. */
export async function wakeScript(tx: Tx, id: string): Promise<void> {
  if (await markWoken(tx, id)) await rouseScript(tx, await getScript(tx.db, id));
}

/** Wakes the run's workflow, and starts it if there is none. */
export function rouseScript(tx: Tx, { id, host }: Pick<Script, 'id' | 'host'>): Promise<void> {
  return post(tx, host, { action: 'rouseScript', id });
}

/** The newest first, and one more than `limit` if there is one. */
export const scriptsPage = selectMany(
  (
    db,
    { limit, after, owner, metadata }: { limit: number; after?: string; owner?: string; metadata?: Metadata },
  ) => {
    let runs = db.selectFrom('scripts').selectAll();
    if (owner !== undefined) runs = runs.where('id', 'in', sessionsOwnedBy(db, owner));
    if (metadata) runs = runs.where('id', 'in', idsWithMetadata(db, 'sessions', metadata));
    if (after !== undefined) {
      const [time, id] = [Number.parseInt(after, 10), after.slice(after.indexOf('.') + 1)];
      runs = runs.where(({ eb, refTuple, tuple }) => eb(refTuple('createdAt', 'id'), '<', tuple(time, id)));
    }
    return runs
      .orderBy('createdAt', 'desc')
      .orderBy('id', 'desc')
      .limit(limit + 1);
  },
);

const lastLogEntry = firstRow((db, id: string) =>
  db
    .selectFrom('scriptLog')
    .select('position')
    .where('scriptId', '=', id)
    .orderBy('position', 'desc')
    .limit(1),
);

export async function logLength(db: Db, id: string): Promise<number> {
  return (await lastLogEntry(db, id))?.position ?? 0;
}

export async function appendLog(
  { db }: Tx,
  scriptId: string,
  entries: readonly { kind: ScriptLogTable['kind']; text: string }[],
): Promise<void> {
  if (entries.length === 0) return;
  const [first, at] = [(await logLength(db, scriptId)) + 1, Date.now()];
  const rows = entries.map(({ kind, text }, index) => ({
    scriptId,
    position: first + index,
    kind,
    at,
    text: toJson(text),
  }));
  for (const batch of inBatches(rows)) await db.insertInto('scriptLog').values(batch).execute();
}

export const logPage = selectMany((db, id: string, after: number, limit: number) =>
  db
    .selectFrom('scriptLog')
    .selectAll()
    .where('scriptId', '=', id)
    .where('position', '>', after)
    .orderBy('position')
    .limit(limit + 1),
);
