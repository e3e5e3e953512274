import { setTimeout as sleep } from 'node:timers/promises';
import {
  CompiledQuery,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type Compilable,
  type QueryResult,
} from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { driverThrough, type Run } from './driver.js';
import { toColumnName, toFieldName, toRow } from './names.js';
import type { Statement } from './precompiled.js';
import { explainSqlite, isMarkedDamaged, storeDamaged } from './storage-faults.js';
import type { Tables } from './tables.js';

const LOCK_TIMEOUT_MS = 60_000;
const CHECKPOINT_TIMEOUT_MS = 5000;

/** The file's `user_version` from its opening until `makeWhole`, while it may lack commits that are in its log. */
export const IN_USE = 1;

class Compiler extends SqliteQueryCompiler {
  protected override sanitizeIdentifier(identifier: string): string {
    return super.sanitizeIdentifier(toColumnName(identifier));
  }
}

/** A query builder that hands each statement to `run`. */
export class SqliteQueries extends Kysely<Tables> {
  constructor(private readonly run: Run) {
    super({
      dialect: {
        createAdapter: () => new SqliteAdapter(),
        createDriver: () => driverThrough(run),
        createIntrospector: (db) => new SqliteIntrospector(db),
        createQueryCompiler: () => new Compiler(),
      },
    });
  }

  /** Kysely's own way to the driver, through a dozen promises, takes as long as the statement. */
  override executeQuery<Row>(query: CompiledQuery<Row> | Compilable<Row>): Promise<QueryResult<Row>> {
    return this.run('compile' in query ? query.compile() : query);
  }
}

/** One connection. It does not queue transactions: the store does. */
export class SqliteConnection {
  readonly #statements = this.#cacheOfStatements();
  // In libsql, a `get` that follows an `all` on one statement ignores its parameters and uses those of the `all`.
  // So the two never share a statement, even for the same query.
  readonly #firstOnlyStatements = this.#cacheOfStatements();

  private constructor(
    private readonly database: Database.Database,
    private readonly file: string,
  ) {}

  static async open(file: string): Promise<SqliteConnection> {
    const connection = new SqliteConnection(new Database(file), file);
    try {
      // `normal` leaves out only the sync after each commit, which the store does itself.
      await connection.#exec(
        'pragma busy_timeout = 0; pragma journal_mode = wal; pragma synchronous = normal',
      );
      await connection.#exec('pragma foreign_keys = on; pragma journal_size_limit = 16777216');
      // What is deleted is overwritten, so it does not stay in the file's free pages.
      await connection.#exec('pragma secure_delete = on');
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** The mark must reach the main file itself, so that a copy of that file alone shows what it is. */
  async markInUse(): Promise<void> {
    const { rows } = await whenUnlocked(() =>
      this.query<{ userVersion: number }>(CompiledQuery.raw('pragma user_version')),
    );
    if (rows[0]?.userVersion !== IN_USE)
      await this.#exec(`pragma user_version = ${IN_USE}; pragma wal_checkpoint(passive)`);
  }

  get inTransaction(): boolean {
    return this.database.open && this.database.inTransaction;
  }

  async transaction<T>(work: () => Promise<T>, timeoutMs?: number): Promise<T> {
    // The journal's word cannot be trusted then, and a write could harm what might still be recovered.
    if (isMarkedDamaged(this.file)) throw storeDamaged(this.file);
    // Taking the lock first makes every transaction serial, so one that reads and then writes cannot lose a race.
    await this.#exec('begin immediate', timeoutMs);
    try {
      const result = await work();
      await this.#exec('commit');
      return result;
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk, and that error is the one to report.
      if (this.inTransaction) await this.#exec('rollback');
      throw error;
    }
  }

  /** @throws if another connection holds a lock that it needs. See `whenUnlocked`. */
  query<Row>({ sql, parameters, firstOnly }: Statement): QueryResult<Row> {
    this.#requireOpen();
    const statements = firstOnly ? this.#firstOnlyStatements : this.#statements;
    try {
      const { statement, fields } = statements.memo(sql);
      if (fields.length === 0)
        return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
      // `all` makes a native cursor, which doubles the cost of reading one row.
      const rows = firstOnly ? [statement.get(parameters)].filter(Boolean) : statement.all(parameters);
      return { rows: rows.map((values) => toRow(fields, values as unknown[]) as Row) };
    } catch (error) {
      statements.delete(sql);
      throw explainSqlite(error, this.file);
    }
  }

  /** Writes the file anew and empties the log, so that neither keeps anything that was deleted. */
  async rewrite(): Promise<void> {
    await this.#exec('vacuum');
    await whenUnlocked(() => {
      const [busy] = this.database.prepare('pragma wal_checkpoint(truncate)').raw().get() as number[];
      if (busy) throw Object.assign(new Error('Another process is reading the log'), { code: 'SQLITE_BUSY' });
    }, CHECKPOINT_TIMEOUT_MS);
  }

  close(): void {
    if (this.database.open) this.database.close();
  }

  #cacheOfStatements(): LRUCache<string, { statement: Database.Statement<unknown[]>; fields: string[] }> {
    return new LRUCache({
      max: 500,
      memoMethod: (sql) => {
        const statement = this.database.prepare<unknown[]>(sql);
        const fields = statement.columns().map(({ name }) => toFieldName(name));
        return { statement: fields.length > 0 ? statement.raw() : statement, fields };
      },
    });
  }

  #exec(sql: string, timeoutMs?: number): Promise<void> {
    return whenUnlocked(() => {
      this.#requireOpen();
      this.database.exec(sql);
    }, timeoutMs).catch((error: unknown) => {
      throw explainSqlite(error, this.file);
    });
  }

  #requireOpen(): void {
    if (!this.database.open) throw new Error('The store is closed');
  }
}

/** SQLite's own busy timeout would block the event loop, and with it every heartbeat. */
export async function whenUnlocked<T>(action: () => T, timeoutMs = LOCK_TIMEOUT_MS): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let tries = 0; ; tries += 1) {
    try {
      return action();
    } catch (error) {
      const busy = String((error as { code?: unknown }).code).startsWith('SQLITE_BUSY');
      if (!busy || Date.now() > deadline) throw error;
      await sleep(tries < 50 ? 1 : 20);
    }
  }
}
