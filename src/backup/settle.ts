// A restored store has forgotten what ran after its backup. Before any worker sees it, all open work is ended,
// unless it is known not to have moved since.
import { endJob } from '../jobs/hosts/lose.js';
import { abandonScript } from '../lifecycle/scripts.js';
import { storeResult } from '../lifecycle/settle.js';
import { retractVotes } from '../lifecycle/votes.js';
import { interrupted } from '../pipeline/execute.js';
import type { CommandEnd } from '../processes/command.js';
import { deleteSchedule } from '../schedules/records.js';
import { deleteAllLinks } from '../store/approval-links.js';
import { audit } from '../store/audit.js';
import { callsWithoutResult } from '../store/call-lookups.js';
import { findCall } from '../store/calls.js';
import { fromJson } from '../store/json.js';
import { copyLaterActions } from '../store/restore-actions.js';
import {
  copyItemSuccesses,
  copyLaterAudit,
  endSignIns,
  eventSequence,
  keepPartialWorktrees,
  listOpenWork,
  progressOf,
  raiseEventSequence,
  repeatRevocation,
  skipPastFirings,
  type OpenWork,
} from '../store/restore.js';
import { findSchedule } from '../store/schedules.js';
import { findSession, getSession } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import type { Task } from '../store/tables/tasks.js';
import { findTask } from '../store/tasks.js';
import { getTurn } from '../store/turns.js';
import { abandonTurn } from '../tasks/abandon.js';
import { finishTask } from '../tasks/finish.js';

export interface Settlement {
  /** Whether the store that was replaced could say what has happened since the backup. */
  compared: boolean;
  /** The ids of open turns, jobs and scripts. */
  kept: { turns: string[]; jobs: string[]; scripts?: string[] };
  ended: { turns: string[]; jobs: string[]; scripts?: string[] };
}

export interface Knowledge {
  /** The store that is being replaced, if it is a copy of the same one. */
  replaced?: Db;
  /** A person says that nothing has run since the backup. */
  resume?: boolean;
  /** For the audit trail. */
  source: string;
}

const WHY = 'the store was restored from a backup that was made before this had ended';
const WENT_ON =
  'It had gone on since the backup that the store was restored from. A retry runs the items that have not succeeded.';
const SCRIPT_RESTORED =
  'The store was restored from a backup, so calls that it shows as unfinished may have run since. Check before you resume it.';

export async function settleRestored(tx: Tx, { replaced, resume, source }: Knowledge): Promise<Settlement> {
  const { db } = tx;
  // One that is older than the backup knows nothing of what came after it.
  const later =
    replaced && (await eventSequence(replaced)) >= (await eventSequence(db)) ? replaced : undefined;
  const open = await listOpenWork(db);
  const moved = new Set<string>();
  for (const root of new Set(
    [...open.turns, ...open.tasks, ...open.jobs, ...open.scripts].map(({ rootId }) => rootId),
  ))
    if (later ? (await progressOf(later, root)) !== (await progressOf(db, root)) : !resume) moved.add(root);

  for (const entry of replaced ? await copyLaterAudit(tx, replaced) : []) {
    await repeatRevocation(tx, entry);
    if (entry.action === 'token.revoked') await retractVotes(tx, entry.subject);
  }
  if (later) await raiseEventSequence(tx, await eventSequence(later));
  await endWork(tx, within(open, moved), moved, later);
  if (later) await copyItemSuccesses(tx, later);
  if (later) await copyLaterActions(tx, later, WENT_ON);
  for (const schedule of await skipPastFirings(tx, Date.now()))
    if (later && (await wasDeleted(later, schedule.id, schedule.sessionId)))
      await deleteSchedule(tx, schedule);
  await keepPartialWorktrees(tx);
  await endSignIns(tx);
  await deleteAllLinks(tx);
  await audit(tx, { action: 'store.restored', by: 'local', subject: source });

  const idsOf = (hasMoved: boolean): Settlement['kept'] => {
    const ids = (all: { id: string; rootId: string }[]): string[] =>
      all.filter(({ rootId }) => moved.has(rootId) === hasMoved).map(({ id }) => id);
    const scripts = ids(open.scripts);
    return { turns: ids(open.turns), jobs: ids(open.jobs), ...(scripts.length > 0 && { scripts }) };
  };
  return { compared: later !== undefined, kept: idsOf(false), ended: idsOf(true) };
}

/** Where the session is missing too, the schedule may only have been lost with it. */
async function wasDeleted(later: Db, schedule: string, session: string): Promise<boolean> {
  return !(await findSchedule(later, schedule)) && (await findSession(later, session)) !== undefined;
}

function within({ turns, tasks, jobs, scripts }: OpenWork, roots: Set<string>): OpenWork {
  const isIn = ({ rootId }: { rootId: string }): boolean => roots.has(rootId);
  return {
    turns: turns.filter(isIn),
    tasks: tasks.filter(isIn),
    jobs: jobs.filter(isIn),
    scripts: scripts.filter(isIn),
  };
}

async function endWork(tx: Tx, work: OpenWork, roots: Set<string>, later: Db | undefined): Promise<void> {
  for (const run of work.scripts) await abandonScript(tx, run, SCRIPT_RESTORED);
  for (const { id } of work.turns) await giveResults(tx, id, later);
  for (const { id } of work.tasks) {
    const end = endOf(later && (await findTask(later, id)));
    if (end) await finishTask(tx, id, end);
  }
  const reason = later
    ? WENT_ON
    : 'The store was restored from a backup, so items that it shows as unfinished may have run since. Check before you retry it.';
  for (const job of work.jobs) await endJob(tx, job, reason, WHY);
  // Ending a task, job or agent can start a new turn to tell the model, which may have acted on that end already.
  for (;;) {
    const { turns } = within(await listOpenWork(tx.db), roots);
    if (turns.length === 0) return;
    for (const { id } of turns) await abandonTurn(tx, id, WHY);
  }
}

/** The real result where it is known. A call that is known not to have begun is left to be cancelled with its turn. */
async function giveResults(tx: Tx, turnId: string, later: Db | undefined): Promise<void> {
  const turn = await getTurn(tx.db, turnId);
  const origin = { turn, session: await getSession(tx.db, turn.sessionId) };
  for (const call of await callsWithoutResult(tx.db, turnId)) {
    const since = later && (await findCall(later, call.key));
    if (since?.status === 'queued' && call.status === 'queued') continue;
    const unknown = { content: interrupted(WHY).content, errorKind: 'interrupted' as const };
    await storeResult(tx, origin, call, fromJson(since?.result ?? null) ?? unknown);
  }
}

/** Undefined for one that still runs, whose spool will say how it ends. */
function endOf(task: Task | undefined): CommandEnd | undefined {
  if (task?.status === 'running') return undefined;
  if (task?.status === 'timeout' || task?.status === 'stopped') return { kind: task.status };
  return typeof task?.exitCode === 'number'
    ? { kind: 'exited', exitCode: task.exitCode }
    : { kind: 'interrupted' };
}
