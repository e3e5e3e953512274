import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, it, onTestFinished } from 'vitest';
import { addTurn, createSession } from '../../src/lifecycle/submit.js';
import { findExcerpts } from '../../src/sessions/search.js';
import { updateCall } from '../../src/store/calls.js';
import { isShared } from '../../src/store/clock.js';
import { fromJson, toJson } from '../../src/store/json.js';
import { sessionsPage } from '../../src/store/lists.js';
import { createSearch } from '../../src/store/migrations/034-search.js';
import { openStore } from '../../src/store/open.js';
import { setTitle } from '../../src/store/search/indexing.js';
import { purgeIndex } from '../../src/store/search/purge.js';
import { deleteTree } from '../../src/store/session-trees.js';
import { getSession } from '../../src/store/sessions.js';
import { findDamage } from '../../src/store/soundness.js';
import type { Store } from '../../src/store/store.js';
import { appendMessage, userText } from '../../src/store/transcript.js';
import { getTurn } from '../../src/store/turns.js';
import { parseSearch } from '../../src/text/search-terms.js';
import { titleFrom } from '../../src/text/title.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';

const BACK_ENDS = [
  { name: 'SQLite', locate: () => join(scratch(), 'store.db') },
  ...(missingPostgres() ? [] : [{ name: 'PostgreSQL', locate: () => createDatabase() }]),
];

