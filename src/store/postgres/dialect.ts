import {
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  type Compilable,
  type CompiledQuery,
  type QueryResult,
} from 'kysely';
import { driverThrough, type Run } from '../driver.js';
import type { Statement } from '../precompiled.js';
import type { Tables } from '../tables.js';
import type { Answer } from './batch.js';
import { Compiler } from './compiler.js';

/** A query builder that hands each statement to `run`. */
export class PostgresQueries extends Kysely<Tables> {
  readonly #execute: Run;

  constructor(run: (statement: Statement) => Promise<Answer>) {
    const execute: Run = async <Row>(statement: Statement) => {
      const { rows, count } = await run(statement);
      return { rows: rows as Row[], numAffectedRows: BigInt(count) };
    };
    super({
      dialect: {
        createAdapter: () => new PostgresAdapter(),
        createIntrospector: (db) => new PostgresIntrospector(db),
        createQueryCompiler: () => new Compiler(),
        createDriver: () => driverThrough(execute),
      },
    });
    this.#execute = execute;
  }

  /** Skips Kysely's own way to the driver, through a dozen promises. */
  override executeQuery<Row>(query: CompiledQuery<Row> | Compilable<Row>): Promise<QueryResult<Row>> {
    return this.#execute('compile' in query ? query.compile() : query);
  }
}
