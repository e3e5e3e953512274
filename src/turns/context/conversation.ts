// The transcript as the view shows it. Only that part is ever in memory, and a step reads only what is new.
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { attachmentsIn, type Message } from '../../models/messages.js';
import { BYTES_PER_TOKEN, tokensIn } from '../../models/tokens.js';
import { isLarge, referenceTo } from '../../pipeline/references.js';
import { withAttachments } from '../../store/attachments.js';
import { fromJson } from '../../store/json.js';
import type { Db } from '../../store/store.js';
import type { View } from '../../store/tables/models.js';
import { readEntries, userText, type Entry } from '../../store/transcript.js';
import type { StepScope } from '../transition.js';
import { withPdfsAsText } from './attachments.js';
import { withoutResultImages } from './result-images.js';

const CACHE_TOKENS = 16_000_000;
const PAGE = 16;

export interface Shown extends Entry {
  tokens: number;
  /** How many of them are in large results and attachments. */
  largeTokens: number;
  /** Of the attachments whose content it holds. An image takes far more memory than its tokens suggest. */
  attachedBytes: number;
}

export interface Conversation {
  view: View;
  /** False until a new binding has been stored. */
  isSaved: boolean;
  summary?: Message;
  entries: readonly Shown[];
  /** Of the summary and the entries. */
  tokens: number;
  /** The length of the whole transcript. */
  length: number;
  /** False if the entries stop short of the end, because they are too many already. */
  isComplete: boolean;
}

// The providers cache their encoding by message, so a message that has not changed must stay the same object.
const cache = new LRUCache<string, Conversation>({
  max: 500,
  maxSize: CACHE_TOKENS,
  sizeCalculation: ({ tokens, entries }) =>
    entries.reduce((sum, { attachedBytes }) => sum + Math.ceil(attachedBytes / BYTES_PER_TOKEN), tokens + 1),
});

/** Reads on until it has everything, or more than `mostTokens` with something that could be reduced. */
export async function conversationOf(
  db: Db,
  scope: StepScope,
  { binding, readsPdf }: { binding: string; readsPdf: boolean },
  mostTokens: number,
): Promise<Conversation> {
  const { session, outputs, transcriptLength: length } = scope;
  const stored = fromJson(scope.view);
  const view = stored?.binding === binding ? stored : rebind(stored, binding, length);
  // A name can be used again after its session is deleted.
  const key = `${session.createdAt}/${session.id}/${readsPdf}`;
  const { summary, entries: kept } = applyView(cache.get(key), view, outputs);
  const entries = [...kept];
  const next = (): number => (entries.at(-1)?.position ?? view.start - 1) + 1;
  let tokens = sizeOf({ summary, entries });
  while (next() < length && (tokens <= mostTokens || entries.length < PAGE)) {
    const page = await readEntries(db, session.id, next(), Math.min(PAGE, length - next()));
    if (page.length === 0) throw new Error(`The transcript of ${session.id} ends before position ${next()}`);
    for (const entry of page) {
      const message = await withAttachments(db, session.id, project(entry, view, outputs));
      entries.push(measure(entry, readsPdf ? message : withPdfsAsText(message)));
    }
    tokens = sizeOf({ summary, entries });
  }
  const conversation = {
    view,
    isSaved: view === stored,
    summary,
    entries,
    tokens,
    length,
    isComplete: next() >= length,
  };
  cache.set(key, conversation);
  return conversation;
}

/** Providers refuse thinking blocks that were signed for another model, tool list or session, so those are left out. */
function rebind(view: View | undefined, binding: string, length: number): View {
  return { start: 0, referencesBefore: 0, ...view, binding, unsigned: [[0, length]], imagesRefusedBefore: 0 };
}

type Visible = Pick<Conversation, 'summary' | 'entries'>;

/** What is left of a conversation under a later view. */
export function applyView(known: Conversation | undefined, view: View, outputs: string): Visible {
  if (known && isDeepStrictEqual(known.view, view)) return known;
  const entries = (known?.view.binding === view.binding ? known.entries : [])
    .filter(({ position }) => position >= view.start)
    .map((entry) => {
      const message = project(entry, view, outputs);
      return message === entry.message ? entry : measure(entry, message);
    });
  return { summary: view.summary === undefined ? undefined : userText([view.summary]), entries };
}

export function sizeOf({ summary, entries }: Visible): number {
  return entries.reduce((sum, { tokens }) => sum + tokens, tokensIn(summary?.content ?? ''));
}

export function messagesOf({ summary, entries }: Conversation): Message[] {
  return [...(summary ? [summary] : []), ...entries.map(({ message }) => message)];
}

function project({ message, position }: Entry, view: View, outputs: string): Message {
  if (message.role === 'assistant') {
    const isRefused = position < (view.refusedBefore ?? 0);
    if (!isRefused && !view.unsigned.some(([from, to]) => position >= from && position < to)) return message;
    const content = message.content.filter(({ type }) =>
      isRefused
        ? type === 'text' || type === 'tool_use'
        : type !== 'thinking' && type !== 'redacted_thinking',
    );
    return content.length === message.content.length ? message : { role: 'assistant', content };
  }
  if (position >= view.referencesBefore || !message.content.some(isLarge))
    return position < (view.imagesRefusedBefore ?? 0) ? withoutResultImages(message) : message;
  const content = message.content.map((block, index) =>
    isLarge(block) ? referenceTo(block, outputs, position, index) : block,
  );
  return { role: 'user', content };
}

function measure(entry: Entry, message: Message): Shown {
  const largeTokens = message.role === 'user' ? tokensIn(message.content.filter(isLarge)) : 0;
  const attachedBytes = attachmentsIn(message).reduce(
    (sum, { content, bytes }) => sum + (content?.form === 'reference' ? 0 : bytes),
    0,
  );
  return { ...entry, message, tokens: tokensIn(message.content), largeTokens, attachedBytes };
}
