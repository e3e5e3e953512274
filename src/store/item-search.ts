import { sql, type RawBuilder, type SqlBool } from 'kysely';

export interface ItemSearch {
  search?: string;
  /** Only earlier items, the nearest first. */
  before?: number;
}

/**
 * For a query of `items`: the key has every word, in any case of A to Z. In a job with `repos`, whose keys are shown
 * as REPO:KEY, a word may be in either part; `repos` has their ids and names.
 */
export function hasWords(
  search: string,
  repos: readonly { id: string; name: string }[] = [],
): RawBuilder<SqlBool> {
  const words = search.split(repos.length > 0 ? /[\s:]+/ : /\s+/).filter(Boolean);
  const tests = words.map((word) => {
    // Keys are stored as JSON, so the word is escaped as they are.
    const pattern = `%${JSON.stringify(word).slice(1, -1).replace(/[!%_]/g, '!$&')}%`;
    const inKey = sql`lower(${sql.ref('items.key')}) like lower(${pattern}) escape '!'`;
    const named = repos.filter(({ name }) => name.toLowerCase().includes(word.toLowerCase()));
    // As literals, since a statement takes only so many parameters.
    const ids = sql.join(named.map(({ id }) => sql.lit(id)));
    return named.length === 0 ? inKey : sql`(${inKey} or ${sql.ref('items.jobId')} in (${ids}))`;
  });
  return sql`(${sql.join([sql`1 = 1`, ...tests], sql` and `)})`;
}
