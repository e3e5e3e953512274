import pg from 'pg';
import { readTuning } from '../../config/tuning.js';
import { toFieldName, toRow } from '../names.js';
import { Batch, Plans, types, type Answer, type Command } from './batch.js';

export interface Limits {
  /** How long a read or a write waits for a server that is away, or for its turn. */
  timeoutMs: number;
  /** How long a process may keep silent while it holds a write's locks. */
  stallMs: number;
  /** For reading and writing. The change feed has one more. */
  connections: number;
}

const { storeStallMs, databaseConnections } = readTuning({});
export const LIMITS: Limits = { timeoutMs: 60_000, stallMs: storeStallMs, connections: databaseConnections };

const CONNECT_MS = 10_000;
const NO_SESSION =
  'it accepted a connection and then kept silent, as a pooler does whose pool is full. Raise its pool_size, or lower HOLDFAST_DATABASE_CONNECTIONS';

/** The server could not be reached, or the connection ended. Trying again on a new one may work. */
export class ConnectionLost extends Error {
  override readonly name = 'ConnectionLost';

  constructor(cause: Error) {
    // A name with several addresses fails with an AggregateError, which has only a code.
    super(cause.message || (cause as NodeJS.ErrnoException).code, { cause });
  }
}

/** One connection. Once lost it stays lost, so that no statement of a transaction can run outside it. */
export class Connection {
  lost: ConnectionLost | undefined;
  /** Resolves when the connection is lost or closed. */
  readonly ended: Promise<void>;
  readonly plans: Plans = new Plans();

  private constructor(
    readonly client: pg.Client,
    private readonly limits: Limits,
  ) {
    client.on('error', (error) => this.drop(error));
    this.ended = new Promise((resolve) => client.once('end', resolve));
  }

  static async open(url: string, limits: Limits): Promise<Connection> {
    const client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'holdfast',
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types,
    });
    const connection = new Connection(client, limits);
    try {
      await client.connect();
    } catch (error) {
      const lost = connection.drop(error as Error);
      throw isRefusal(error as Error) ? error : lost;
    }
    const timer = setTimeout(() => connection.drop(new Error(NO_SESSION)), CONNECT_MS);
    // The server's side of the keepalives frees the lock of a machine that has vanished.
    await connection
      .query(
        `set idle_in_transaction_session_timeout = ${limits.stallMs}; set lock_timeout = ${limits.stallMs};
         set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3`,
      )
      .catch((error: Error) => {
        connection.drop(error);
        throw error;
      })
      .finally(() => clearTimeout(timer));
    return connection;
  }

  /** One round trip, with an answer for each statement. */
  send(commands: readonly Command[]): Promise<Answer[]> {
    return this.ask(
      () =>
        new Promise((resolve, reject) => this.client.query(new Batch(commands, this.plans, resolve, reject))),
    );
  }

  /** Without values, `text` may hold several statements, and the answer is the last one's. */
  async query(text: string, values: readonly unknown[] = [], { mayBeSlow = false } = {}): Promise<Answer> {
    const { fields, rows, rowCount } = await this.queryArrays(text, values, { mayBeSlow });
    const names = fields.map(({ name }) => toFieldName(name));
    return { rows: rows.map((row) => toRow(names, row)), count: rowCount ?? 0 };
  }

  /** The same, with each row as a list of its values. */
  async queryArrays(
    text: string,
    values: readonly unknown[],
    { mayBeSlow = false } = {},
  ): Promise<pg.QueryArrayResult<unknown[]>> {
    const request = { text, values: [...values], rowMode: 'array' } as const;
    const answers = await this.ask(() => this.client.query<unknown[]>(request), mayBeSlow);
    return [answers].flat().at(-1) as pg.QueryArrayResult<unknown[]>;
  }

  async close(): Promise<void> {
    if (this.lost) return;
    this.lost = new ConnectionLost(new Error('the store is closed'));
    const timer = setTimeout(() => this.client.connection.stream.destroy(), 1000);
    await this.client.end();
    clearTimeout(timer);
  }

  private async ask<T>(request: () => Promise<T>, mayBeSlow: boolean = false): Promise<T> {
    if (this.lost) throw this.lost;
    // Keepalives do not notice a server that vanished with a request on its way.
    const giveUp = (): unknown => this.drop(new Error('the server did not answer'));
    const timer = mayBeSlow ? undefined : setTimeout(giveUp, this.limits.timeoutMs + this.limits.stallMs);
    try {
      return await request();
    } catch (error) {
      if (error instanceof pg.DatabaseError && (endsConnection(error) || isStalePlan(error)))
        this.drop(error);
      throw this.lost ?? error;
    } finally {
      clearTimeout(timer);
    }
  }

  private drop(cause: Error): ConnectionLost {
    this.lost ??= new ConnectionLost(cause);
    this.client.connection.stream.destroy();
    return this.lost;
  }
}

/** Shut down, starting up, out of connections, timed out, or no longer the primary after a failover. */
function endsConnection({ code = '' }: pg.DatabaseError): boolean {
  return /^(0800|57P0[1235]|53300|25P03|25006)/.test(code);
}

/** A newer release has added a column to a table that a prepared statement reads whole. */
function isStalePlan({ code, routine }: pg.DatabaseError): boolean {
  return code === '0A000' && routine === 'RevalidateCachedQuery';
}

/** A wrong password, database or certificate does not get better with waiting. */
function isRefusal(error: Error): boolean {
  if (error instanceof pg.DatabaseError) return !endsConnection(error);
  return /SSL|SASL|certificate/i.test(error.message);
}

/** Whether the database has any tables. It does not open the store, which would create them. */
export async function hasTables(url: string): Promise<boolean> {
  const { client } = await Connection.open(url, LIMITS);
  try {
    const { rows } = await client.query(
      'select 1 from pg_tables where schemaname = current_schema() limit 1',
    );
    return rows.length > 0;
  } finally {
    await client.end();
  }
}
