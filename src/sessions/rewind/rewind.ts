// A rewind and its undoing run on the session's host. Each is planned, stored and only then written to the files.
import { utimes } from 'node:fs/promises';
import { keepContents } from '../../checkpoints/contents.js';
import { Cache, keptFolder } from '../../checkpoints/folders.js';
import { catchUpCheckpoints } from '../../checkpoints/record.js';
import type { RestorationView, RewindView, UndoView } from '../../contract/rewinds.js';
import { InputError } from '../../errors/input-error.js';
import { defineHostRequest, postHostRequest } from '../../hosts/requests.js';
import type { Service } from '../../runtime/service.js';
import { audit } from '../../store/audit.js';
import {
  checkpointsFrom,
  findRewind,
  insertRewind,
  openCheckpoints,
  updateRewind,
} from '../../store/checkpoints.js';
import { ConflictError, found } from '../../store/errors.js';
import { emit } from '../../store/events.js';
import { fromJson, toJson } from '../../store/json.js';
import { openWork } from '../../store/session-trees.js';
import { findSession, updateSession } from '../../store/sessions.js';
import type { Db, Tx } from '../../store/store.js';
import type { RecordedChange } from '../../store/tables/checkpoints.js';
import { taskOfCall } from '../../store/tasks.js';
import { turnsOf } from '../../store/turn-lookups.js';
import type { Turn } from '../../store/turns.js';
import { plural } from '../../text/clip.js';
import { forkBefore } from './fork-before.js';
import { describeOmissions, historyOf } from './history.js';
import { NO_PLAN, planRestore, type Choices, type Plan } from './plan.js';
import { findRootSession, promptOf } from './points.js';
import { finishRewind, writeFiles } from './restore.js';
import { describeUncovered } from './uncovered.js';

interface Rewinding extends Choices {
  /** The same for a repeated request, which then gets the first one's answer. */
  id: string;
  from: string;
  turn: string;
  name: string;
  by: string;
}

interface Undoing extends Choices {
  id: string;
  /** The same for a repeated request. */
  key: string;
  by: string;
}

export const rewindHere = defineHostRequest('rewind', rewind);
export const undoHere = defineHostRequest('undoRewind', undo);

async function rewind(service: Service, asked: Rewinding): Promise<RewindView> {
  const { store, host } = service;
  const { id, from, name, by, dryRun } = asked;
  const session = await findRootSession(store.db, from);
  const turns = await turnsOf(store.db, from);
  const turn = findTurn(from, turns, asked.turn);
  const about = { from, turn: turn.id, prompt: await promptOf(store.db, turn) };
  if (!(await findRewind(store.db, id))) await requireQuiet(service, from);
  const checkpoints = await checkpointsFrom(store.db, from, turn.position);
  const { root, files } = historyOf(checkpoints);

  return inFolder(service, root, async () => {
    if (!(await findRewind(store.db, id))) {
      if (checkpoints.some(({ changes }) => changes === null))
        throw new ConflictError(
          `The clean-up has removed checkpoints that this needs. To go back in the conversation alone, use holdfast sessions fork.`,
        );
      await requireFree(store.db, name);
      const { changes, report } = await prepare(service, from, root, files, asked);
      const notUndone = [
        ...report.notUndone,
        ...describeOmissions(checkpoints, root),
        ...(await describeUncovered(service, session, turns.slice(turns.indexOf(turn)), checkpoints)),
      ];
      if (dryRun) return { ...about, dryRun, root, ...report, notUndone };
      await store.write(async (tx) => {
        if (await findRewind(tx.db, id)) return;
        await requireFree(tx.db, name);
        if ((await turnsOf(tx.db, from)).length > turns.length)
          throw new ConflictError(`Session ${from} has just been given another turn. Try again.`);
        await forkBefore(service, tx, { session, turns, turn, name });
        await insertRewind(tx, {
          id,
          sessionId: from,
          forkId: name,
          root,
          state: root ? 'rewinding' : 'rewound',
          changes: toJson(changes),
          report: toJson({ ...report, notUndone }),
          createdAt: Date.now(),
        });
        await postHostRequest(tx, host, finishRewind, { id });
        const summary = `Rewound ${plural(changes.length, 'file')} of session ${from} to before turn ${turn.position}. The conversation goes on in ${name}.`;
        await announce(tx, [from, name], summary);
        await audit(tx, { action: 'session.rewound', by, subject: from, summary }, session);
      });
    }
    const { forkId, ...done } = await finish(service, id);
    return { ...about, ...done, id, session: forkId };
  });
}

