import { Kysely, PostgresAdapter, PostgresIntrospector, type CompiledQuery, type QueryResult } from 'kysely';
import { driverThrough } from '../driver.js';
import { toFieldName, toRow } from '../names.js';
import type { Db } from '../store.js';
import { Compiler } from './compiler.js';
import type { Answer } from './connection.js';

/** A query builder that hands each statement to `run`. */
export function queriesThrough(run: (query: CompiledQuery) => Promise<Answer>): Db {
  async function execute<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    const { fields, rows, rowCount } = await run({ ...query, parameters: query.parameters.map(withoutNul) });
    const names = fields.map(({ name }) => toFieldName(name));
    return {
      rows: rows.map((values) => toRow(names, values) as Row),
      numAffectedRows: BigInt(rowCount ?? 0),
    };
  }
  return new Kysely({
    dialect: {
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
      createQueryCompiler: () => new Compiler(),
      createDriver: () => driverThrough(execute),
    },
  });
}

/** Stored text is JSON, which has no NUL. An id with one must find nothing, rather than fail. */
function withoutNul(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}
