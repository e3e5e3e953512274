// A write names the topics that it changed, and the change feed wakes only those who listen to one of them.
import { shortDigest } from '../text/ids.js';
import type { EventBody } from './tables/events.js';

/** Changes that leave no event. If the notification of one is lost, its listener has to find that out by looking. */
const UNLOGGED = [
  'cancellation',
  'deletion',
  'hold',
  'hostRequest',
  'mergeQueue',
  'outbox',
  'owner',
  'part',
  'poolJob',
  'ticket',
  'token',
] as const;

/** `event` is any event, and its key is a session. The key of a type is the event's turn, or without one its session. */
type Kind = 'event' | EventBody['type'] | (typeof UNLOGGED)[number];

export type Topic = Kind | `${Kind}/${string}`;

/** Without a key, a listener hears every key of the kind. Keys are hashed, since users choose some of them. */
export function topic(kind: Kind, key?: string): Topic {
  return key === undefined ? kind : `${kind}/${shortDigest(key)}`;
}

export function kindOfTopic(name: Topic): Kind {
  return name.split('/', 1)[0] as Kind;
}

export function isLogged(name: Topic): boolean {
  return !(UNLOGGED as readonly Kind[]).includes(kindOfTopic(name));
}

/** Their listeners are told after the commit. */
export function markChanged(tx: { topics?: Set<Topic> }, ...topics: Topic[]): void {
  for (const name of topics) (tx.topics ??= new Set()).add(name);
}

export function topicsOfEvent(
  type: EventBody['type'],
  { rootId, sessionId, turnId }: { rootId: string; sessionId: string; turnId: string | null },
): Topic[] {
  const topics = [topic(type, turnId ?? sessionId), topic('event', sessionId)];
  return rootId === sessionId ? topics : [...topics, topic('event', rootId)];
}
