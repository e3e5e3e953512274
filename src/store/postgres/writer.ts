// Runs each write until it has taken effect once: after a lost connection, a lock that was not to be had, or a
// scope that was too narrow, its work runs again. See ../scopes.ts for what may run beside what.
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Scope } from '../scopes.js';
import type { Tx } from '../store.js';
import { CommitRow } from './commits.js';
import type { Connection, Limits } from './connection.js';
import { PostgresQueries } from './dialect.js';
import { evictStalled, isInTree, keyOf, locksOf, type Lock, type Reach } from './locks.js';
import type { Pool } from './pool.js';
import { Queues } from './queues.js';
import { Transaction, Widen } from './transaction.js';

const LOCK_TIMED_OUT = '55P03';
const DEADLOCK = '40P01';
const DUPLICATE_KEY = '23505';

export interface Written<T> {
  tx: Tx;
  result: T;
}

type Retry = <T>(attempt: () => Promise<T>) => Promise<T>;

interface Write<T> {
  work(tx: Tx): Promise<T>;
  locks: Lock[];
  reach: Reach;
  /** Its commit was sent, and no good answer came. */
  inDoubt?: Written<T> & { row: CommitRow };
}

export class Writer {
  /** Writes that would only wait for each other's lock wait here, in order and without a connection. */
  readonly #byScope = new Queues(1);
  readonly #alone = pLimit(1);
  /** One tree never has all the writers' connections, so a job that is busy or locked holds up nobody else. */
  readonly #byTree: Queues;
  /** Nor do the writers have all of the pool's, since the work of one may read outside its transaction. */
  readonly #writers: LimitFunction;
  /** By the key of a lock. It only chooses a queue, so it may be wrong. */
  readonly #roots = new LRUCache<string, string>({ max: 20_000 });
  readonly #freeRows: CommitRow[] = [];
  readonly #underWay = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(
    private readonly pool: Pool,
    private readonly limits: Limits,
  ) {
    const writers = limits.connections - Math.ceil(limits.connections / 8);
    this.#writers = pLimit(writers);
    this.#byTree = new Queues(Math.max(1, writers - 1));
  }

  async write<T>(work: Write<T>['work'], scope: Scope | undefined, retry: Retry): Promise<Written<T>> {
    if (this.#isClosed) throw new Error('The store is closed');
    const locks = scope ? locksOf(scope) : [];
    const reach = !scope ? 'store' : scope.tree === undefined ? 'scope' : 'tree';
    const own = locks.find(isInTree) ?? locks[0];
    const writing = this.#byScope.run(own && keyOf(own), () => this.#complete({ work, locks, reach }, retry));
    this.#underWay.add(writing);
    return writing.finally(() => this.#underWay.delete(writing));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#underWay);
  }

  async #complete<T>(write: Write<T>, retry: Retry): Promise<Written<T>> {
    let deadline: number | undefined;
    const attempt = (): Promise<Written<T>> =>
      this.#writers(() => this.pool.use((connection) => this.#attempt(connection, write)));
    for (;;) {
      try {
        if (write.reach === 'store') return await this.#alone(() => retry(attempt));
        return await retry(() => this.#byTree.run(this.#likelyRoot(write.locks), attempt));
      } catch (error) {
        const wider = reachAfter(error, write);
        if (wider) write.reach = wider;
        else if (!isAboutLocks(error)) throw error;
        else if (performance.now() > (deadline ??= performance.now() + this.limits.timeoutMs))
          throw new Error("Another process has held the store's write lock for too long", { cause: error });
      }
    }
  }

  async #attempt<T>(connection: Connection, write: Write<T>): Promise<Written<T>> {
    let transaction: Transaction | undefined;
    try {
      const earlier = await takenEffect(connection, write);
      if (earlier) return earlier;
      transaction = new Transaction(connection, write.reach, write.locks);
      return await this.#commit(connection, write, transaction);
    } catch (error) {
      // Whatever `work` made of a lost connection, that is the cause.
      if (connection.lost) throw connection.lost;
      await connection.query('rollback').catch(() => connection.close());
      const { failure } = transaction ?? {};
      const cause = failure && (reachAfter(failure, write) || isAboutLocks(failure)) ? failure : error;
      if (codeOf(cause) === LOCK_TIMED_OUT) await connection.query(evictStalled(this.limits.stallMs));
      // It may be only the sync after the commit that failed.
      const written = transaction && (await takenEffect(connection, write).catch(() => lose(connection)));
      if (written) return written;
      throw cause;
    }
  }

  async #commit<T>(connection: Connection, write: Write<T>, transaction: Transaction): Promise<Written<T>> {
    const db = new PostgresQueries((statement) => transaction.run(statement));
    const tx: Tx = { db };
    if (write.reach !== 'store') tx.locks = transaction;
    // A scoped write sends its locks with its first statement, which saves a round trip.
    if (write.reach !== 'scope') await transaction.flush();
    let result: T;
    try {
      result = await write.work(tx);
    } finally {
      await transaction.end();
    }
    const rest = transaction.rest();
    const row = this.#freeRows.pop() ?? new CommitRow();
    write.inDoubt = { tx, result, row };
    await row.commit(connection, rest, tx);
    this.#freeRows.push(row);
    const root = transaction.root ?? this.#likelyRoot(write.locks);
    if (root) for (const key of transaction.held) this.#roots.set(key, root);
    return { tx, result };
  }

  #likelyRoot(locks: Lock[]): string | undefined {
    const first = locks.find(isInTree);
    return first && (this.#roots.get(keyOf(first)) ?? first.id);
  }
}

/** The write, if its commit is in doubt and turns out to have taken effect. */
async function takenEffect<T>(connection: Connection, write: Write<T>): Promise<Written<T> | undefined> {
  if (await write.inDoubt?.row.close(connection)) return write.inDoubt;
  write.inDoubt = undefined;
  return undefined;
}

/** Leaves the doubt to the next attempt, on another connection. */
async function lose(connection: Connection): Promise<never> {
  await connection.close();
  throw connection.lost;
}

/** The reach with which the write would not meet this error. A key that is taken is one that it would then find. */
function reachAfter(error: unknown, { reach, locks }: Write<unknown>): Reach | undefined {
  if (reach === 'store') return undefined;
  if (error instanceof Widen) return locks.some(isInTree) ? error.reach : 'store';
  return codeOf(error) === DEADLOCK || codeOf(error) === DUPLICATE_KEY ? 'store' : undefined;
}

function isAboutLocks(error: unknown): boolean {
  return codeOf(error) === LOCK_TIMED_OUT || codeOf(error) === DEADLOCK;
}

function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}
