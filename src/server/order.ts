import { sql, type SelectQueryBuilder, type SqlBool } from 'kysely';
import { z } from 'zod';
import type { Tables } from '../store/tables.js';

export const order = z.enum(['id', 'oldest', 'newest']);

/** Sorts a list, and starts it after the row with this id. */
export function inOrder<Table extends 'jobs' | 'sessions', Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  table: Table,
  asked: { order: z.output<typeof order>; after?: string },
): SelectQueryBuilder<Tables, Table, Row> {
  const columns = (asked.order === 'id' ? ['id'] : ['createdAt', 'id']).map((name) => sql.ref(name));
  const isFalling = asked.order === 'newest';
  const sorted = columns.reduce((it, column) => it.orderBy(column, isFalling ? 'desc' : 'asc'), query);
  if (asked.after === undefined) return sorted;
  const last =
    asked.order === 'id'
      ? sql`${asked.after}`
      : sql`select ${sql.join(columns)} from ${sql.table(table)} where id = ${asked.after}`;
  return sorted.where(sql<SqlBool>`(${sql.join(columns)}) ${sql.raw(isFalling ? '<' : '>')} (${last})`);
}
