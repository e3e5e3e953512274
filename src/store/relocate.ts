// Points one host's records at a folder's new place. Transcripts and results stay as they were written.
import type { SelectQueryBuilder } from 'kysely';
import { digest } from '../text/ids.js';
import { updateWorktree } from './agents.js';
import { updateApproval } from './approvals.js';
import { updateCall } from './calls.js';
import { moveCheckpoints } from './checkpoints.js';
import { isShared } from './clock.js';
import { findDocument, saveDocument } from './documents.js';
import { updateGrant } from './grants.js';
import { encryptMemberSettings, findMember, memberSettings, updateMember } from './job-hosts.js';
import { updateJob, type Job } from './jobs.js';
import { updateEntry } from './journal.js';
import { fromJson, toJson, type DocumentHash } from './json.js';
import {
  mentioning,
  moveMentions,
  moveMentionsIn,
  movePath,
  movePathFields,
  type FolderMove,
} from './moved-paths.js';
import { jobsUnderWayOn } from './open-work.js';
import { paced } from './paced.js';
import { listBy } from './queries.js';
import { updateSchedule } from './schedules.js';
import { knownHash, updateSession, type Session } from './sessions.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import { updateToken } from './tokens.js';
import { updateTurn } from './turns.js';

export interface Relocated {
  /** Those whose directory has changed, as they were before. */
  sessions: Session[];
  jobs: Job[];
}

interface Scope {
  tx: Tx;
  host: string;
  move: FolderMove;
}

export async function relocateRecords(tx: Tx, host: string, move: FolderMove): Promise<Relocated> {
  const scope = { tx, host, move };
  await moveTurns(scope);
  await moveCalls(scope);
  await moveRequests(scope);
  await moveSchedules(scope);
  await moveWorktrees(scope);
  await moveCheckpoints(tx, host, move);
  await moveTokenFolders(scope);
  await moveMemberSettings(scope);
  return { sessions: await moveSessions(scope), jobs: await moveJobs(scope) };
}

export const worktreesOn = listBy('worktrees', 'host');

/** Sessions whose model has seen the old path, and may speak again. */
export function sessionsToTell(db: Db, host: string, move: FolderMove, moved: Session[]): Promise<Session[]> {
  const ids = new Set(moved.map(({ id }) => id));
  const open = db.selectFrom('turns').select('sessionId').where('status', 'in', ['queued', 'running']);
  return db
    .selectFrom('sessions')
    .selectAll()
    .select(({ exists, selectFrom }) =>
      exists(
        selectFrom('turns')
          .innerJoin('calls', 'calls.turnId', 'turns.id')
          .select('calls.key')
          .whereRef('turns.sessionId', '=', 'sessions.id')
          .where('calls.result', 'like', mentioning(move)),
      ).as('hasSeen'),
    )
    .where('host', '=', host)
    .where('profile', 'is not', null)
    .where((where) => where('parentId', 'is', null).or('id', 'in', open))
    .execute()
    .then((rows) => rows.filter(({ id, hasSeen }) => hasSeen || ids.has(id)));
}

function sessionsOn({ tx, host }: Scope): SelectQueryBuilder<Tables, 'sessions', { id: string }> {
  return tx.db.selectFrom('sessions').select('id').where('host', '=', host);
}

/** Rules are anchored at folders, so a deny rule that stayed behind would guard nothing. */
async function moveSettings<T extends object>(
  { tx, move }: Scope,
  hash: DocumentHash<T>,
): Promise<DocumentHash<T>> {
  const settings = await findDocument(tx.db, hash);
  return settings ? saveDocument(tx, moveMentions(settings, move)) : hash;
}

async function moveSessions(scope: Scope): Promise<Session[]> {
  const { tx, host, move } = scope;
  const moved: Session[] = [];
  const sessions = await tx.db.selectFrom('sessions').selectAll().where('host', '=', host).execute();
  for await (const session of paced(sessions)) {
    const [workspace, cwd] = [movePath(session.workspace, move), movePath(session.cwd, move)];
    const hasMoved = workspace !== session.workspace || cwd !== session.cwd;
    const agent = fromJson(session.agent);
    const settings = agent && (await moveSettings(scope, agent.settings));
    if (hasMoved) moved.push(session);
    if (hasMoved || settings !== agent?.settings)
      await updateSession(tx, session.id, {
        workspace,
        cwd,
        agent: agent && settings && toJson({ ...agent, settings }),
      });
  }
  return moved;
}

/** Ended turns too: a fork starts where one stood, and a message or a schedule repeats one's request. */
async function moveTurns(scope: Scope): Promise<void> {
  const { tx, move } = scope;
  const like = mentioning(move);
  const turns = await tx.db
    .selectFrom('turns')
    .select(['id', 'sessionId', 'request', 'state', 'settings', 'finishedAt'])
    .where('sessionId', 'in', sessionsOn(scope))
    .where((where) =>
      where('finishedAt', 'is', null)
        .or('request', 'like', like)
        .or('state', 'like', like)
        .or('id', 'in', tx.db.selectFrom('scripts').select('turnId')),
    )
    .execute();
  for await (const turn of paced(turns)) {
    const request = fromJson(movePathFields(turn.request, move));
    // A script's agents get the settings of its own turn.
    const isUsed = turn.finishedAt === null || request.script === turn.sessionId;
    const changes = {
      request: toJson({ ...request, flags: moveMentions(fromJson(turn.request).flags, move) }),
      state: movePathFields(turn.state, move),
      settings: isUsed && turn.settings ? await moveSettings(scope, turn.settings) : undefined,
    };
    await updateTurn(tx, turn.id, changes);
  }
}

