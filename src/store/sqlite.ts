import { setTimeout as sleep } from 'node:timers/promises';
import {
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type QueryResult,
} from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { toColumnName, toFieldName, toRow } from './names.js';
import type { Tables } from './tables.js';

const LOCK_PATIENCE_MS = 60_000;

class Compiler extends SqliteQueryCompiler {
  protected override sanitizeIdentifier(identifier: string): string {
    return super.sanitizeIdentifier(toColumnName(identifier));
  }
}

/** One connection. It does not queue transactions: the store does. */
export function connectSqlite(file: string): Kysely<Tables> {
  return new Kysely<Tables>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => createDriver(file),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new Compiler(),
    },
  });
}

function createDriver(file: string): Driver {
  let database: Database.Database;
  let connection: DatabaseConnection;
  const run = (sql: string): Promise<void> => whenUnlocked(() => void database.exec(sql));
  return {
    async init() {
      database = new Database(file);
      connection = createConnection(database);
      // `normal` leaves out only the sync after each commit, which the store does itself.
      await run('pragma busy_timeout = 0; pragma journal_mode = wal; pragma synchronous = normal');
      await run('pragma foreign_keys = on; pragma journal_size_limit = 16777216');
    },
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    // Taking the lock first makes every transaction serial, so one that reads and then writes cannot lose a race.
    beginTransaction: () => run('begin immediate'),
    commitTransaction: () => run('commit'),
    // SQLite has already rolled back after some errors, such as a full disk, and that error is the one to report.
    rollbackTransaction: async () => (database.inTransaction ? run('rollback') : undefined),
    destroy: async () => void database.close(),
  };
}

function createConnection(database: Database.Database): DatabaseConnection {
  const statements = new LRUCache<string, { statement: Database.Statement<unknown[]>; fields: string[] }>({
    max: 500,
    memoMethod: (sql) => {
      const statement = database.prepare<unknown[]>(sql);
      const fields = statement.columns().map(({ name }) => toFieldName(name));
      return { statement: fields.length > 0 ? statement.raw() : statement, fields };
    },
  });
  return {
    executeQuery: <Row>({ sql, parameters }: CompiledQuery) =>
      whenUnlocked((): QueryResult<Row> => {
        const { statement, fields } = statements.memo(sql);
        try {
          if (fields.length > 0)
            return {
              rows: statement.all(parameters).map((values) => toRow(fields, values as unknown[]) as Row),
            };
          return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
        } catch (error) {
          statements.delete(sql);
          throw error;
        }
      }),
    streamQuery() {
      throw new Error('The store reads in pages, not streams');
    },
  };
}

/** SQLite's own busy timeout would block the event loop, and with it every heartbeat. */
async function whenUnlocked<T>(action: () => T): Promise<T> {
  const deadline = Date.now() + LOCK_PATIENCE_MS;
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
