// A page of a transcript as a person reads it: each call beside its result, and long values cut short.
import type { AttachmentSummary } from '../../contract/attachments.js';
import type {
  CallSummary,
  TranscriptCall,
  TranscriptEntry,
  TranscriptPage,
} from '../../contract/transcript.js';
import type { Attachment } from '../../models/attachments.js';
import { attachmentsIn, textOf, type Message } from '../../models/messages.js';
import { inBatches } from '../../store/batches.js';
import { callsAmong } from '../../store/call-lookups.js';
import type { Call } from '../../store/calls.js';
import { lastEventId } from '../../store/events.js';
import { fromJson } from '../../store/json.js';
import { noteAsText, readNotes } from '../../store/notes.js';
import type { Db } from '../../store/store.js';
import type { MessagesTable } from '../../store/tables/sessions.js';
import { messagesFrom, transcriptLength } from '../../store/transcript.js';
import { turnsAmong } from '../../store/turn-lookups.js';
import { firstOpenTurn, lastTurn, type Turn } from '../../store/turns.js';
import { endOf, startOf } from '../../text/clip.js';
import { viewDelay } from '../views.js';
import { viewCalls } from './calls.js';
import { underWay } from './under-way.js';

export interface Span {
  limit: number;
  from?: number;
  before?: number;
}

const SHOWN_CHARS = 4000;

export async function readPage(db: Db, sessionId: string, span: Span): Promise<TranscriptPage> {
  const lastEvent = await lastEventId(db);
  const latest = (await firstOpenTurn(db, sessionId)) ?? (await lastTurn(db, sessionId));
  const length = await transcriptLength(db, sessionId);
  const end = Math.min(length, span.before ?? Infinity, (span.from ?? Infinity) + span.limit);
  const start = Math.min(end, span.from ?? Math.max(0, end - span.limit));
  // One more than the page, since the message after a response names the step of its calls.
  const rows = await messagesFrom(db, sessionId, start, end - start + 1);
  const turnIds = [...new Set([latest?.id ?? '', ...rows.map(({ turnId }) => turnId)])];
  const turns = await turnsAmong(db, turnIds);
  const { draft, outputs } = await underWay(db, latest, lastEvent);

  const said = rows.slice(0, end - start).map((row, index) => {
    const message = fromJson(row.message);
    const step = rows[index + 1]?.resultsOf ?? turns.find(({ id }) => id === row.turnId)?.step;
    const keys = message.content
      .filter(({ type }) => type === 'tool_use')
      .map((_, position) => `${row.turnId}.${step}.${position}`);
    return { row, message, keys };
  });
  const calls = await callsOf(
    db,
    said.flatMap(({ keys }) => keys),
    outputs,
  );
  const entries = said.map(({ row, message, keys }) => ({
    ...viewMessage(row, message),
    calls: keys.flatMap((key) => calls.get(key) ?? []),
  }));
  const notes = await readNotes(db, sessionId);
  return {
    entries: entries.filter((entry) => entry.text || entry.thinking || entry.calls.length > 0),
    start,
    end,
    length,
    turns: turns.map(viewEnding),
    draft,
    delay: latest && (await viewDelay(db, latest)),
    unread: notes.filter(({ sender }) => sender === 'person').map(noteAsText),
    lastEvent,
  };
}

async function callsOf(
  db: Db,
  keys: string[],
  outputs: Map<string, string>,
): Promise<Map<string, TranscriptCall>> {
  const shown = new Map<string, TranscriptCall>();
  for (const batch of inBatches(keys)) {
    const calls = await callsAmong(db, batch);
    for (const [index, view] of (await viewCalls(db, calls)).entries())
      shown.set(view.key, withContent(view, calls[index] as Call, outputs.get(view.id) ?? ''));
  }
  return shown;
}

function withContent(view: CallSummary, call: Call, live: string): TranscriptCall {
  const content = fromJson(call.result)?.content;
  const text = textOf(content ?? '');
  const isInputLong = call.input.length > SHOWN_CHARS;
  return {
    ...view,
    input: isInputLong ? undefined : fromJson(call.input).input,
    output: (content === undefined ? endOf(live, SHOWN_CHARS) : startOf(text, SHOWN_CHARS)).toWellFormed(),
    clipped: isInputLong || text.length > SHOWN_CHARS || Array.isArray(content),
  };
}

function viewMessage(row: MessagesTable, message: Message): Omit<TranscriptEntry, 'calls'> {
  const { role, content } = message;
  const attachments = attachmentsIn(message).map(viewAttachment);
  const thoughts = content.flatMap((block) =>
    block.type === 'thinking' ? block.thinking : block.type === 'reasoning' ? block.text : [],
  );
  return {
    position: row.position,
    turn: row.turnId,
    author: role === 'assistant' ? role : row.byPerson ? 'person' : 'system',
    text: textOf(content),
    attachments: attachments.length > 0 ? attachments : undefined,
    thinking: thoughts.join('\n') || undefined,
  };
}

export function viewAttachment({ id, name, kind, bytes, pages }: Attachment): AttachmentSummary {
  return { id, name, kind, bytes, pages };
}

function viewEnding({ id, status, ending }: Turn): TranscriptPage['turns'][number] {
  const { error, stopped } = fromJson(ending) ?? {};
  return { id, status: status === 'queued' ? 'running' : status, reason: error ?? stopped };
}
