import type { HookOutcome } from '../hooks/contract.js';
import { findDocument } from '../store/documents.js';
import { countOwnEvents, emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { insertNote, readNotes, takeNotes } from '../store/notes.js';
import { post } from '../store/outbox.js';
import { lock } from '../store/scopes.js';
import { getSession, type Session } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { Note } from '../store/tables/sessions.js';
import { appendMessage, userMessage, userText } from '../store/transcript.js';
import { turnToFollow } from '../store/turn-lookups.js';
import { beginAfterOwnEvents, isOpen, lastTurn, type Turn } from '../store/turns.js';
import { newId } from '../text/ids.js';
import { addTurn } from './submit.js';

/**
 * Leaves a note for a session's model, which reads it at its next step; the caller of an `exec` gets it among the
 * `messages`. Returns the turn that was started for it, if the model was idle.
 */
export async function sendNote(tx: Tx, session: Session, note: Note): Promise<string | undefined> {
  lock(tx, 'session', session.id);
  const { sender, text, wakes } = note;
  const attachments = note.attachments && toJson(note.attachments);
  await insertNote(tx, {
    sessionId: session.id,
    sender,
    wakes: wakes ? 1 : 0,
    text: toJson(text),
    attachments,
  });
  await emit(tx, { session }, { type: 'note.sent', sender, excerpt: text.slice(0, 1000).toWellFormed() });
  const last = await lastTurn(tx.db, session.id);
  // An item's agent works only while it has its lane, and reads its notes then.
  if (last && last.itemId !== null) return undefined;
  if (sender !== 'person') return last && endedWell(last) ? wakeModel(tx, session, last) : undefined;
  // After a turn that failed or was cancelled, only a message from a person starts the model again.
  if (!wakes || (last && isOpen(last) && last.cancelReason === null)) return undefined;
  const like = await turnToFollow(tx.db, session.id);
  return like && addTurnLike(tx, session, like);
}

export function endedWell(turn: Pick<Turn, 'status' | 'ending'>): boolean {
  return turn.status === 'completed' && fromJson(turn.ending)?.stopped === undefined;
}

/** Starts a turn like the session's last one, if that was a model's, has ended, and notes are waiting. */
export async function wakeModel(tx: Tx, session: Session, last: Turn): Promise<string | undefined> {
  if (isOpen(last) || last.itemId !== null || fromJson(last.request).prompt === undefined) return undefined;
  if (!(await readNotes(tx.db, session.id)).some(({ wakes }) => wakes)) return undefined;
  return addTurnLike(tx, session, last);
}

const ENVIRONMENT_GONE =
  "This session's environment is no longer kept, so this turn has only the worker's basic variables. `holdfast run` brings that of your shell.";

async function addTurnLike(tx: Tx, session: Session, like: Turn): Promise<string> {
  const earlier = fromJson(like.request);
  const id = newId('t');
  const request = {
    ...earlier,
    prompt: '',
    attachments: undefined,
    cwd: undefined,
    flags: { ...earlier.flags, mode: undefined },
  };
  // An output is owed once.
  if (like.status === 'completed') delete request.outputSchema;
  const env = await findDocument(tx.db, like.environment);
  if (await addTurn(tx, { id, sessionId: session.id, env: env ?? {}, request, calls: [] })) {
    await post(tx, session.host, { action: 'start', workflow: 'turn', id });
  }
  if (tx.locks) await beginAfterOwnEvents(tx, id);
  if (!env) await emit(tx, { session, turn: { id } }, { type: 'notice', text: ENVIRONMENT_GONE });
  return id;
}

/** What hooks made of each message that was waiting, by its text. Undefined if there are no hooks to ask. */
export type Screening = ReadonlyMap<string, HookOutcome> | undefined;

/** In the place of a message that a hook has rejected. The hook's reason may quote the message, so it is left out. */
const REJECTED = 'The user sent a message, but a hook rejected it, so it is not shown.';

/** Leaves the `leave` newest, and any message that came after the screening. */
export async function appendNotes(
  tx: Tx,
  turn: Turn,
  screening: Screening,
  leave: number = 0,
): Promise<void> {
  const waiting = screening ? await readNotes(tx.db, turn.sessionId) : [];
  const firstUnseen = waiting.findIndex(({ sender, text }) => sender === 'person' && !screening?.has(text));
  const late = firstUnseen < 0 ? 0 : waiting.length - firstUnseen;
  for (const { sender, text, attachments } of await takeNotes(tx, turn.sessionId, Math.max(leave, late))) {
    const { stop, block, context = [] } = (sender === 'person' && screening?.get(text)) || {};
    const rejection = stop ?? block;
    if (rejection === undefined) {
      await appendMessage(tx, turn, userMessage([text], attachments), { byPerson: sender === 'person' });
      if (context.length > 0) await appendMessage(tx, turn, userText(context));
    } else {
      await appendMessage(tx, turn, userText([REJECTED]));
      const session = await getSession(tx.db, turn.sessionId);
      await emit(tx, { session, turn }, { type: 'notice', text: `A hook rejected a message: ${rejection}` });
    }
  }
}

/** Notes that an earlier turn left unread go ahead of this turn's prompt, so the model hears things in the order said. */
export async function appendEarlierNotes(tx: Tx, turn: Turn, screening: Screening): Promise<void> {
  if ((await readNotes(tx.db, turn.sessionId)).length === 0) return;
  const sentSince = await countOwnEvents(tx.db, turn.sessionId, 'note.sent', turn.eventsAfter);
  await appendNotes(tx, turn, screening, sentSince);
}
