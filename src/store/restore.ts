// What a restored store asks of the one that it replaces, and takes over from it.
import { sql } from 'kysely';
import { updateGrant } from './grants.js';
import { updateItem } from './items.js';
import { findJob, updateJob, type Job } from './jobs.js';
import { fromJson } from './json.js';
import { change } from './queries.js';
import { scriptsUnderWay, type Script } from './scripts.js';
import { deleteSlackUser } from './slack-users.js';
import type { Db, Tx } from './store.js';
import type { AuditBody } from './tables/audit.js';
import type { Schedule, Task } from './tables/tasks.js';
import { deleteToken } from './tokens.js';
import { deleteWebhook } from './webhooks.js';

const PAGE = 500;

/** Copies of one store share the time at which it was made. */
export async function haveSameOrigin(one: Db, other: Db): Promise<boolean> {
  const birth = async (db: Db): Promise<number | undefined> =>
    (await db.selectFrom('migrations').select('appliedAt').where('version', '=', 1).executeTakeFirst())
      ?.appliedAt;
  return (await birth(one)) === (await birth(other));
}

/** The highest id that an event has ever had. SQLite only. */
export async function eventSequence(db: Db): Promise<number> {
  const { rows } = await sql<{ seq: number }>`select seq from sqlite_sequence where name = 'events'`.execute(
    db,
  );
  return rows[0]?.seq ?? 0;
}

/** A reader that comes back with the id of a later event must still hear of new ones. SQLite only. */
export async function raiseEventSequence({ db }: Tx, least: number): Promise<void> {
  await sql`update sqlite_sequence set seq = max(seq, ${least}) where name = 'events'`.execute(db);
}

export interface OpenWork {
  turns: { id: string; rootId: string }[];
  tasks: (Task & { rootId: string })[];
  jobs: (Job & { rootId: string })[];
  scripts: (Script & { rootId: string })[];
}

/** Turns come last first, so that the end of one does not let the next begin. */
export async function listOpenWork(db: Db): Promise<OpenWork> {
  const turns = db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(['turns.id', 'sessions.rootId'])
    .where('turns.status', 'in', ['running', 'queued'])
    .orderBy('turns.position', 'desc');
  const tasks = db
    .selectFrom('tasks')
    .innerJoin('sessions', 'sessions.id', 'tasks.sessionId')
    .selectAll('tasks')
    .select('sessions.rootId')
    .where('tasks.status', '=', 'running');
  const jobs = db
    .selectFrom('jobs')
    .innerJoin('sessions', 'sessions.id', 'jobs.id')
    .selectAll('jobs')
    .select('sessions.rootId')
    .where('jobs.status', 'in', ['running', 'paused']);
  const scripts = scriptsUnderWay(db)
    .innerJoin('sessions', 'sessions.id', 'scripts.id')
    .selectAll('scripts')
    .select('sessions.rootId');
  return {
    turns: await turns.execute(),
    tasks: await tasks.execute(),
    jobs: await jobs.execute(),
    scripts: await scripts.execute(),
  };
}

/**
 * The same in two stores only if nothing has happened in this tree of sessions. Each step of work leaves an event,
 * but for those between a claim and its outcome, which are in the journal.
 */
export async function progressOf(db: Db, rootId: string): Promise<string> {
  const lastEvent = db
    .selectFrom('events')
    .selectAll()
    .where('rootId', '=', rootId)
    .orderBy('id', 'desc')
    .limit(1);
  const turns = await db
    .selectFrom('turns')
    .select(['id', 'version', 'cancelReason'])
    .where('sessionId', 'in', db.selectFrom('sessions').select('id').where('rootId', '=', rootId))
    .where('finishedAt', 'is', null)
    .orderBy('id')
    .execute();
  const claims = [];
  for (const { id } of turns) {
    const entries = db.selectFrom('journal').select(['key', 'intent', 'outcome']).orderBy('key');
    claims.push(await entries.where((where) => where.between('key', id, `${id}~`)).execute());
  }
  return JSON.stringify([await lastEvent.executeTakeFirst(), turns, claims]);
}

/** So that no retry does again an item that has succeeded since, or gives one of a pool an earlier attempt's name. */
export async function copyItemSuccesses(tx: Tx, later: Db): Promise<void> {
  for (const { id } of await tx.db
    .selectFrom('jobs')
    .select('id')
    .where('status', '!=', 'completed')
    .execute()) {
    const job = await findJob(later, id);
    if (!job) continue;
    const { generations, status, reason, finishedAt } = job;
    // The work of a cloned repository is as old as the backup. A retry opens it, and finds which items it lacks.
    const isInHome = job.repoCount > 0 || fromJson(job.member)?.source.startsWith('/') === false;
    const ending = status === 'completed' && !isInHome ? { status, reason, finishedAt } : {};
    await updateJob(tx, id, { generations, ...ending });
    const succeeded = later
      .selectFrom('items')
      .select(['id', 'position', 'status', 'state', 'finishedAt'])
      .where('jobId', '=', id)
      .where('status', 'in', ['succeeded', 'unchanged'])
      .where('replayPlace', 'is', null)
      .orderBy('position')
      .limit(PAGE);
    for (let after: number | undefined = 0; after !== undefined;) {
      const items: Awaited<ReturnType<typeof succeeded.execute>> = await succeeded
        .where('position', '>', after)
        .execute();
      for (const item of items) await updateItem(tx, item.id, item);
      after = items.at(-1)?.position;
    }
  }
}

/** Adds the entries that came after this store's last, and returns them. */
export async function copyLaterAudit({ db }: Tx, later: Db): Promise<AuditBody[]> {
  const last = await db.selectFrom('audit').selectAll().orderBy('id', 'desc').limit(1).executeTakeFirst();
  const entries = await later
    .selectFrom('audit')
    .select(['at', 'rootId', 'sessionId', 'body'])
    .where('at', '>=', last?.at ?? 0)
    .orderBy('id')
    .execute();
  const fresh = entries.slice(
    entries.findLastIndex(({ at, body }) => at === last?.at && body === last.body) + 1,
  );
  for (const entry of fresh) await db.insertInto('audit').values(entry).execute();
  return fresh.map(({ body }) => fromJson(body));
}

/** Takes a right away again, if the entry says that someone did. */
export async function repeatRevocation(tx: Tx, { action, subject }: AuditBody): Promise<void> {
  if (action === 'token.revoked') await deleteToken(tx, subject);
  if (action === 'webhook.removed') await deleteWebhook(tx, subject);
  if (action === 'slack_user.removed') await deleteSlackUser(tx, subject);
  if (action === 'grant.revoked') await updateGrant(tx, subject, { revokedAt: Date.now() });
}

/** A browser may have signed out since. */
export const endSignIns = change((db) => db.deleteFrom('signIns'));

/** No time that has passed fires again. Returns all schedules. */
export function skipPastFirings({ db }: Tx, now: number): Promise<Schedule[]> {
  return db.updateTable('schedules').set({ handledUntil: now, dueAt: null }).returningAll().execute();
}

/** A worktree that was half made or half removed may since have been finished and worked in. */
export const keepPartialWorktrees = change((db) =>
  db.updateTable('worktrees').set({ state: 'kept' }).where('state', '=', 'partial'),
);
