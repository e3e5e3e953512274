// The index knows which texts have each term. Whether they follow one another is then read from those texts alone.
import { sql, type RawBuilder, type SqlBool } from 'kysely';
import { needleOf, type Phrase } from '../../text/search-terms.js';
import { isShared } from '../clock.js';
import { selectMany } from '../queries.js';
import type { Db } from '../store.js';

/** A condition on `sessions`: its name, its title or one of its messages has the phrase. */
export function hasPhrase(db: Db, phrase: Phrase): RawBuilder<SqlBool> {
  return sql<SqlBool>`exists (select 1 from search_texts where session_id = sessions.id and ${matches(db, phrase)})`;
}

/** For each of these sessions, the first of its messages that has the phrase. */
export const firstMatches = selectMany((db, sessionIds: string[], phrase: Phrase) =>
  db
    .selectFrom('searchTexts')
    .select(({ fn }) => ['sessionId', fn.min('position').as('position')])
    .where('sessionId', 'in', sessionIds)
    .where('position', '>=', 0)
    .where(matches(db, phrase))
    .groupBy('sessionId'),
);

function matches(db: Db, phrase: Phrase): RawBuilder<SqlBool> {
  const hasTerms = isShared(db)
    ? sql<SqlBool>`lexemes @@ ${tsquery(phrase)}::tsquery`
    : // The plus keeps SQLite from going through all of the index's matches again for each session.
      sql<SqlBool>`+search_texts.id in (select rowid from search_index where search_index match ${ftsQuery(phrase)})`;
  if (phrase.terms.length === 1) return hasTerms;
  return sql<SqlBool>`${hasTerms} and ${sql.raw(isShared(db) ? 'strpos' : 'instr')}(terms, ${needleOf(phrase)}) > 0`;
}

function tsquery(phrase: Phrase): string {
  return allOf(phrase, (term) => `'${term.replace(/['\\]/g, '$&$&')}'`, ':*').join(' & ');
}

function ftsQuery(phrase: Phrase): string {
  return allOf(phrase, (term) => `"${term.replaceAll('"', '""')}"`, '*').join(' AND ');
}

function allOf({ terms, isPrefix }: Phrase, quote: (term: string) => string, prefixMark: string): string[] {
  const last = terms.length - 1;
  return [...new Set(terms.map((term, at) => quote(term) + (isPrefix && at === last ? prefixMark : '')))];
}
