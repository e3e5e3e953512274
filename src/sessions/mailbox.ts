import { loadDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { newId } from '../store/ids.js';
import { fromJson, toJson } from '../store/json.js';
import { readNotes, takeNotes, type Note } from '../store/notes.js';
import { post } from '../store/outbox.js';
import type { Session } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { appendMessage, userText } from '../store/transcript.js';
import { isOpen, lastTurn, type Turn } from '../store/turns.js';
import { addTurn } from './submit.js';

/**
 * Leaves a note for a session's model, which reads it at its next step; the caller of an `exec` gets it among the
 * `messages`. Returns the turn that was started for it, if the model was idle.
 */
export async function sendNote(tx: Tx, session: Session, note: Note): Promise<string | undefined> {
  const { sender, text, wakes } = note;
  await tx.db
    .insertInto('notes')
    .values({ sessionId: session.id, sender, wakes: wakes ? 1 : 0, text: toJson(text) })
    .execute();
  await emit(tx, { session }, { type: 'note.sent', sender, excerpt: text.slice(0, 1000).toWellFormed() });
  const last = await lastTurn(tx.db, session.id);
  // After a turn that was cut short, only a person's word sets the model going again.
  return last && (sender === 'person' || endedWell(last)) ? wakeModel(tx, session, last) : undefined;
}

export function endedWell(turn: Pick<Turn, 'status' | 'ending'>): boolean {
  return turn.status === 'completed' && fromJson(turn.ending)?.stopped === undefined;
}

/** Starts a turn like the session's last one, if that was a model's, has ended, and notes are waiting. */
export async function wakeModel(tx: Tx, session: Session, last: Turn): Promise<string | undefined> {
  const earlier = fromJson(last.request);
  if (isOpen(last) || earlier.prompt === undefined) return undefined;
  if (!(await readNotes(tx.db, session.id)).some(({ wakes }) => wakes)) return undefined;
  const id = newId('t');
  const request = { ...earlier, prompt: '', cwd: undefined, flags: { ...earlier.flags, mode: undefined } };
  const env = await loadDocument(tx.db, last.environment);
  if (await addTurn(tx, { id, sessionId: session.id, env, request, calls: [] })) {
    await post(tx, session.host, { action: 'start', workflow: 'turn', id });
  }
  return id;
}

export async function appendNotes(tx: Tx, turn: Turn): Promise<void> {
  for (const { sender, text } of await takeNotes(tx, turn.sessionId)) {
    await appendMessage(tx, turn, userText([text]), { byPerson: sender === 'person' });
  }
}
