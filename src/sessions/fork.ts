// A fork is a copy that shares nothing with its original, so that either can be deleted.
import { copyArtifacts } from '../artifacts/attach.js';
import { copyCheckpoints } from '../checkpoints/copy.js';
import { InputError } from '../errors/input-error.js';
import { askHost, defineHostRequest } from '../hosts/requests.js';
import { standingAfter, type Standing } from '../lifecycle/standing.js';
import { createSession } from '../lifecycle/submit.js';
import { attachmentsIn, type Message } from '../models/messages.js';
import type { Service } from '../runtime/service.js';
import { findWorktree } from '../store/agents.js';
import { copyAttachments } from '../store/attachments.js';
import { callsOfStep, insertCall } from '../store/calls.js';
import { ConflictError, found } from '../store/errors.js';
import { emit, lastEventId } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { metadataOf, saveMetadata } from '../store/metadata.js';
import { isOwnedBy } from '../store/owners.js';
import { setTitle } from '../store/search/indexing.js';
import { copyKnownFiles, findSession, updateSession, type Session } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import { insertMessage, messageRows } from '../store/transcript.js';
import { turnsOf } from '../store/turn-lookups.js';
import { insertTurn, isOpen, type Turn } from '../store/turns.js';
import { newId } from '../text/ids.js';
import { ForkedOutputs } from './fork-outputs.js';

export interface Fork {
  session: string;
  from: string;
  /** The last turn of the original that the fork has. */
  at: string;
}

/** `at` is a turn's id, or its number in the session. By default it is the last that has ended. */
export async function forkSession(
  service: Service,
  from: string,
  { at, name = newId('s'), owner }: { at?: string; name?: string; owner?: string },
): Promise<Fork> {
  const { host } = found(await findSession(service.store.db, from), 'session', from);
  return askHost(service, host, forkHere, { from, at, name, owner });
}

/** On the session's host, which has its saved outputs. */
export const forkHere = defineHostRequest('fork', copySession);

function copySession(
  { store, home }: Service,
  { from, at, name, owner }: { from: string; at?: string; name: string; owner?: string },
): Promise<Fork> {
  return store.write(async (tx) => {
    const { db } = tx;
    const isHidden = owner !== undefined && !(await isOwnedBy(db, owner, 'session', from));
    const original = found(isHidden ? undefined : await findSession(db, from), 'session', from);
    if (original.parentId !== null)
      throw new InputError(`${from} is a sub-agent. Fork ${original.rootId} instead.`);
    if (await findSession(db, name))
      throw new ConflictError(`There is a session ${name} already. Choose another name.`);
    const turns = await turnsOf(db, from);
    const last = forkPoint(from, turns, at);
    const kept = turns.filter(({ position }) => position <= last.position);
    const isCurrent = turns.slice(kept.length).every(({ settings }) => settings === null);
    const { workspace, worktreeId, cwd, mode, model } = isCurrent ? original : await standingAt(db, kept);

    await createSession(tx, { id: name, host: original.host, owner, workspace });
    // A worktree's record goes with the last session that stood in it, if nothing is left on the disk.
    const worktree = await findWorktree(db, worktreeId ?? '');
    // The frozen prompt names a directory and quotes its instructions, and may have been made after the fork point.
    await updateSession(tx, name, {
      cwd,
      mode,
      model,
      worktreeId: worktree?.id,
      submitters: original.submitters,
      profile: isCurrent ? original.profile : null,
    });
    const ids = await copyTurns(tx, kept, name);
    const outputs = new ForkedOutputs(home, from, name, ids);
    for (const turn of kept) await copyCalls(tx, turn, ids.get(turn.id) as string, outputs);
    await copyMessages(tx, original, name, ids, outputs);
    await setTitle(tx, name, fromJson(original.title));
    await copyArtifacts(tx, from, name, ids);
    await copyCheckpoints(tx, home, { from, to: name, lastPosition: last.position });
    // Only the present state of these is kept. Without them, the model has to read a file before it edits it.
    if (isCurrent) await copyKnownFiles(tx, from, name);
    await outputs.carryOver({ withShellSetup: isCurrent });
    const text = `Forked from session ${from} after turn ${last.id}.`;
    await emit(tx, { session: { id: name, rootId: name } }, { type: 'notice', text });
    return { session: name, from, at: last.id };
  });
}

function forkPoint(session: string, turns: Turn[], at: string | undefined): Turn {
  if (turns.length === 0)
    throw new InputError(`Session ${session} has no turns, so there is nothing to fork.`);
  const open = turns.find(isOpen);
  const ended = turns.filter(({ position }) => position < (open?.position ?? Infinity));
  const asked = turns.find(({ id, position }) => id === at || String(position) === at);
  if (at !== undefined && !asked)
    throw new InputError(
      `Session ${session} has no turn ${at}. Give a turn's id, or a number from 1 to ${turns.length}.`,
    );
  const point = asked ?? ended.at(-1);
  if (point && ended.includes(point)) return point;
  throw new ConflictError(
    `Turn ${open?.id} has not ended. Wait for it, interrupt it, or fork at an earlier turn.`,
  );
}

async function standingAt(db: Db, turns: Turn[]): Promise<Standing> {
  for (const turn of turns.toReversed()) {
    const standing = await standingAfter(db, turn);
    if (standing) return standing;
  }
  throw new ConflictError('Nothing had happened in the session by that turn. Fork at a later one.');
}

/** Returns the new id of each. */
async function copyTurns(tx: Tx, turns: Turn[], sessionId: string): Promise<Map<string, string>> {
  const eventsAfter = await lastEventId(tx.db);
  const ids = new Map<string, string>();
  let metadataId: string | null = null;
  for (const turn of turns) {
    const id = newId('t');
    ids.set(turn.id, id);
    metadataId = await saveMetadata(tx, sessionId, (await metadataOf(tx.db, turn)) ?? {});
    await insertTurn(tx, {
      ...turn,
      id,
      sessionId,
      eventsAfter,
      metadataId,
      idempotencyKey: null,
      parentCall: null,
    });
  }
  await updateSession(tx, sessionId, { metadataId });
  return ids;
}

async function copyCalls(tx: Tx, turn: Turn, turnId: string, outputs: ForkedOutputs): Promise<void> {
  for (let step = 0; step <= turn.step; step += 1) {
    for (const call of await callsOfStep(tx.db, turn.id, step)) {
      const key = `${turnId}.${step}.${call.position}`;
      const result = call.result && outputs.repoint(call.result);
      await insertCall(tx, {
        ...call,
        key,
        turnId,
        result,
        input: outputs.repoint(call.input),
        permit: null,
      });
    }
  }
}

async function copyMessages(
  tx: Tx,
  original: Session,
  sessionId: string,
  ids: Map<string, string>,
  outputs: ForkedOutputs,
): Promise<void> {
  for await (const row of messageRows(tx.db, original.id)) {
    const turnId = ids.get(row.turnId);
    if (turnId === undefined) return;
    const said = withoutThinking(fromJson(row.message));
    const message = outputs.repoint(toJson(said));
    await insertMessage(tx, { ...row, sessionId, turnId, message });
    await copyAttachments(tx, original.id, sessionId, attachmentsIn(said));
  }
}

/** A provider signs thinking together with all that came before it, which is not the same in a fork. */
function withoutThinking(message: Message): Message {
  if (message.role === 'user') return message;
  return {
    ...message,
    content: message.content.filter(({ type }) => type === 'text' || type === 'tool_use'),
  };
}
