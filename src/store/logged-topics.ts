import { sql } from 'kysely';
import { ChangeFeed, type Channel } from './change-feed.js';
import { lastEventId } from './events.js';
import type { Db } from './store.js';
import type { EventBody } from './tables/events.js';
import { topicsOfEvent, type Topic } from './topics.js';

const MOST_ROWS = 20_000;

/** A feed whose fallback reads the event log of `db`. */
export function openChangeFeed(channel: Channel, db: Db): ChangeFeed {
  return new ChangeFeed(channel, {
    lastId: () => lastEventId(db),
    topicsBetween: (from, to) => topicsLoggedBetween(db, from, to),
  });
}

async function topicsLoggedBetween(db: Db, from: number, to: number): Promise<Topic[] | undefined> {
  const rows = await db
    .selectFrom('events')
    // A body begins with {"type":", and can be large.
    .select(['rootId', 'sessionId', 'turnId', sql<string>`substr(body, 10, 32)`.as('opening')])
    .distinct()
    .where('id', '>', from)
    .where('id', '<=', to)
    .limit(MOST_ROWS)
    .execute();
  if (rows.length === MOST_ROWS) return undefined;
  return rows.flatMap((row) => topicsOfEvent(row.opening.split('"', 1)[0] as EventBody['type'], row));
}
