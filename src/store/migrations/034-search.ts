import { sql } from 'kysely';
import { indexedForm } from '../../text/search-terms.js';
import { isShared } from '../clock.js';
import { fromJson, toJson } from '../json.js';
import { headingOf, titleIn } from '../search/indexing.js';
import { searchedText } from '../search/searched-text.js';
import type { Db } from '../store.js';
import type { MessagesTable } from '../tables/sessions.js';
import { createTable, integer, ownedBy, serial, text } from './columns.js';

const POSTGRES_INDEX = [
  `alter table search_texts add column lexemes tsvector
   generated always as (array_to_tsvector(string_to_array(btrim(terms), ' '))) stored`,
  'create index search_index on search_texts using gin (lexemes)',
];

// Only a space ends a term.
const SQLITE_INDEX = [
  `create virtual table search_index using fts5(terms, content = search_texts, content_rowid = id, detail = none,
   columnsize = 0, tokenize = "ascii tokenchars '!""#$%&''()*+,-./:;<=>?@[\\]^_\`{|}~'")`,
  `create trigger search_texts_added after insert on search_texts begin
   insert into search_index (rowid, terms) values (new.id, new.terms); end`,
  `create trigger search_texts_deleted after delete on search_texts begin
   insert into search_index (search_index, rowid, terms) values ('delete', old.id, old.terms); end`,
];

const PAGE = 100;

export async function createSearch(db: Db): Promise<void> {
  const sessions = db.schema.alterTable('sessions');
  await sessions.addColumn('title', 'text').execute();
  await sessions.addColumn('lastActiveAt', 'bigint', (column) => column.notNull().defaultTo(0)).execute();
  await sql`update sessions set last_active_at = coalesce(
    (select max(coalesce(finished_at, created_at)) from turns where session_id = sessions.id), created_at)`.execute(
    db,
  );
  await db.schema
    .createIndex('sessions_lastActiveAt')
    .on('sessions')
    .columns(['lastActiveAt', 'id'])
    .execute();
  await createTable(
    db,
    'searchTexts',
    { id: serial, sessionId: ownedBy('sessions.id'), position: integer, terms: text },
    { indexes: [['sessionId', 'position']] },
  );
  for (const statement of isShared(db) ? POSTGRES_INDEX : SQLITE_INDEX) await sql.raw(statement).execute(db);
  await indexOldSessions(db);
}

async function indexOldSessions(db: Db): Promise<void> {
  const titles = new Map<string, string | undefined>();
  for await (const page of messagesOfRoots(db)) {
    const texts = [];
    for (const { label, ...row } of page) {
      const { sessionId, position } = row;
      titles.set(sessionId, titles.get(sessionId) ?? label ?? titleIn(row));
      const terms = indexedForm(await searchedText(db, row));
      if (terms.trim() !== '') texts.push({ sessionId, position, terms });
    }
    if (texts.length > 0) await db.insertInto('searchTexts').values(texts).execute();
  }
  for (const [id, title] of titles) {
    await db.insertInto('searchTexts').values(headingOf(id, title)).execute();
    if (title) await db.updateTable('sessions').set('title', toJson(title)).where('id', '=', id).execute();
  }
}

async function* messagesOfRoots(db: Db): AsyncGenerator<(MessagesTable & { label?: string })[]> {
  for (let last = { sessionId: '', position: 0 }; ;) {
    const page = await db
      .selectFrom('messages')
      .innerJoin('sessions', 'sessions.id', 'messages.sessionId')
      .selectAll('messages')
      .select('sessions.label')
      .whereRef('sessions.id', '=', 'sessions.rootId')
      .where('sessions.id', '>=', last.sessionId)
      .where(sql<boolean>`(session_id, position) > (${last.sessionId}, ${last.position})`)
      .orderBy('sessionId')
      .orderBy('position')
      .limit(PAGE)
      .execute();
    yield page.map((row) => ({ ...row, label: fromJson(row.label) }));
    if (page.length < PAGE) return;
    last = page[PAGE - 1] ?? last;
  }
}