async function undo(service: Service, asked: Undoing): Promise<UndoView> {
  const { store, host } = service;
  const { id, key, by, dryRun } = asked;
  const { sessionId, forkId, root, undoKey } = found(await findRewind(store.db, id), 'rewind', id);
  if (undoKey === null) for (const one of [sessionId, forkId]) await requireQuiet(service, one);

  return inFolder(service, root ?? undefined, async () => {
    await writeFiles(service, id);
    const stored = found(await findRewind(store.db, id), 'rewind', id);
    if (stored.undoKey !== key) {
      if (stored.undoKey !== null) throw new ConflictError(`Rewind ${id} has been undone already.`);
      if (stored.state === 'expired')
        throw new ConflictError(`The clean-up has removed the files that rewind ${id} replaced.`);
      const files = new Map(fromJson(stored.changes).map((change) => [change.name, [change]]));
      const { changes, report } = await prepare(service, sessionId, root ?? undefined, files, asked);
      if (dryRun) return { id, session: sessionId, dryRun, root: root ?? undefined, ...report };
      await store.write(async (tx) => {
        const state = root ? 'undoing' : 'undone';
        await updateRewind(tx, id, { state, undoKey: key, changes: toJson(changes), report: toJson(report) });
        await postHostRequest(tx, host, finishRewind, { id });
        const summary = `Undid the rewind of session ${sessionId}: ${plural(changes.length, 'file')} changed back.`;
        await announce(tx, [sessionId, forkId], summary);
        // The files are the original's again, so that is the one for `--continue`.
        await updateSession(tx, sessionId, { lastActiveAt: Date.now() });
        const session = { id: sessionId, rootId: sessionId };
        await audit(tx, { action: 'session.rewind_undone', by, subject: sessionId, summary }, session);
      });
    }
    const { forkId: _fork, ...done } = await finish(service, id);
    return { ...done, id, session: sessionId };
  });
}

/** Calls that would write there wait meanwhile, for their checkpoint. */
function inFolder<Result>(
  { home }: Service,
  root: string | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  return root === undefined ? work() : Cache.of(home, root).locked(work);
}

/** Unless it is a dry run, a copy of each file that will be replaced is safe on the disk when this returns. */
async function prepare(
  { home }: Service,
  sessionId: string,
  root: string | undefined,
  files: Map<string, RecordedChange[]>,
  choices: Choices,
): Promise<Plan> {
  if (root === undefined) return NO_PLAN;
  const [cache, kept] = [Cache.of(home, root), keptFolder(home, sessionId)];
  const plan = await planRestore({ root, cache, kept }, files, choices);
  if (!choices.dryRun) {
    await keepContents(cache.contents, kept, plan.changes);
    // The clean-up goes by this time, and the session's turns may be old.
    await utimes(kept, new Date(), new Date());
  }
  return plan;
}

async function finish(service: Service, id: string): Promise<RestorationView & { forkId: string }> {
  await writeFiles(service, id);
  const { forkId, root, report } = found(await findRewind(service.store.db, id), 'rewind', id);
  return { forkId, dryRun: false, root: root ?? undefined, ...fromJson(report) };
}

function findTurn(session: string, turns: Turn[], asked: string): Turn {
  const turn = turns.find(({ id, position }) => id === asked || String(position) === asked);
  if (!turn)
    throw new InputError(`Session ${session} has no turn ${asked}. It has ${plural(turns.length, 'turn')}.`);
  if (fromJson(turn.request).prompt === undefined)
    throw new InputError(
      `Turn ${asked} ran calls that were given to it. Only a model's turn can be rewound.`,
    );
  return turn;
}

async function requireFree(db: Db, name: string): Promise<void> {
  if (await findSession(db, name))
    throw new ConflictError(`There is a session ${name} already. Choose another name.`);
}

/** A task that only reads may go on. */
async function requireQuiet(service: Service, sessionId: string): Promise<void> {
  const { db } = service.store;
  const [turn] = (await openWork(db, sessionId)).turns;
  if (turn)
    throw new ConflictError(`Session ${sessionId} is at work on turn ${turn}. Wait for it, or interrupt it.`);
  await catchUpCheckpoints(service, sessionId);
  const [writer] = (await openCheckpoints(db, sessionId)).flatMap(({ writers }) => fromJson(writers));
  if (!writer) return;
  const task = (await taskOfCall(db, writer.key))?.id;
  throw new ConflictError(
    task
      ? `Task ${task} is running, and may still change files. Stop it first: holdfast tasks stop ${task}`
      : `Session ${sessionId} is at work. Wait for it, or interrupt it.`,
  );
}

async function announce(tx: Tx, sessions: string[], text: string): Promise<void> {
  for (const id of sessions)
    if (await findSession(tx.db, id))
      await emit(tx, { session: { id, rootId: id } }, { type: 'notice', text });
}
