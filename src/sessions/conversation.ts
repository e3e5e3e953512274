import { LRUCache } from 'lru-cache';
import type { Message } from '../models/messages.js';
import type { Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import { readTranscript } from '../store/transcript.js';

const CACHE_CHARS = 64 * 1024 * 1024;

// A transcript only grows, so each step reads only what is new.
const cache = new LRUCache<string, { messages: readonly Message[]; chars: number }>({
  max: 500,
  maxSize: CACHE_CHARS,
  sizeCalculation: ({ chars }) => chars + 1,
});

export async function conversationOf(db: Db, session: Session): Promise<readonly Message[]> {
  // A name can be used again after its session is deleted.
  const key = `${session.createdAt}/${session.id}`;
  const known = cache.get(key) ?? { messages: [], chars: 0 };
  const added = await readTranscript(db, session.id, known.messages.length);
  const messages = [...known.messages, ...added];
  cache.set(key, { messages, chars: known.chars + JSON.stringify(added).length });
  return messages;
}
