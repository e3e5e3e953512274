// A session's transcript only grows. A call's result is stored once, with the call, and joined in on reading.
import type { Attachment } from '../models/attachments.js';
import type { Message, ToolResultBlock } from '../models/messages.js';
import { callsOfStep } from './calls.js';
import { fromJson, toJson } from './json.js';
import { allRows, changeRows, firstRow } from './precompiled.js';
import { indexMessage } from './search/indexing.js';
import type { Db, Tx } from './store.js';
import type { MessagesTable } from './tables/sessions.js';
import type { Turn } from './turns.js';

const lastMessage = firstRow((db, sessionId: string) =>
  db
    .selectFrom('messages')
    .select('position')
    .where('sessionId', '=', sessionId)
    .orderBy('position', 'desc')
    .limit(1),
);

export async function transcriptLength(db: Db, sessionId: string): Promise<number> {
  return ((await lastMessage(db, sessionId))?.position ?? -1) + 1;
}

const insertRow = changeRows((db, row: MessagesTable) => db.insertInto('messages').values(row));

export async function insertMessage(tx: Tx, row: MessagesTable): Promise<void> {
  await insertRow(tx, row);
  await indexMessage(tx, row);
}

export async function appendMessage(
  tx: Tx,
  turn: Turn,
  message: Message,
  { resultsOf, byPerson }: { resultsOf?: number; byPerson?: boolean } = {},
): Promise<void> {
  await insertMessage(tx, {
    sessionId: turn.sessionId,
    position: await transcriptLength(tx.db, turn.sessionId),
    turnId: turn.id,
    byPerson: byPerson ? 1 : 0,
    resultsOf: resultsOf ?? null,
    message: toJson(message),
  });
}

export function userText(texts: readonly string[]): Message {
  return userMessage(texts);
}

/** The files come first, as the providers advise. */
export function userMessage(texts: readonly string[], attachments: readonly Attachment[] = []): Message {
  const files = attachments.map((head) => ({ type: 'attachment' as const, ...head }));
  return { role: 'user', content: [...files, ...texts.map((text) => ({ type: 'text' as const, text }))] };
}

export interface Entry {
  position: number;
  turnId: string;
  message: Message;
}

/** The messages from position `from` on. */
export async function readTranscript(db: Db, sessionId: string, from: number = 0): Promise<Message[]> {
  return (await readEntries(db, sessionId, from, Number.MAX_SAFE_INTEGER)).map(({ message }) => message);
}

export const messagesFrom = allRows((db, sessionId: string, from: number, most: number) =>
  db
    .selectFrom('messages')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .where('position', '>=', from)
    .orderBy('position')
    .limit(most),
);

export async function readEntries(db: Db, sessionId: string, from: number, most: number): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const row of await messagesFrom(db, sessionId, from, most))
    entries.push({ position: row.position, turnId: row.turnId, message: await withResults(db, row) });
  return entries;
}

export async function resultBlocks(db: Db, turnId: string, step: number): Promise<ToolResultBlock[]> {
  return (await callsOfStep(db, turnId, step)).map((call) => {
    const result = fromJson(call.result);
    if (!result) throw new Error(`The transcript answers call ${call.key}, which has no result`);
    return {
      type: 'tool_result',
      tool_use_id: fromJson(call.id),
      content: result.content,
      ...(result.errorKind && { is_error: true }),
    };
  });
}

/** What people have said in a session's tree, and its own latest responses: nothing that a tool or a hook wrote. */
export async function readIntentions(db: Db, session: { id: string; rootId: string }): Promise<Message[]> {
  const latest = (
    sessionId: string,
    byPerson: number,
  ): Promise<Pick<MessagesTable, 'position' | 'message'>[]> =>
    db
      .selectFrom('messages')
      .select(['position', 'message'])
      .where('sessionId', '=', sessionId)
      .where('byPerson', '=', byPerson)
      .where('resultsOf', 'is', null)
      .orderBy('position', 'desc')
      .limit(100)
      .execute();
  const said = (await latest(session.rootId, 1)).reverse();
  const responses = (await latest(session.id, 0))
    .reverse()
    .filter(({ message }) => fromJson(message).role === 'assistant');
  const rows = [...said, ...responses];
  if (session.id === session.rootId) rows.sort((a, b) => a.position - b.position);
  return rows.map(({ message }) => fromJson(message));
}

/** The first thing that a person said in a turn. */
export function firstSaidIn(
  db: Db,
  { id, sessionId }: Turn,
): Promise<Pick<MessagesTable, 'message'> | undefined> {
  return db
    .selectFrom('messages')
    .select('message')
    .where('sessionId', '=', sessionId)
    .where('turnId', '=', id)
    .where('byPerson', '=', 1)
    .where('resultsOf', 'is', null)
    .orderBy('position')
    .limit(1)
    .executeTakeFirst();
}

/** Small, since one message may hold megabytes. */
const PAGE = 20;

/** The stored messages of a session, in order, with only a few in memory at a time. */
export async function* messageRows(db: Db, sessionId: string): AsyncGenerator<MessagesTable> {
  for (let from = 0; ; from += PAGE) {
    const page = await messagesFrom(db, sessionId, from, PAGE);
    yield* page;
    if (page.length < PAGE) return;
  }
}

export async function withResults(db: Db, row: MessagesTable): Promise<Message> {
  const message = fromJson(row.message);
  if (message.role !== 'user' || row.resultsOf === null) return message;
  return {
    ...message,
    content: [...(await resultBlocks(db, row.turnId, row.resultsOf)), ...message.content],
  };
}
