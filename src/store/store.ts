import type { Kysely } from 'kysely';
import type { ChangeFeed } from './change-feed.js';
import type { Locks, Scope } from './scopes.js';
import type { Tables } from './tables.js';
import type { Topic } from './topics.js';

export type Db = Kysely<Tables>;

/** A write transaction. Others wait for it, in every process, so keep slow work outside. */
export interface Tx {
  db: Db;
  /** Present if other writes may run beside it. See scopes.ts. */
  locks?: Locks;
  /** Set by `markChanged`, for the change feed. */
  topics?: Set<Topic>;
  /** Set by `post`: the hosts of its outbox messages, which are delivered after the commit. */
  outboxHosts?: Set<string>;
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
   * Durable once it resolves. Never call it from inside another write. Without a `scope` it runs alone.
   *
   * On PostgreSQL, `work` runs again if the connection is lost or the scope proves too narrow. A statement that fails,
   * even if caught, fails the whole write, and its error may come from a later statement. With a scope, `work` has its
   * locks only from its first statement on, and does not see its own events.
   */
  write<T>(work: (tx: Tx) => Promise<T>, scope?: Scope): Promise<T>;
  changeFeed: ChangeFeed;
  /** Called inside each write, before its work. It refuses the write by throwing. */
  beforeWrite?: () => void;
  /** Called after a commit that added to the outbox. */
  onOutboxMessage?: (hosts: ReadonlySet<string>) => void;
  close(): Promise<void>;
}
