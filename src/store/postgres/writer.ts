// Write transactions, one at a time across all hosts. So one that reads and then writes cannot lose a race, and
// serial ids rise in the order of their commits.
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Tx } from '../store.js';
import { Connection, ConnectionLost, type Limits } from './connection.js';
import { queriesThrough } from './dialect.js';

/** "hold", in ASCII. Advisory locks belong to one database. */
const LOCK = 0x686f6c64;
const LOCK_TIMED_OUT = '55P03';

// Each later statement sees what the lock's last holder wrote, which a stricter level would hide.
const BEGIN = `begin isolation level read committed, read write; select pg_advisory_xact_lock(${LOCK})`;

// The server's own timeout misses a process that froze halfway through sending or reading a statement.
const evictStalled = (stallMs: number): string => `
  select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
  where locktype = 'advisory' and objid = ${LOCK} and granted and datname = current_database()
    and wait_event_type = 'Client' and state_change < now() - interval '${stallMs} ms'`;

/** Each writer's last commit. It settles whether a commit whose answer was lost took effect. */
export const PREPARE_COMMITS = `
  create table if not exists commits (writer uuid primary key, number bigint not null, at timestamptz not null);
  delete from commits where at < now() - interval '1 day'`;

export interface Written<T> {
  tx: Tx;
  result: T;
}

type Retry = <T>(attempt: () => Promise<T>) => Promise<T>;

export class Writer {
  private readonly id = randomUUID();
  private readonly oneAtATime = pLimit(1);
  private connection: Connection | undefined;
  private commits = 0;
  private isClosed = false;

  constructor(
    private readonly url: string,
    private readonly limits: Limits,
  ) {}

  /** If the connection is lost before the commit has taken effect, `work` runs again. */
  write<T>(work: (tx: Tx) => Promise<T>, retry: Retry): Promise<Written<T>> {
    let inDoubt: (Written<T> & { number: number }) | undefined;
    const attempt = async (): Promise<Written<T>> => {
      const connection = await this.begin();
      try {
        // Holding the lock shows that the earlier transaction has ended, one way or the other.
        if (inDoubt && (await this.lastCommit(connection)) === inDoubt.number) {
          await connection.query('rollback');
          return inDoubt;
        }
        const written = await runIn(connection, work);
        inDoubt = { ...written, number: (this.commits += 1) };
        await connection.query(this.commit(written.tx));
        return written;
      } catch (error) {
        // Whatever `work` made of a lost connection, that is the cause.
        if (connection.lost) throw connection.lost;
        await connection.query('rollback').catch(() => connection.close());
        throw error;
      }
    };
    return this.oneAtATime(() => retry(attempt));
  }

  close(): Promise<void> {
    return this.oneAtATime(async () => {
      this.isClosed = true;
      await this.connection?.close();
    });
  }

  private async begin(): Promise<Connection> {
    if (this.isClosed) throw new Error('The store is closed');
    if (!this.connection || this.connection.lost)
      this.connection = await Connection.open(this.url, this.limits);
    const { connection } = this;
    const deadline = performance.now() + this.limits.timeoutMs;
    for (;;) {
      try {
        await connection.query(BEGIN);
        return connection;
      } catch (error) {
        if (error instanceof ConnectionLost) throw error;
        await connection.query('rollback');
        if ((error as { code?: string }).code !== LOCK_TIMED_OUT) throw error;
        if (performance.now() > deadline)
          throw new Error("Another process has held the store's write lock for too long", { cause: error });
        await connection.query(evictStalled(this.limits.stallMs));
      }
    }
  }

  private async lastCommit(connection: Connection): Promise<unknown> {
    const { rows } = await connection.query('select number from commits where writer = $1', [this.id]);
    return rows[0]?.[0];
  }

  /** One round trip. After a failed statement it fails too, where a bare `commit` would quietly roll back. */
  private commit({ hasOutboxMessages, maySyncLater }: Tx): string {
    return [
      `insert into commits values ('${this.id}', ${this.commits}, now())
       on conflict (writer) do update set number = excluded.number, at = excluded.at`,
      ...(maySyncLater && !hasOutboxMessages ? ['set local synchronous_commit = off'] : []),
      'commit',
    ].join(';');
  }
}

async function runIn<T>(connection: Connection, work: (tx: Tx) => Promise<T>): Promise<Written<T>> {
  const inOrder = pLimit(1);
  let isOver = false;
  const db = queriesThrough(({ sql, parameters, query }) =>
    inOrder(() => {
      if (isOver) throw new Error('The transaction has ended');
      return connection.query(sql, parameters, { mayBeSlow: /^(Create|Alter)/.test(query.kind) });
    }),
  );
  const tx: Tx = { db, hasEvents: false, hasOutboxMessages: false };
  try {
    return { tx, result: await work(tx) };
  } finally {
    await inOrder(() => (isOver = true));
  }
}
