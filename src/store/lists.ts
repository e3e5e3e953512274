// The API's lists. Each returns one row more than `limit`, if there is one, to show that another page follows.
import { sql, type RawBuilder, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { Phrase } from '../text/search-terms.js';
import { isFor } from './approvals.js';
import { hasWords, type ItemSearch } from './item-search.js';
import { isShownAs, type ShownStatus } from './item-status.js';
import { toJson } from './json.js';
import { isMerged } from './merged-items.js';
import { idsWithMetadata } from './metadata.js';
import { rootsOwnedBy, sessionsOwnedBy } from './owners.js';
import { selectMany } from './queries.js';
import { hasPhrase } from './search/matching.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { Metadata } from './tables/metadata.js';
import type { Delivery } from './webhooks.js';

interface Page {
  limit: number;
  after?: string;
}

interface Scoped extends Page {
  session?: string;
  /** Only what belongs to this agent's token. */
  owner?: string;
  /** Only what has all of these pairs. */
  metadata?: Metadata;
}

type Order = 'id' | 'oldest' | 'newest';
/** Only sessions know when they were last active. */
type SessionOrder = Order | 'active';

/** Sorts a list, and starts it after the cursor. */
function inOrder<Table extends 'jobs' | 'sessions' | 'grants', Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  { order: by, after }: { order: SessionOrder; after?: string },
): SelectQueryBuilder<Tables, Table, Row> {
  const time = by === 'active' ? 'lastActiveAt' : 'createdAt';
  const columns = (by === 'id' ? ['id'] : [time, 'id']).map((name) => sql.ref(name));
  const isFalling = by === 'newest' || by === 'active';
  const sorted = columns.reduce((it, column) => it.orderBy(column, isFalling ? 'desc' : 'asc'), query);
  if (after === undefined) return sorted;
  const id = after.slice(after.indexOf('.') + 1);
  const last = by === 'id' ? [id] : [Number.parseInt(after, 10), id];
  return sorted.where(
    sql<SqlBool>`(${sql.join(columns)}) ${sql.raw(isFalling ? '<' : '>')} (${sql.join(last)})`,
  );
}

export const tokensPage = selectMany((db, { limit, after = '' }: Page) =>
  db
    .selectFrom('tokens')
    .selectAll()
    .where('name', '>', after)
    .orderBy('name')
    .limit(limit + 1),
);

export interface ApprovalScope extends Omit<Scoped, keyof Page> {
  group?: string;
  /** For a group's token: the groups of people whose requests it may see. */
  onlyFor?: readonly string[];
}

/** The requests in a scope, waiting or not. */
export function approvalsIn(
  db: Db,
  { session, group, onlyFor, owner, metadata }: ApprovalScope,
): SelectQueryBuilder<Tables, 'approvals', object> {
  let approvals = db.selectFrom('approvals').where(isFor(onlyFor));
  if (owner !== undefined) approvals = approvals.where('rootId', 'in', rootsOwnedBy(db, owner));
  if (metadata) approvals = approvals.where('turnId', 'in', idsWithMetadata(db, 'turns', metadata));
  if (group) approvals = approvals.where('groupId', '=', group);
  if (!session) return approvals;
  return approvals.where(({ eb, or, exists, selectFrom }) =>
    or([
      eb('rootId', '=', session),
      eb('sessionId', '=', session),
      // A script that a model started is no root.
      exists(
        selectFrom('scripts')
          .innerJoin('descendants', 'descendants.turnId', 'scripts.turnId')
          .select('scripts.id')
          .where('scripts.id', '=', session)
          .whereRef('descendants.sessionId', '=', 'approvals.sessionId'),
      ),
    ]),
  );
}

export const approvalsPage = selectMany((db, { limit, after, ...scope }: Page & ApprovalScope) =>
  approvalsIn(db, scope)
    .selectAll()
    .where('status', '=', 'pending')
    .where('position', '>', Number(after ?? 0))
    .orderBy('position')
    .limit(limit + 1),
);

/** None, unless this is the id of a script's run. */
export const sessionsOfScript = selectMany((db, id: string) =>
  db
    .selectFrom('scripts')
    .innerJoin('descendants', 'descendants.turnId', 'scripts.turnId')
    .select('descendants.sessionId')
    .where('scripts.id', '=', id),
);

