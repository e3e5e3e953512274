import {
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  type CompiledQuery,
  type DatabaseConnection,
  type QueryResult,
} from 'kysely';
import { toFieldName, toRow } from '../names.js';
import type { Db } from '../store.js';
import { Compiler } from './compiler.js';
import type { Answer } from './connection.js';

const refuse = (): Promise<never> => Promise.reject(new Error('Transactions are made by store.write'));

/** A query builder that hands each statement to `run`. */
export function queriesThrough(run: (query: CompiledQuery) => Promise<Answer>): Db {
  const connection: DatabaseConnection = {
    async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
      const { fields, rows, rowCount } = await run(query);
      const names = fields.map(({ name }) => toFieldName(name));
      return {
        rows: rows.map((values) => toRow(names, values) as Row),
        numAffectedRows: BigInt(rowCount ?? 0),
      };
    },
    streamQuery() {
      throw new Error('The store reads in pages, not streams');
    },
  };
  return new Kysely({
    dialect: {
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
      createQueryCompiler: () => new Compiler(),
      createDriver: () => ({
        init: async () => {},
        acquireConnection: async () => connection,
        releaseConnection: async () => {},
        beginTransaction: refuse,
        commitTransaction: refuse,
        rollbackTransaction: refuse,
        destroy: async () => {},
      }),
    },
  });
}
