// A write without a scope runs alone. On PostgreSQL, one that names its scope runs beside those of other scopes.
// If it reaches beyond its scope it widens: it is rolled back, and runs again alone in its session tree, or alone.
// So whatever only a wider write may change stays as it is while a scoped write runs.
import type { Tables } from './tables.js';

/**
 * The kinds of lock, each with the tables that its holder may change. Take them in this order, and a sub-agent's
 * before its parent's. Two writes that do not may deadlock, which costs a second before one of them runs alone.
 */
export const TABLES_BY_LOCK = {
  /** What calls wait for. Whoever stores a wait and whoever looks for waiters cannot then miss each other. */
  topic: [],
  lane: ['lanes'],
  item: ['items', 'itemDiffs'],
  session: [
    'attachments',
    'calls',
    'checkpoints',
    'contexts',
    'descendants',
    'knownFiles',
    'messages',
    'metadata',
    'modelWaiters',
    'notes',
    'searchTexts',
    'sessions',
    'turns',
  ],
  /** Reserving part of a budget. */
  budget: [],
  /** Ending a reservation, which takes it shared, and beginning to wait for one to end. */
  release: [],
  /** A provider's pace, and its places for requests in flight. */
  provider: ['providers'],
  script: ['scripts', 'scriptCalls', 'scriptLog', 'scriptTexts'],
  /** The line in which a job's hosts land their items. */
  tickets: ['jobHosts'],
  host: ['workers'],
  webhook: ['webhooks', 'deliveries'],
} as const satisfies Record<string, readonly (keyof Tables)[]>;

export type LockKind = keyof typeof TABLES_BY_LOCK;

/**
 * The locks that a write begins with, each by the id of what it locks. `tree` names any session of a tree, such as
 * a job's, in which the write is to be alone.
 */
export type Scope = { [Kind in LockKind | 'tree']?: string };

/** The locks of a scoped write. */
export interface Locks {
  /** The id of the tree in which the write is alone, if any. */
  readonly tree: string | undefined;
  has(kind: LockKind, id: string): boolean;
  take(kind: LockKind, id: string, how: 'exclusive' | 'shared' | 'unseen'): void;
  widen(to: 'tree' | 'store'): never;
}

/** `locks` is absent in a write that runs alone, for which all of the following do nothing. */
type Scoped = { locks?: Locks };

/** Later statements wait for the lock, and see all that its last holder wrote. It costs no round trip. */
export function lock({ locks }: Scoped, kind: LockKind, id: string, how?: 'shared'): void {
  locks?.take(kind, id, how ?? 'exclusive');
}

/** For a row that this write inserts, and that no other can see yet. */
export function ownNew({ locks }: Scoped, kind: LockKind, id: string): void {
  locks?.take(kind, id, 'unseen');
}

/** Whether other writes may be changing this write's tree. */
export function sharesTree({ locks }: Scoped): boolean {
  return locks !== undefined && locks.tree === undefined;
}

/** For a decision that rests on several sessions or items. */
export function needTree(tx: Scoped): void {
  if (sharesTree(tx)) tx.locks?.widen('tree');
}

/** To take the lock now would be too late for what the write has read. */
export function needLock(tx: Scoped, kind: LockKind, id: string): void {
  if (!tx.locks?.has(kind, id)) needTree(tx);
}

export function needSession(tx: Scoped, { id, rootId }: { id: string; rootId: string }): void {
  needLock(tx, 'session', id);
  if (tx.locks?.tree !== undefined && tx.locks.tree !== rootId) tx.locks.widen('store');
}
