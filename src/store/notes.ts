// A session's mailbox: text for its model that arrives between steps. A note is removed as it enters the transcript.
import type { Generated } from 'kysely';
import { fromJson, type Json } from './json.js';
import type { Db, Tx } from './store.js';

export interface Note {
  sender: 'person' | 'task' | 'agent';
  text: string;
  /** Start a turn for it if the model is idle. */
  wakes: boolean;
}

export interface NotesTable {
  id: Generated<number>;
  sessionId: string;
  sender: Note['sender'];
  wakes: number;
  text: Json<string>;
}

export async function readNotes(db: Db, sessionId: string): Promise<Note[]> {
  const rows = await db
    .selectFrom('notes')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .orderBy('id')
    .execute();
  return rows.map(({ sender, text, wakes }) => ({ sender, text: fromJson(text), wakes: wakes === 1 }));
}

export async function takeNotes({ db }: Tx, sessionId: string): Promise<Note[]> {
  const notes = await readNotes(db, sessionId);
  if (notes.length > 0) await db.deleteFrom('notes').where('sessionId', '=', sessionId).execute();
  return notes;
}
