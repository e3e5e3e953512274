// A session's mailbox: text for its model that arrives between steps. A note is removed as it enters the transcript.
import { nameAll } from '../models/attachments.js';
import { fromJson, toJson } from './json.js';
import { allRows } from './precompiled.js';
import { change, insertInto, selectOne } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Note } from './tables/sessions.js';

const notesOf = allRows((db, sessionId: string) =>
  db.selectFrom('notes').selectAll().where('sessionId', '=', sessionId).orderBy('id'),
);

export async function readNotes(db: Db, sessionId: string): Promise<Note[]> {
  const rows = await notesOf(db, sessionId);
  return rows.map(({ sender, text, attachments, wakes }) => ({
    sender,
    text: fromJson(text),
    attachments: fromJson(attachments),
    wakes: wakes === 1,
  }));
}

/** For a reader that takes only text. */
export function noteAsText({ text, attachments }: Note): string {
  return attachments ? `${text}\n\n[Attached, and not shown here: ${nameAll(attachments)}]` : text;
}

/** Takes them all, or all but the `leave` newest. */
export async function takeNotes({ db }: Tx, sessionId: string, leave: number = 0): Promise<Note[]> {
  const waiting = await readNotes(db, sessionId);
  const count = waiting.length - leave;
  if (count <= 0) return [];
  const oldest = db
    .selectFrom('notes')
    .select('id')
    .where('sessionId', '=', sessionId)
    .orderBy('id')
    .limit(count);
  await db.deleteFrom('notes').where('id', 'in', oldest).execute();
  return waiting.slice(0, count);
}

export const measureAgentNotes = selectOne((db, sessionId: string) =>
  db
    .selectFrom('notes')
    .select(({ fn }) => [
      fn.countAll<number>().as('count'),
      fn.sum<number | null>(fn('length', ['text'])).as('chars'),
    ])
    .where('sessionId', '=', sessionId)
    .where('sender', '=', 'agent'),
);

export const insertNote = insertInto('notes');

export const deleteTaskNote = change((db, sessionId: string, text: string) =>
  db
    .deleteFrom('notes')
    .where('sessionId', '=', sessionId)
    .where('sender', '=', 'task')
    .where('text', '=', toJson(text)),
);
