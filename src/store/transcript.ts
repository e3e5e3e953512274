// A session's transcript only grows. A call's result is stored once, with the call, and joined in on reading.
import { sql, type Expression, type RawBuilder } from 'kysely';
import type { Attachment } from '../models/attachments.js';
import type { Message, ToolResultBlock } from '../models/messages.js';
import type { CallResult } from '../tools/call.js';
import { callsOfStep, type Call } from './calls.js';
import { part } from './joined.js';
import { fromJson, toJson } from './json.js';
import { allRows, changeRows, firstRow } from './precompiled.js';
import { indexMessage } from './search/indexing.js';
import type { Session } from './sessions.js';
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

/** The length of a session's transcript, within a query. */
export function nextPosition(sessionId: string | Expression<string>): RawBuilder<number> {
  return sql<number>`(select coalesce(max(position), -1) + 1 from messages where session_id = ${sessionId})`;
}

const appendRow = firstRow((db, row: Omit<MessagesTable, 'position'>) =>
  db
    .insertInto('messages')
    .values({ ...row, position: nextPosition(row.sessionId) })
    .returning('position'),
);

export interface Appended {
  resultsOf?: number;
  byPerson?: boolean;
  /** What the caller has read already, and so need not be read again: the session, and the results of `resultsOf`. */
  known?: { session: Session; results?: readonly CallResult[] };
}

export async function appendMessage(
  tx: Tx,
  turn: Turn,
  message: Message,
  { resultsOf, byPerson, known }: Appended = {},
): Promise<void> {
  const row = {
    sessionId: turn.sessionId,
    turnId: turn.id,
    byPerson: byPerson ? 1 : 0,
    resultsOf: resultsOf ?? null,
    message: toJson(message),
  };
  const { position } = (await appendRow(tx.db, row)) as { position: number };
  await indexMessage(tx, { ...row, position }, known);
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

type Answer = Pick<Call, 'key' | 'id' | 'result'>;

/** A message has a row for each result that opens it. */
const messagesWithResults = allRows((db, sessionId: string, from: number, before: number) =>
  db
    .selectFrom('messages')
    .leftJoin('calls', (join) =>
      join.onRef('calls.turnId', '=', 'messages.turnId').onRef('calls.step', '=', 'messages.resultsOf'),
    )
    .select(['messages.position', 'messages.turnId'])
    .select(sql<null>`case when calls.position > 0 then null else messages.message end`.as('message'))
    .select([part('answer', 'calls.key'), 'calls.key', 'calls.id', 'calls.result'])
    .where('messages.sessionId', '=', sessionId)
    .where('messages.position', '>=', from)
    .where('messages.position', '<', before)
    .orderBy('messages.position')
    .orderBy('calls.position')
    .$castTo<Omit<Entry, 'message'> & { message: MessagesTable['message'] | null; answer: Answer | null }>(),
);

export async function readEntries(db: Db, sessionId: string, from: number, most: number): Promise<Entry[]> {
  const before = Math.min(Math.max(from, 0) + most, Number.MAX_SAFE_INTEGER);
  const found: (Entry & { answers: Answer[] })[] = [];
  for (const { position, turnId, message, answer } of await messagesWithResults(
    db,
    sessionId,
    from,
    before,
  )) {
    if (message !== null) found.push({ position, turnId, message: fromJson(message), answers: [] });
    if (answer) found.at(-1)?.answers.push(answer);
  }
  return found.map(({ answers, ...entry }) => ({ ...entry, message: withAnswers(entry.message, answers) }));
}

function withAnswers(message: Message, answers: readonly Answer[]): Message {
  if (message.role !== 'user' || answers.length === 0) return message;
  return { ...message, content: [...asBlocks(answers), ...message.content] };
}

export async function resultBlocks(db: Db, turnId: string, step: number): Promise<ToolResultBlock[]> {
  return asBlocks(await callsOfStep(db, turnId, step));
}

function asBlocks(answers: readonly Answer[]): ToolResultBlock[] {
  return answers.map((call) => {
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
  const answers = row.resultsOf === null ? [] : await callsOfStep(db, row.turnId, row.resultsOf);
  return withAnswers(fromJson(row.message), answers);
}
