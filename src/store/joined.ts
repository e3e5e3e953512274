// Several tables' whole rows from one statement, though their columns have the same names.
import { sql, type AliasedRawBuilder, type Expression, type RawBuilder } from 'kysely';
import { PART } from './names.js';

/**
 * In a list of selections, gathers the columns that follow into an object with this name, up to the next part. It is
 * null if `key` is, as it is when a left join finds nothing. Kysely cannot tell the type of such a row.
 */
export function part(name: string, key: string): AliasedRawBuilder<unknown, string> {
  return sql.ref(key).as(`${PART}${name}`);
}

/** 1 if the query finds a row, or else 0. SQLite has no booleans. */
export function anyRow(query: Expression<unknown>): RawBuilder<number> {
  return sql<number>`case when exists ${query} then 1 else 0 end`;
}

/** For a subquery that only has to find a row. */
export const ONE: AliasedRawBuilder<number, 'one'> = sql<number>`1`.as('one');