async function moveCalls(scope: Scope): Promise<void> {
  const { tx, move } = scope;
  const { db } = tx;
  const calls = db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .select(['calls.key', 'calls.effects', 'turns.sessionId'])
    .where('turns.sessionId', 'in', sessionsOn(scope));
  const open = calls
    .leftJoin('journal', 'journal.key', 'calls.key')
    .select(['calls.input', 'calls.hooked', 'calls.permit', 'journal.intent'])
    .where('calls.result', 'is', null);
  for await (const { key, input, hooked, permit, intent } of paced(await open.execute())) {
    const changes = {
      input: movePathFields(input, move),
      hooked: movePathFields(hooked, move),
      permit: movePathFields(permit, move),
    };
    await updateCall(tx, key, changes);
    if (intent) await updateEntry(tx, key, { intent: movePathFields(intent, move) });
  }
  const touching = await calls.where('calls.effects', 'like', mentioning(move)).execute();
  for await (const { key, effects, sessionId } of paced(touching)) {
    for (const path of fromJson(effects)?.files ?? []) await moveKnownFile(scope, sessionId, path);
    await updateCall(tx, key, { effects: movePathFields(effects, move) });
  }
}

/** So that a file which was read before the move can still be edited after it. */
async function moveKnownFile({ tx, move }: Scope, sessionId: string, path: string): Promise<void> {
  const hash = await knownHash(tx.db, sessionId, path);
  if (hash === undefined) return;
  await tx.db
    .insertInto('knownFiles')
    .values({ sessionId, pathHash: digest(movePath(path, move)), hash })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function moveRequests(scope: Scope): Promise<void> {
  const { db } = scope.tx;
  const { move } = scope;
  const approvals = db
    .selectFrom('approvals')
    .select(['id', 'request', 'verdict', 'tally'])
    .where('sessionId', 'in', sessionsOn(scope))
    .where('callKey', 'in', db.selectFrom('calls').select('key').where('result', 'is', null));
  for await (const { id, request, verdict, tally } of paced(await approvals.execute())) {
    const { summary, suggestions } = fromJson(request);
    const changes = {
      request: toJson({
        ...fromJson(movePathFields(request, move)),
        suggestions: moveMentions(suggestions, move),
        summary: movePath(summary, move),
      }),
      verdict: movePathFields(verdict, move),
      tally: movePathFields(tally, move),
    };
    await updateApproval(scope.tx, id, changes);
  }
  const grants = db.selectFrom('grants').select(['id', 'rule']).where('rootId', 'in', sessionsOn(scope));
  for (const { id, rule } of await grants.where('rule', 'like', mentioning(move)).execute())
    await updateGrant(scope.tx, id, { rule: moveMentionsIn(rule, move) });
}

async function moveSchedules(scope: Scope): Promise<void> {
  const { tx, move } = scope;
  const schedules = tx.db.selectFrom('schedules').selectAll().where('sessionId', 'in', sessionsOn(scope));
  for (const { id, workspace, work } of await schedules.execute()) {
    const changes = { workspace: movePath(workspace, move), work: movePathFields(work, move) };
    await updateSchedule(tx, id, changes);
  }
}

async function moveWorktrees({ tx, host, move }: Scope): Promise<void> {
  for (const { id, plan } of await worktreesOn(tx.db, host))
    await updateWorktree(tx, id, { plan: movePathFields(plan, move) });
}

/** A token's folders hold on every host, so in a team the old one stays for the others. */
async function moveTokenFolders({ tx, move }: Scope): Promise<void> {
  const tokens = tx.db
    .selectFrom('tokens')
    .select(['hash', 'folders'])
    .where('folders', 'like', mentioning(move));
  for (const { hash, folders } of await tokens.execute()) {
    const before = fromJson(folders) ?? [];
    const after = new Set([...(isShared(tx.db) ? before : []), ...before.map((it) => movePath(it, move))]);
    await updateToken(tx, hash, { folders: toJson([...after]) });
  }
}

async function moveJobs(scope: Scope): Promise<Job[]> {
  const { tx, host, move } = scope;
  const jobs = await tx.db
    .selectFrom('jobs')
    .selectAll()
    .where('host', '=', host)
    .where('pool', 'is', null)
    .execute();
  const moved: Job[] = [];
  const movedTo = (path: string | undefined): string | undefined => path && movePath(path, move);
  for await (const job of paced(jobs)) {
    const place = movePathFields(job.place, move);
    const spec = fromJson(movePathFields(job.spec, move));
    const member = fromJson(job.member);
    if (place !== job.place) moved.push(job);
    await updateJob(tx, job.id, {
      place,
      spec: toJson({
        ...spec,
        repo: place === job.place ? spec.repo : fromJson(place).directory,
        items: spec.items && {
          ...spec.items,
          file: movedTo(spec.items.file),
          jobFile: movedTo(spec.items.jobFile),
        },
      }),
      member: member && toJson({ ...member, source: movePath(member.source, move) }),
      flags: moveMentionsIn(job.flags, move),
      settings: await moveSettings(scope, job.settings),
    });
  }
  return moved;
}

/** In a pool, each host has its own settings for the job. */
async function moveMemberSettings({ tx, host, move }: Scope): Promise<void> {
  for (const { id: jobId } of await jobsUnderWayOn(tx.db, host)) {
    const member = await findMember(tx.db, { jobId, host });
    const before = member && memberSettings(tx.db, member);
    if (before)
      await updateMember(tx, member, {
        settings: encryptMemberSettings(tx.db, member, moveMentions(before, move)),
      });
  }
}
