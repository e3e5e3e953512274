import type { Kysely } from 'kysely';
import type { ChangeFeed } from './change-feed.js';
import type { Tables } from './tables.js';
import type { Topic } from './topics.js';

export type Db = Kysely<Tables>;

/** A write transaction. They run one at a time across all processes, so keep slow work outside. */
export interface Tx {
  db: Db;
  /** Set by `emit`, so that readers are told after the commit. */
  hasEvents: boolean;
  /** Set by `markChanged`, for the change feed. */
  topics?: Set<Topic>;
  /** Set by `post`, so that the outbox is delivered after the commit. */
  hasOutboxMessages: boolean;
  /**
   * Set it for a write that nothing outside the store rests on yet. It survives `kill -9` at once, and a power
   * cut from the next synced write on, since the log is synced in order. One that adds to the outbox is always synced.
   */
  maySyncLater?: boolean;
}

export interface Store {
  /** For reading. It sees only what is committed. */
  db: Db;
  /**
   * Durable once it resolves. Never call it from inside another write. On PostgreSQL, `work` runs again if the
   * connection is lost before the commit, and a statement that fails, even if caught, fails the whole write.
   */
  write<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  changeFeed: ChangeFeed;
  /** Called inside each write, before its work. It refuses the write by throwing. */
  beforeWrite?: () => void;
  /** Called after a commit that added to the outbox. */
  onOutboxMessage?: () => void;
  close(): Promise<void>;
}
