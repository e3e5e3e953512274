import type { DatabaseConnection, Driver, QueryResult } from 'kysely';
import type { Statement } from './precompiled.js';

export type Run = <Row>(statement: Statement) => Promise<QueryResult<Row>>;

const refuse = (): Promise<never> => Promise.reject(new Error('Transactions are made by store.write'));

/** The store keeps its own connections and transactions, so Kysely's driver only passes statements on. */
export function driverThrough(run: Run): Driver {
  const connection: DatabaseConnection = {
    executeQuery: run,
    streamQuery() {
      throw new Error('The store reads in pages, not streams');
    },
  };
  return {
    init: async () => {},
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    beginTransaction: refuse,
    commitTransaction: refuse,
    rollbackTransaction: refuse,
    destroy: async () => {},
  };
}
