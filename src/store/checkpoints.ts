import type { Selectable } from 'kysely';
import { toJson } from './json.js';
import { movePath, type FolderMove } from './moved-paths.js';
import { change, findBy, insertInto, selectFirst, selectMany, updateBy } from './queries.js';
import type { Session } from './sessions.js';
import type { Db, Tx } from './store.js';
import type { CheckpointsTable } from './tables/checkpoints.js';

export type Checkpoint = Selectable<CheckpointsTable>;

export const insertCheckpoint = insertInto('checkpoints');

export const closeCheckpoint = change(
  (db, id: number, end: Pick<Checkpoint, 'changes' | 'omissions' | 'problem' | 'endedAt'>) =>
    db
      .updateTable('checkpoints')
      .set({ ...end, snapshot: null })
      .where('id', '=', id),
);

/** At most one for each folder. */
export const openCheckpoints = selectMany((db, sessionId: string) =>
  db.selectFrom('checkpoints').selectAll().where('endedAt', 'is', null).where('sessionId', '=', sessionId),
);

export const openSnapshots = selectMany((db) =>
  db.selectFrom('checkpoints').select('snapshot').where('endedAt', 'is', null),
);

/** Of the turn at this position and all later ones, oldest first. */
export const checkpointsFrom = selectMany((db, sessionId: string, position: number) =>
  db
    .selectFrom('checkpoints')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .where('position', '>=', position)
    .orderBy('id'),
);

/** A row for each turn that has any. `kept` counts those that have not expired. */
export const countCheckpoints = selectMany((db, sessionId: string) =>
  db
    .selectFrom('checkpoints')
    .select(({ fn }) => [
      'position',
      fn.count<number>('problem').as('failed'),
      fn.count<number>('changes').as('kept'),
    ])
    .where('sessionId', '=', sessionId)
    .groupBy('position'),
);

export const problemsOfTurn = selectMany((db, sessionId: string, position: number) =>
  db
    .selectFrom('checkpoints')
    .select('problem')
    .distinct()
    .where('sessionId', '=', sessionId)
    .where('position', '=', position),
);

/** Those of other sessions in the same folder, which were open at some time while this one was. */
export const overlappingCheckpoints = selectMany((db, host: string, own: Checkpoint) =>
  db
    .selectFrom('checkpoints')
    .innerJoin('sessions', 'sessions.id', 'checkpoints.sessionId')
    .select(['writers', 'endedAt'])
    .where((where) => where('endedAt', 'is', null).or('endedAt', '>', own.startedAt))
    .where('root', '=', own.root)
    .where('sessionId', '!=', own.sessionId)
    .where('sessions.host', '=', host),
);

export const rootsOfSession = selectMany((db, sessionId: string) =>
  db.selectFrom('checkpoints').select('root').distinct().where('sessionId', '=', sessionId),
);

export const callsThatRan = selectMany((db, turnId: string) =>
  db
    .selectFrom('calls')
    .select(['name', 'input'])
    .where('turnId', '=', turnId)
    .where('startedAt', 'is not', null),
);

/** What a session has set going that takes no checkpoints: its agents' own folders, jobs and scripts, and schedules. */
export async function workStartedSince(
  db: Db,
  { id, workspace }: Session,
  since: number,
): Promise<Record<'folders' | 'runs' | 'schedules', string[]>> {
  const tree = db.selectFrom('sessions').select('id').where('rootId', '=', id);
  const below = tree.where('id', '!=', id).where('createdAt', '>=', since);
  const folders = below
    .clearSelect()
    .select('workspace as id')
    .distinct()
    .where('agent', 'is not', null)
    .where('workspace', '!=', workspace);
  const runs = below.where((where) =>
    where('id', 'in', db.selectFrom('jobs').select('id')).or(
      'id',
      'in',
      db.selectFrom('scripts').select('id'),
    ),
  );
  const schedules = db
    .selectFrom('schedules')
    .select('id')
    .where('sessionId', 'in', tree)
    .where('createdAt', '>=', since);
  const ids = (rows: { id: string }[]): string[] => rows.map((row) => row.id);
  return {
    folders: ids(await folders.execute()),
    runs: ids(await runs.execute()),
    schedules: ids(await schedules.execute()),
  };
}

export async function expireCheckpoints({ db }: Tx, sessionId: string): Promise<void> {
  await db.updateTable('checkpoints').set({ changes: null }).where('sessionId', '=', sessionId).execute();
  await db
    .updateTable('rewinds')
    .set({ state: 'expired', changes: toJson([]) })
    .where('sessionId', '=', sessionId)
    .execute();
}

export async function moveCheckpoints({ db }: Tx, host: string, move: FolderMove): Promise<void> {
  const sessions = db.selectFrom('sessions').select('id').where('host', '=', host);
  for (const table of ['checkpoints', 'rewinds'] as const) {
    const rows = db.selectFrom(table).select('root').distinct().where('sessionId', 'in', sessions);
    for (const { root } of await rows.execute()) {
      if (root === null || movePath(root, move) === root) continue;
      await db
        .updateTable(table)
        .set({ root: movePath(root, move) })
        .where('root', '=', root)
        .where('sessionId', 'in', sessions)
        .execute();
    }
  }
}

export const insertRewind = insertInto('rewinds');
export const findRewind = findBy('rewinds', 'id');
export const updateRewind = updateBy('rewinds', 'id');

/** The latest that rewound this session or made it, and has not been undone. */
export const undoableRewind = selectFirst((db, sessionId: string) =>
  db
    .selectFrom('rewinds')
    .select('id')
    .where((where) => where('sessionId', '=', sessionId).or('forkId', '=', sessionId))
    .where('state', 'in', ['rewinding', 'rewound'])
    .orderBy('createdAt', 'desc')
    .limit(1),
);
