// Keeps what sessions are found by: their titles, their times, and the terms of their messages.
import { textOf } from '../../models/messages.js';
import { indexedForm } from '../../text/search-terms.js';
import { titleFrom } from '../../text/title.js';
import { fromJson, toJson } from '../json.js';
import { changeRows, firstRow } from '../precompiled.js';
import { updateSession } from '../sessions.js';
import type { Tx } from '../store.js';
import type { MessagesTable, SearchTextsTable } from '../tables/sessions.js';
import { searchedText } from './searched-text.js';

/** In place of a message's position, for the row that has a session's name and title. */
export const HEADING = -1;

type SearchText = Omit<SearchTextsTable, 'id'>;

const insertText = changeRows((db, row: SearchText) => db.insertInto('searchTexts').values(row));

const deleteHeading = changeRows((db, id: string) =>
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
  await updateSession(tx, id, { title: title === undefined ? null : toJson(title) });
  await deleteHeading(tx, id);
  await insertText(tx, headingOf(id, title));
}

/** A prompt that a hook rejects never becomes a message, and so never a title. */
export function titleIn({ byPerson, message }: MessagesTable): string | undefined {
  return byPerson ? titleFrom(textOf(fromJson(message).content)) : undefined;
}

/** Sub-agents and jobs' items are left out: there can be thousands, and what they report reaches their root. */
export async function indexMessage(tx: Tx, row: MessagesTable): Promise<void> {
  const { sessionId, position } = row;
  const root = await touchRoot(tx.db, sessionId, Date.now());
  if (!root) return;
  if (root.title === null) {
    const title = fromJson(root.label) ?? titleIn(row);
    if (title !== undefined || position === 0) await setTitle(tx, sessionId, title);
  }
  const terms = indexedForm(await searchedText(tx.db, row));
  if (terms.trim() !== '') await insertText(tx, { sessionId, position, terms });
}
