// Whenever a writer starts or stops, the session's open checkpoint is closed, and another is opened for those that
// go on. So what changes while none is at work is known to be someone else's.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../errors/message-of.js';
import { ownerOf } from '../runtime/paths.js';
import type { Service } from '../runtime/service.js';
import { findCall } from '../store/calls.js';
import {
  closeCheckpoint,
  insertCheckpoint,
  openCheckpoints,
  overlappingCheckpoints,
  problemsOfTurn,
  type Checkpoint,
} from '../store/checkpoints.js';
import { emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { paced } from '../store/paced.js';
import type { Db } from '../store/store.js';
import type { Omission, RecordedChange, Writer } from '../store/tables/checkpoints.js';
import { taskOfCall } from '../store/tasks.js';
import { findTurn, firstOpenTurn, lastTurn, type Turn } from '../store/turns.js';
import { clip, oneLine } from '../text/clip.js';
import { newId } from '../text/ids.js';
import { compareSnapshots, doubtAbout, namesOf } from './compare.js';
import { keepContents } from './contents.js';
import { keptFolder } from './folders.js';
import { movedInSince } from './moves.js';
import { inNextRound, type Round } from './rounds.js';
import { loadSnapshot, saveSnapshot, type Snapshot } from './snapshot-files.js';

export interface Site {
  /** A root session. */
  sessionId: string;
  root: string;
}

interface Shift {
  starts?: Writer;
  /** A writer's key. */
  stops?: string;
  /** What is known beforehand of the writer that starts. */
  omissions?: Omission[];
  signal?: AbortSignal;
}

interface Outcome {
  changes: RecordedChange[];
  omissions: Omission[];
  problem?: string;
}

/** It may be repeated after a crash, and never throws: no turn fails for want of a checkpoint. */
export async function recordCheckpoint(service: Service, site: Site, shift: Shift = {}): Promise<void> {
  const { home, log } = service;
  try {
    await inNextRound(home, site, (round) => advance(service, site, shift, round));
  } catch (error) {
    log.warn({ err: error, session: site.sessionId }, 'a checkpoint was not taken');
    await write(service, site, undefined, { changes: [], omissions: [], problem: causeOf(error) }).catch(
      (err: unknown) => log.warn({ err }, 'nor was its failure stored'),
    );
  }
}

/** Records what the session's open checkpoints have seen so far, and ends those whose writers have gone. */
export async function catchUpCheckpoints(service: Service, sessionId: string): Promise<void> {
  for (const open of await openCheckpoints(service.store.db, sessionId))
    await recordCheckpoint(service, open);
}

async function advance(service: Service, site: Site, shift: Shift, round: Round): Promise<void> {
  const { db } = service.store;
  const { starts, stops, omissions = [], signal } = shift;
  const { cache, startedAt } = round;
  const open = (await openCheckpoints(db, site.sessionId)).find(({ root }) => root === site.root);
  const earlier = open ? fromJson(open.writers) : [];
  if (starts && earlier.some(({ key }) => key === starts.key)) return;
  if (!open && !starts) return;
  const writers = [...(await stillAtWork(db, earlier, stops)), ...(starts ? [starts] : [])];
  const only = namesOf([...earlier, ...writers]);
  // A directory that is too large or too slow would hold up every call of the turn in the same way.
  if (!open && !only && (await problemsIn(db, await currentTurn(db, site))).length > 0) return;

  const path = open && join(cache.snapshots, open.snapshot ?? '');
  let outcome: Outcome = { changes: [], omissions: [] };
  let next: Next | undefined;
  try {
    const before = path === undefined ? undefined : await loadSnapshot(path);
    const cancel = open ? undefined : signal;
    const { now, isUnlisted } = only
      ? { now: await round.lookAtNames(only, before, cancel) }
      : await round.lookAtAll(before, cancel);
    if (open) outcome = await compare(service, open, before, now);
    if (isUnlisted) outcome.omissions.push({ kind: 'unlisted', name: site.root });
    await keepContents(cache.contents, keptFolder(service.home, site.sessionId), outcome.changes);
    if (writers.length > 0) {
      const snapshot = newId('snapshot');
      await saveSnapshot(join(cache.snapshots, snapshot), now);
      next = { snapshot, writers, omissions, startedAt };
    }
  } catch (error) {
    if (signal?.aborted && !open) return;
    outcome = { changes: [], omissions: [], problem: causeOf(error) };
  }
  await write(service, site, open, outcome, next);
  if (path) await rm(path, { force: true });
}

async function compare(
  { store: { db }, host }: Service,
  open: Checkpoint,
  before: Snapshot | undefined,
  after: Snapshot,
): Promise<Outcome> {
  if (!before) return { changes: [], omissions: [], problem: 'its copy of the files was lost' };
  const own = fromJson(open.writers);
  const { changes, omissions } = compareSnapshots(before, after, namesOf(own));
  const others: Writer[] = [];
  for (const { writers, endedAt } of changes.length > 0 ? await overlappingCheckpoints(db, host, open) : [])
    others.push(...(endedAt === null ? await stillAtWork(db, fromJson(writers)) : fromJson(writers)));
  const tookMs = Date.now() - open.startedAt;
  const wasMovedIn = movedInSince(open.root, before, open.startedAt);
  const recorded: RecordedChange[] = [];
  for await (const change of paced(changes)) {
    const isMoved = change.after !== undefined && wasMovedIn(change.name);
    recorded.push({ ...change, doubt: isMoved ? 'moved' : doubtAbout(change.name, own, others, tookMs) });
  }
  return { changes: recorded, omissions };
}

/** A crash may keep a writer from saying that it has stopped, so the store is asked about each. */
async function stillAtWork(db: Db, writers: Writer[], stopped?: string): Promise<Writer[]> {
  const left: Writer[] = [];
  for (const writer of writers) {
    const { kind, key } = writer;
    if (kind === 'hooks') {
      if (key !== stopped && (await findTurn(db, ownerOf(key)))?.status === 'running') left.push(writer);
    } else if (key !== stopped && (await findCall(db, key))?.result === null) left.push(writer);
    else if ((await taskOfCall(db, key))?.status === 'running') left.push({ ...writer, kind: 'task' });
  }
  return left;
}

interface Next {
  snapshot: string;
  writers: Writer[];
  omissions: Omission[];
  startedAt: number;
}

function write(
  { store }: Service,
  { sessionId, root }: Site,
  open: Checkpoint | undefined,
  { changes, omissions, problem }: Outcome,
  next?: Next,
): Promise<void> {
  return store.write(
    async (tx) => {
      const turn = await currentTurn(tx.db, { sessionId, root });
      const now = Date.now();
      const fresh = {
        sessionId,
        root,
        position: turn.position,
        changes: toJson<RecordedChange[]>([]),
        writers: toJson(next?.writers ?? []),
        omissions: toJson(next?.omissions ?? []),
        startedAt: next?.startedAt ?? now,
      };
      if (problem !== undefined && (await problemsIn(tx.db, turn)).length === 0) {
        const text = `No checkpoint was taken, so a rewind cannot undo all of this turn: ${problem}.`;
        await emit(tx, { session: { id: sessionId, rootId: sessionId }, turn }, { type: 'notice', text });
      }
      const end = { problem: problem === undefined ? null : toJson(problem), endedAt: now };
      if (open) {
        const all = toJson([...fromJson(open.omissions), ...omissions]);
        await closeCheckpoint(tx, open.id, { ...end, changes: toJson(changes), omissions: all });
      } else if (problem !== undefined) await insertCheckpoint(tx, { ...fresh, ...end });
      if (next) await insertCheckpoint(tx, { ...fresh, snapshot: next.snapshot });
    },
    { session: sessionId },
  );
}

/** What a background agent or task writes belongs to the turn that its session has reached. */
export async function currentTurn(db: Db, { sessionId }: Site): Promise<Turn> {
  const turn = (await firstOpenTurn(db, sessionId)) ?? (await lastTurn(db, sessionId));
  if (!turn) throw new Error(`Session ${sessionId} has no turns`);
  return turn;
}

async function problemsIn(db: Db, { sessionId, position }: Turn): Promise<unknown[]> {
  return (await problemsOfTurn(db, sessionId, position)).filter(({ problem }) => problem !== null);
}

function causeOf(error: unknown): string {
  if (error instanceof Error && error.name === 'TimeoutError') return 'copying the files took over a minute';
  return clip(oneLine(messageOf(error)), 300).replace(/\.$/, '');
}
