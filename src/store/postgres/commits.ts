// A commit leaves its number in a row of `commits`, which settles whether one whose answer was lost took effect.
import { randomUUID } from 'node:crypto';
import type { Tx } from '../store.js';
import type { Command } from './batch.js';
import type { Connection } from './connection.js';
import { frequent, LOCK_COMMIT } from './locks.js';
import { BEGIN } from './transaction.js';

export const PREPARE_COMMITS = `
  create table if not exists commits (writer uuid primary key, number bigint not null, at timestamptz not null);
  delete from commits where at < now() - interval '1 day'`;

const COMMIT: Command = { sql: 'commit', parameters: [] };
const SYNC_LATER = frequent("select set_config('synchronous_commit', 'off', true)");

/** In a row that has been closed it sets null, and so fails. */
const RECORD = `insert into commits values ($1, $2, now()) on conflict (writer) do update
  set number = case when commits.number > 0 then excluded.number end, at = excluded.at`;

const CLOSE = `insert into commits values ($1, 0, now()) on conflict (writer) do update
  set number = -abs(commits.number), at = excluded.at returning number`;

/** The log is synced in order, so a synced change also makes every commit before it durable. */
const SYNC = 'update commits set at = now() where writer = $1';

/** A row of `commits`, which serves one write at a time. */
export class CommitRow {
  readonly #id = randomUUID();
  #number = 0;

  /**
   * One round trip. `last` run under a lock that scoped writes take in turn. To hold it until the disk has synced would
   * keep them from sharing a sync, so such a write commits first and waits for the sync afterwards, as on SQLite.
   * Not so with outbox messages: a workflow must not be woken for a write that a crash of the server can take back.
   */
  async commit(
    connection: Connection,
    { first, last }: { first: Command[]; last: Command[] },
    { maySyncLater, outboxHosts }: Pick<Tx, 'maySyncLater' | 'outboxHosts'>,
  ): Promise<void> {
    const isOrdered = last.length > 0;
    const commitsFirst = !outboxHosts && (isOrdered || maySyncLater);
    await connection.send([
      ...first,
      frequent(RECORD, this.#id, (this.#number += 1)),
      ...(commitsFirst ? [SYNC_LATER] : []),
      ...(isOrdered ? [LOCK_COMMIT, ...last] : []),
      COMMIT,
      ...(commitsFirst && !maySyncLater ? [frequent(SYNC, this.#id)] : []),
    ]);
  }

  /** Whether the last commit took effect. If it did it is now durable, and if not, it fails should it still arrive. */
  async close(connection: Connection): Promise<boolean> {
    const [, closed] = await connection.send([BEGIN, { sql: CLOSE, parameters: [this.#id] }, COMMIT]);
    return closed?.rows[0]?.number === -this.#number;
  }
}