export const grantsPage = selectMany((db, { limit, after, session, owner }: Scoped) => {
  let grants = db.selectFrom('grants').selectAll().where('revokedAt', 'is', null);
  if (owner !== undefined) grants = grants.where('rootId', 'in', rootsOwnedBy(db, owner));
  if (session !== undefined) grants = grants.where('rootId', '=', session);
  return inOrder(grants, { order: 'oldest', after }).limit(limit + 1);
});

export const jobsPage = selectMany((db, { limit, owner, metadata, ...asked }: Scoped & { order: Order }) => {
  let submitted = db
    .selectFrom('jobs')
    .selectAll()
    .where('status', '!=', 'loading')
    .where('parentId', 'is', null);
  if (owner !== undefined) submitted = submitted.where('id', 'in', sessionsOwnedBy(db, owner));
  if (metadata) submitted = submitted.where('id', 'in', idsWithMetadata(db, 'sessions', metadata));
  return inOrder(submitted, asked).limit(limit + 1);
});

export const itemsPage = selectMany(
  (
    db,
    id: string,
    {
      limit,
      after,
      status,
      key,
      merged,
      search,
      before,
    }: Page & ItemSearch & { status?: ShownStatus; key?: string; merged?: boolean },
  ) => {
    let items = db
      .selectFrom('items')
      .selectAll()
      .where('jobId', '=', id)
      .where('position', '>', Number(after ?? 0));
    if (status) items = items.where(isShownAs(status));
    if (key !== undefined) items = items.where('key', '=', toJson(key));
    if (merged !== undefined) items = items.where(isMerged(merged));
    if (search) items = items.where(hasWords(search));
    if (before) items = items.where('position', '<', before);
    return items.orderBy('position', before ? 'desc' : 'asc').limit(limit + 1);
  },
);

interface SessionFilter extends Scoped {
  order: SessionOrder;
  parent?: string;
  root?: string;
  cwd?: string;
  top?: boolean;
  roots?: boolean;
  prompted?: boolean;
  /** A token's name. */
  submitter?: string;
  phrases?: Phrase[];
}

export const sessionsPage = selectMany((db, asked: SessionFilter) => {
  const { owner, metadata, parent, root, cwd, submitter, phrases = [] } = asked;
  let sessions = db.selectFrom('sessions').selectAll();
  if (owner !== undefined) sessions = sessions.where('rootId', 'in', rootsOwnedBy(db, owner));
  if (metadata) sessions = sessions.where('id', 'in', idsWithMetadata(db, 'sessions', metadata));
  if (parent !== undefined) sessions = sessions.where('parentId', '=', parent);
  if (root !== undefined) sessions = sessions.where('rootId', '=', root).where('id', '!=', root);
  if (cwd !== undefined) sessions = sessions.where(worksIn(cwd.replace(/(?<=.)\/$/, '')));
  if (asked.top || asked.roots) sessions = sessions.whereRef('id', '=', 'rootId');
  if (asked.roots) {
    sessions = sessions
      .where('id', 'not in', db.selectFrom('jobs').select('id'))
      .where('id', 'not in', db.selectFrom('scripts').select('id'));
  }
  if (asked.prompted) sessions = sessions.where(HAS_PROMPT);
  if (submitter !== undefined) sessions = sessions.where(hasSubmitter(submitter));
  for (const phrase of phrases) sessions = sessions.where(hasPhrase(db, phrase));
  return inOrder(sessions, asked).limit(asked.limit + 1);
});

/**
 * Inside a JSON string these quotes would be escaped, so this finds only the key. The fork of a rewind counts even
 * while it is empty: the conversation goes on there.
 */
const HAS_PROMPT = sql<SqlBool>`(exists (select 1 from turns where session_id = sessions.id and request like '%"prompt":%')
  or exists (select 1 from rewinds where fork_id = sessions.id and rewinds.created_at >= sessions.created_at))`;

/** One that has entered a worktree still belongs to the folder that the worktree stands in for. */
function worksIn(folder: string): RawBuilder<SqlBool> {
  return sql<SqlBool>`(workspace = ${folder} or worktree_id in
    (select id from worktrees where replace(plan, ${`"origin":${toJson(folder)}`}, '') != plan))`;
}

