// Keeps what sessions are found by: their titles, their times, and the terms of their messages.
import { textOf } from '../../models/messages.js';
import { indexedForm } from '../../text/search-terms.js';
import { titleFrom } from '../../text/title.js';
import type { CallResult } from '../../tools/call.js';
import { fromJson, toJson } from '../json.js';
import { changeRows, firstRow, sendChange } from '../precompiled.js';
import { updateSession, type Session } from '../sessions.js';
import type { Tx } from '../store.js';
import type { MessagesTable, SearchTextsTable } from '../tables/sessions.js';
import { searchedText } from './searched-text.js';

/** In place of a message's position, for the row that has a session's name and title. */
export const HEADING = -1;

/** A message that follows another this closely leaves the session's time as it is. */
const SAME_MOMENT_MS = 1000;

type SearchText = Omit<SearchTextsTable, 'id'>;

const insertTexts = changeRows((db, rows: SearchText[]) => db.insertInto('searchTexts').values(rows));

const deleteHeading = sendChange((db, id: string) =>
  db.deleteFrom('searchTexts').where('sessionId', '=', id).where('position', '=', HEADING),
);

const touchRoot = firstRow((db, id: string, lastActiveAt: number) =>
  db
    .updateTable('sessions')
    .set({ lastActiveAt })
    .where('id', '=', id)
    .whereRef('id', '=', 'rootId')
    .returning(['title', 'label']),
);

export function headingOf(sessionId: string, title: string = ''): SearchText {
  return { sessionId, position: HEADING, terms: indexedForm(`${sessionId}\n${title}`) };
}

export async function setTitle(tx: Tx, id: string, title: string | undefined): Promise<void> {
  await insertTexts(tx, [await replaceTitle(tx, id, title)]);
}

/** Gives the heading that is then to be inserted. */
async function replaceTitle(tx: Tx, id: string, title: string | undefined): Promise<SearchText> {
  await updateSession(tx, id, { title: title === undefined ? null : toJson(title) });
  await deleteHeading(tx, id);
  return headingOf(id, title);
}

/** A prompt that a hook rejects never becomes a message, and so never a title. */
export function titleIn({ byPerson, message }: MessagesTable): string | undefined {
  return byPerson ? titleFrom(textOf(fromJson(message).content)) : undefined;
}

/** Sub-agents and jobs' items are left out: there can be thousands, and what they report reaches their root. */
export async function indexMessage(
  tx: Tx,
  row: MessagesTable,
  { session, results }: { session?: Session; results?: readonly CallResult[] } = {},
): Promise<void> {
  const { sessionId, position } = row;
  if (session && session.id !== session.rootId) return;
  const texts: SearchText[] = [];
  if (!session || changesSession(row, session)) {
    const root = await touchRoot(tx.db, sessionId, Date.now());
    if (!root) return;
    if (root.title === null) {
      const title = fromJson(root.label) ?? titleIn(row);
      if (title !== undefined || position === 0) texts.push(await replaceTitle(tx, sessionId, title));
    }
  }
  const terms = indexedForm(await searchedText(tx.db, row, results));
  if (terms.trim() !== '') texts.push({ sessionId, position, terms });
  if (texts.length > 0) await insertTexts(tx, texts);
}

/** Whether the message may give its session a title, or a later time. */
function changesSession({ byPerson, position }: MessagesTable, session: Session): boolean {
  if (byPerson || position === 0 || (session.title === null && session.label !== null)) return true;
  return Math.abs(Date.now() - session.lastActiveAt) >= SAME_MOMENT_MS;
}