async function open(location: string) {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

/** A session with one call, whose output is `output`, and then these messages from a person. */
function seed(store: Store, id: string, said: string[], output = '') {
  return store.write(async (tx) => {
    await createSession(tx, { id, host: 'h', workspace: '/w' });
    const call = { id: 'c', name: 'Bash', input: { command: `make ${id}-target` } };
    await addTurn(tx, { id: `t${id}`, sessionId: id, env: {}, request: { flags: {} }, calls: [call] });
    const turn = await getTurn(tx.db, `t${id}`);
    await updateCall(tx, `t${id}.0.0`, { result: toJson({ content: output }) as never });
    await appendMessage(tx, turn, { role: 'assistant', content: [{ type: 'tool_use', ...call }] });
    await appendMessage(tx, turn, userText([]), { resultsOf: 0 });
    for (const text of said) await appendMessage(tx, turn, userText([text]), { byPerson: true });
  });
}

async function search({ db }: Store, text: string) {
  const found = await sessionsPage(db, { order: 'id', limit: 200, phrases: parseSearch(text) });
  return found.map(({ id }) => id).join(' ');
}

const SAID = {
  a: [
    'Fix the Café invoice in src/billing/invoice_total.ts',
    "It's 100% broken: computeVatRate() ≠ C:\\tax 🎉",
  ],
  b: ['The total of the invoice is 1000 in billing src', 'Use --force-with-lease OR NOT, "near" *.md'],
  c: ['東京都の請求書を直して', 'Привет, ОТЧЁТ 한국어를 ＦＵＬＬ \0 \ud800 ' + 'x'.repeat(5000)],
  d: ['京の東'],
};
const FOUND = {
  invoice: 'a b',
  INVOI: 'a b',
  '"invoi"': '',
  voice: '',
  'cafe broken': 'a',
  'cafe lease': '',
  'billing, invoice?': 'a b',
  invoice_total: 'a',
  'billing/invoice_total.ts': 'a',
  '"total of the"': 'b',
  '"the of total"': '',
  '100%': 'a',
  '%': 'a',
  '*': 'b',
  '*.md': 'b',
  '"': 'b',
  "it's": 'a',
  "'": 'a',
  'c:\\tax': 'a',
  '\\': 'a',
  '--force': 'b',
  '-invoice': '',
  'OR NOT': 'b',
  'NEAR(a b)': '',
  "'); drop table sessions; --": '',
  'a:* & !b | <->': '',
  computevatrate: 'a',
  vat: 'a',
  '🎉': 'a',
  東京: 'c',
  東: 'c d',
  請求書: 'c',
  отчет: 'c',
  한국어: 'c',
  full: 'c',
  ['x'.repeat(200)]: 'c',
  'b-target': 'b',
  econnrefused: 'a',
  lastline: 'a',
  middle: '',
};
const OUTPUT = `\u001b[31mECONNREFUSED\u001b[0m ${'. '.repeat(1000)} middle ${'. '.repeat(1000)} lastline`;

async function seedAll(store: Store) {
  for (const [id, said] of Object.entries(SAID)) await seed(store, id, said, id === 'a' ? OUTPUT : '');
}

async function searchAll(store: Store) {
  const found: Record<string, string> = {};
  for (const text of Object.keys(FOUND)) found[text] = await search(store, text);
  return found;
}

describe.each(BACK_ENDS)('search on $name', ({ locate }) => {
  it('takes any text as text, and shows where it was found', async () => {
    const store = await open(locate());
    await seedAll(store);
    expect(await searchAll(store)).toEqual(FOUND);
    for (const [text, ids] of Object.entries(FOUND).filter(([, some]) => some !== '')) {
      const excerpts = await findExcerpts(store.db, Object.keys(SAID), parseSearch(text));
      expect([...excerpts.keys()], text).toEqual(expect.arrayContaining(ids.split(' ')));
    }
    expect((await findExcerpts(store.db, ['a'], parseSearch('cafe'))).get('a')).toEqual({
      before: 'Fix the ',
      text: 'Café',
      after: ' invoice in src/billing/invoice_total.ts',
    });
  });

  it('finds a session by its latest title only, and not once it is deleted', async () => {
    const store = await open(locate());
    await seed(store, 'nightly-build', ['First words', 'Later words']);
    expect(fromJson((await getSession(store.db, 'nightly-build')).title)).toBe('First words');
    for (const title of ['Walrus', 'Penguin'])
      await store.write((tx) => setTitle(tx, 'nightly-build', title));
    expect([await search(store, 'walrus'), await search(store, 'penguin later')]).toEqual([
      '',
      'nightly-build',
    ]);
    await store.write((tx) => deleteTree(tx, 'nightly-build'));
    await seed(store, 'nightly-build', ['Another']);
    expect(await search(store, 'later')).toBe('');
  });

  it('is filled for older sessions by its migration', async () => {
    const store = await open(locate());
    await seedAll(store);
    // More than a page of the migration's reading.
    await seed(store, 'long', [...Array.from({ length: 120 }, (_, at) => `line ${at}`), 'zebra']);
    await store.write(async ({ db }) => {
      for (const statement of [
        `update turns set finished_at = 42`,
        'drop table search_texts',
        ...(isShared(db) ? [] : ['drop table search_index']),
        'drop index sessions_last_active_at',
        'alter table sessions drop column title',
        'alter table sessions drop column last_active_at',
      ])
        await sql.raw(statement).execute(db);
      await createSearch(db);
    });
    expect(await searchAll(store)).toEqual(FOUND);
    expect(await search(store, 'zebra')).toBe('long');
    expect(
      await store.db.selectFrom('sessions').select(['title', 'lastActiveAt']).where('id', '=', 'a').execute(),
    ).toEqual([{ title: toJson(SAID.a[0]), lastActiveAt: 42 }]);
  });
});

it("leaves no word of a deleted session in SQLite's file, which stays sound", async () => {
  const file = join(scratch(), 'store.db');
  const store = await open(file);
  // The index stores only how a term differs from the one before it, so the test looks for a word's end.
  const isInFile = async () => {
    await sql`pragma wal_checkpoint(truncate)`.execute(store.db);
    return readFileSync(file).includes('uniquesecret');
  };
  const words = (from: number) => Array.from({ length: 9000 }, (_, at) => `w${(from + at) * 7919}`).join(' ');
  await seed(store, 'doomed', ['zzuniquesecret']);
  // Enough for a merge of several rounds.
  await seed(
    store,
    'kept',
    [0, 1, 2, 3, 4, 5, 6, 7, 8].map((at) => words(at * 9000)),
  );
  await store.write((tx) => deleteTree(tx, 'doomed'));
  expect(await isInFile()).toBe(true);
  await purgeIndex(store);
  expect(await isInFile()).toBe(false);
  expect([await search(store, 'w7919'), findDamage(file)]).toEqual(['kept', undefined]);
});

it.each([
  ['  # Fix the\r\nbuild\r\n\r\nIt fails on main.', 'Fix the build'],
  ['---\n\n\u001b[31mRed\u001b[0m \u202etext', 'Red text'],
  ['word '.repeat(40), `${'word '.repeat(15).trim()}…`],
  ['🎉'.repeat(50), `${'🎉'.repeat(39)}…`],
  [' \n', undefined],
])('the title of %j', (prompt, title) => {
  expect(titleFrom(prompt)).toBe(title);
});