/** Sessions that are older than the record of submitters count as anyone's, unless an agent's token owns them. */
function hasSubmitter(name: string): RawBuilder<SqlBool> {
  return sql<SqlBool>`coalesce(replace(submitters, ${toJson(name)}, '') != submitters, owner is null)`;
}

export const tasksPage = selectMany((db, { limit, after = '', session, owner }: Scoped) => {
  let tasks = db
    .selectFrom('tasks')
    .innerJoin('sessions', 'sessions.id', 'tasks.sessionId')
    .selectAll('tasks');
  if (owner !== undefined) tasks = tasks.where('sessions.rootId', 'in', rootsOwnedBy(db, owner));
  if (session !== undefined)
    tasks = tasks.where((row) => row('sessions.id', '=', session).or('sessions.rootId', '=', session));
  return tasks
    .where('tasks.id', '>', after)
    .orderBy('tasks.id')
    .limit(limit + 1);
});

export const schedulesPage = selectMany((db, { limit, after = '', session, owner }: Scoped) => {
  let schedules = db.selectFrom('schedules').selectAll().where('id', '>', after).orderBy('id');
  if (owner !== undefined) schedules = schedules.where('sessionId', 'in', sessionsOwnedBy(db, owner));
  if (session !== undefined) schedules = schedules.where('sessionId', '=', session);
  return schedules.limit(limit + 1);
});

/** The calls that turns began with. Sessions whose ids are `prefix` and a hexadecimal number count as part of `session`. */
export const firstCallsPage = selectMany(
  (db, prefix: string, { session, job, limit, after, owner }: Scoped & { job?: string }) => {
    let listed = db
      .selectFrom('turns')
      .innerJoin('calls', 'calls.turnId', 'turns.id')
      .leftJoin('jobs', 'jobs.callerTurn', 'turns.id')
      .select(['turns.id', 'turns.sessionId', 'turns.status', 'turns.createdAt', 'calls.name', 'calls.input'])
      .select(['calls.position', 'jobs.id as job'])
      .where('calls.step', '=', 0)
      .where((where) =>
        session === undefined
          ? where('jobs.id', '=', job ?? '')
          : where('turns.sessionId', '=', session).or(
              where.between('turns.sessionId', `${prefix}0`, `${prefix}g`),
            ),
      );
    if (owner !== undefined) listed = listed.where('turns.sessionId', 'in', sessionsOwnedBy(db, owner));
    if (after !== undefined) {
      const [time, position, turn = ''] = after.split('.');
      listed = listed.where(({ eb, refTuple, tuple }) =>
        eb(
          refTuple('turns.createdAt', 'turns.id', 'calls.position'),
          '<',
          tuple(Number(time), turn, Number(position)),
        ),
      );
    }
    return listed
      .orderBy('turns.createdAt', 'desc')
      .orderBy('turns.id', 'desc')
      .orderBy('calls.position', 'desc')
      .limit(limit + 1);
  },
);

export const callsPage = selectMany((db, id: string, { limit, after }: Page) => {
  let calls = db
    .selectFrom('turns')
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .selectAll('calls')
    .select('turns.position as turnPosition')
    .where('turns.sessionId', '=', id)
    // The calls that a call makes of its own are part of it.
    .where('calls.step', '>=', 0);
  if (after !== undefined) {
    const last = after.split('.').map(Number) as [number, number, number];
    calls = calls.where(({ eb, refTuple, tuple }) =>
      eb(refTuple('turns.position', 'calls.step', 'calls.position'), '<', tuple(...last)),
    );
  }
  return calls
    .orderBy('turns.position', 'desc')
    .orderBy('calls.step', 'desc')
    .orderBy('calls.position', 'desc')
    .limit(limit + 1);
});

export const deliveriesPage = selectMany(
  (db, { limit, after, webhook, status }: Page & { webhook?: string; status?: Delivery['status'] }) => {
    let listed = db
      .selectFrom('deliveries')
      .innerJoin('webhooks', 'webhooks.id', 'deliveries.webhookId')
      .selectAll('deliveries')
      .select('webhooks.notBefore');
    if (webhook) listed = listed.where('webhookId', '=', webhook);
    if (status) listed = listed.where('deliveries.status', '=', status);
    if (after) listed = listed.where('position', '<', Number(after));
    return listed.orderBy('position', 'desc').limit(limit + 1);
  },
);
