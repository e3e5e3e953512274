import { rm } from 'node:fs/promises';
import { Cache, keptFolder } from '../checkpoints/folders.js';
import { sessionFolder } from '../config/home.js';
import { InputError } from '../errors/input-error.js';
import { askHost, defineHostRequest, postHostRequest } from '../hosts/requests.js';
import { cancelTurn } from '../lifecycle/cancel.js';
import { ownerOf } from '../runtime/paths.js';
import type { Service } from '../runtime/service.js';
import { deleteSchedulesOf } from '../schedules/records.js';
import { FALLBACK_MS } from '../store/change-feed.js';
import { rootsOfSession } from '../store/checkpoints.js';
import { releaseDocuments } from '../store/documents.js';
import { ConflictError, found } from '../store/errors.js';
import { deleteGrantsOf } from '../store/grants.js';
import { findHost } from '../store/hosts.js';
import { documentsOfJobs } from '../store/jobs.js';
import { journalKeys, removeJournalEntries } from '../store/journal.js';
import { fromJson } from '../store/json.js';
import { scriptsInTree } from '../store/scripts.js';
import { purgeIndex } from '../store/search/purge.js';
import {
  deleteTree,
  findOpenJobInTree,
  openWork,
  sessionsOfTree,
  turnsOfTree,
} from '../store/session-trees.js';
import { findSession, type Session } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import { markChanged, topic } from '../store/topics.js';
import { getTurn } from '../store/turns.js';
import { watchStore } from '../store/watch.js';
import { stopTasksOf } from '../tasks/stop.js';
import { trimCache } from './rewind/clean-up.js';
import { GONE, removeRemains, type Remains } from './session-files.js';
import { receiptOwner } from './steer.js';

export interface Deletion {
  deleted: string[];
  keptWorktrees: string[];
}

const TIMEOUT_MS = 60_000;

/** The session's host must be there, or retired. Files removed later could be those of a new session of that name. */
export async function deleteSession(service: Service, id: string, force: boolean): Promise<Deletion> {
  const { db } = service.store;
  const host = await findHost(db, found(await findSession(db, id), 'session', id).host);
  const doer = host && host.status !== 'retired' ? host.id : service.host;
  return askHost(service, doer, deleteHere, { id, force }, { timeoutMs: 2 * TIMEOUT_MS });
}

export const deleteHere = defineHostRequest('deleteSession', removeSession);

async function removeSession(
  service: Service,
  { id, force }: { id: string; force: boolean },
): Promise<Deletion> {
  const { store, home } = service;
  const session = found(await findSession(store.db, id), 'session', id);
  if (session.parentId !== null)
    throw new InputError(`${id} is a sub-agent, and goes only with its session, ${session.rootId}.`);
  await requireNoJobOrScript(store.db, id);
  if (force) await stopWork(service, id);
  else await requireIdle(store.db, id);
  // Even a task that has ended may have left something running.
  await stopTasksOf(service, id);

  const roots = await rootsOfSession(store.db, id);
  const { sessions, turnIds } = await store.write(async (tx) => {
    await requireNoJobOrScript(tx.db, id);
    await requireIdle(tx.db, id);
    const removed = await removeRows(tx, id);
    // A job's items may have been on other hosts.
    for (const host of new Set(removed.sessions.map((one) => one.host)))
      if (host !== service.host && (await findHost(tx.db, host)))
        await postHostRequest(tx, host, removeRemains, remainsOn(host, removed));
    // Before the commit frees the name, or a new session could inherit this folder. `gc` finds any others.
    await rm(sessionFolder(home, id), GONE);
    await rm(keptFolder(home, id), GONE);
    return removed;
  });
  for (const { root } of roots) await trimCache(service, Cache.of(home, root), Infinity);
  await purgeIndex(store);
  const keptWorktrees = await removeRemains.run(service, remainsOn(service.host, { sessions, turnIds }));
  return { deleted: sessions.map((one) => one.id), keptWorktrees };
}

function remainsOn(
  host: string,
  { sessions, turnIds }: { sessions: Session[]; turnIds: Set<string> },
): Remains {
  const there = sessions.filter((session) => session.host === host);
  return {
    agents: there.filter(({ id, rootId }) => id !== rootId).map(({ id }) => id),
    turns: [...turnIds],
    worktrees: [...new Set(there.flatMap(({ worktreeId }) => worktreeId ?? []))],
  };
}

async function requireNoJobOrScript(db: Db, rootId: string): Promise<void> {
  const job = await findOpenJobInTree(db, rootId);
  if (job)
    throw new ConflictError(`Job ${job.id} has not ended. Cancel it first: holdfast job cancel ${job.id}`);
  const [run] = await scriptsInTree(db, rootId);
  if (run)
    throw new ConflictError(
      `Script ${run.id} has not ended. Cancel it first: holdfast script cancel ${run.id}`,
    );
}

async function requireIdle(db: Db, rootId: string): Promise<void> {
  const { turns, tasks } = await openWork(db, rootId);
  if (turns.length + tasks.length === 0) return;
  const what = turns.length > 0 ? `turn ${turns[0]} is open` : `task ${tasks[0]} is running`;
  throw new ConflictError(
    `Session ${rootId} is at work: ${what}. Wait for it, or pass --force to cancel it.`,
  );
}

/** Work may start more work as it stops, so each look cancels whatever is open by then. */
async function stopWork(service: Service, rootId: string): Promise<void> {
  const { store } = service;
  const stopped = async (): Promise<true | undefined> => {
    const { turns, tasks } = await store.write(async (tx) => {
      const open = await openWork(tx.db, rootId);
      for (const id of open.turns) {
        const turn = await getTurn(tx.db, id);
        if (turn.cancelReason === null) await cancelTurn(tx, turn, 'its session is being deleted');
      }
      return open;
    });
    if (tasks.length > 0) await stopTasksOf(service, rootId);
    return turns.length + tasks.length === 0 || undefined;
  };
  const watch = { topics: [topic('event', rootId)], timeoutMs: TIMEOUT_MS, lookAgainMs: FALLBACK_MS };
  if (await watchStore(store, stopped, watch)) return;
  throw new ConflictError(
    `Session ${rootId} was cancelled, but has not stopped, so nothing was deleted. See that a worker is running, and try again.`,
  );
}

/** Whatever is not named here cascades from `sessions`. */
async function removeRows(tx: Tx, rootId: string): Promise<{ sessions: Session[]; turnIds: Set<string> }> {
  const { db } = tx;
  const sessions = await sessionsOfTree(db, rootId);
  const turns = await turnsOfTree(db, rootId);
  const jobs = await documentsOfJobs(db);
  const turnIds = new Set(turns.map(({ id }) => id));
  const owners = new Set([...turnIds, ...sessions.map(({ id }) => receiptOwner(id))]);
  for (const { id } of sessions) await deleteSchedulesOf(tx, id);
  const entries = (await journalKeys(db)).filter((key) => owners.has(ownerOf(key)));
  await removeJournalEntries(tx, entries);
  await deleteGrantsOf(tx, rootId);
  await deleteTree(tx, rootId);
  markChanged(tx, topic('deletion'));
  await releaseDocuments(tx, [
    ...[...turns, ...jobs].flatMap(({ environment, settings }) => [environment, settings]),
    ...sessions.flatMap(({ profile, agent }) => [profile, fromJson(agent)?.settings]),
  ]);
  return { sessions, turnIds };
}
