// Listing and searching 20,000 sessions through the API, on each store, and what indexing adds to a message.
import { toJson } from '../src/store/json.js';
import { headingOf, indexMessage } from '../src/store/search/indexing.js';
import { purgeIndex } from '../src/store/search/purge.js';
import { searchedText } from '../src/store/search/searched-text.js';
import { deleteTree } from '../src/store/session-trees.js';
import type { Store, Tx } from '../src/store/store.js';
import type { MessagesTable } from '../src/store/tables/sessions.js';
import { userText } from '../src/store/transcript.js';
import { indexedForm } from '../src/text/search-terms.js';
import { startLoneApi } from '../tests/server/lone-api.js';
import { createDatabase, psql, startPostgres } from '../tests/support/postgres.js';
import { median, SCALE } from './support/rig.js';

const SESSIONS = Math.ceil(20_000 * SCALE);
const MESSAGES = 6;
const WORDS = 60;
const BATCH = 200;
const RARE_IN = 5;

/** Each search, and how many sessions its first page must have. */
const SEARCHES: [label: string, search: string | undefined, count: number][] = [
  ['The plain list', undefined, 20],
  ['A rare word', 'axolotl', RARE_IN],
  ['A word in every message', 'the', 20],
  ['A word in none', 'narwhal', 0],
  ['A common and a rare word', 'the axolotl', RARE_IN],
  ['A path', 'src/billing/module-7.ts', 20],
  ['Common words in an order that never occurs', '"src the"', 0],
];

export async function run(): Promise<void> {
  await measure('SQLite', undefined);
  const postgres = await startPostgres();
  await measure('PostgreSQL', createDatabase(postgres.url)).finally(() => postgres.dispose());
}

async function measure(name: string, url: string | undefined): Promise<void> {
  const api = await startLoneApi({ HOLDFAST_DATABASE_URL: url });
  try {
    for (let from = 0; from < SESSIONS; from += BATCH) await api.store.write((tx) => seed(tx, from));
    // As PostgreSQL's autovacuum does on a store that grows over time.
    if (url) psql(url, 'analyze');
    console.log(`${name}, ${SESSIONS} sessions of ${MESSAGES} messages of ${WORDS} words:`);
    for (const [label, search, count] of SEARCHES) {
      const ms = await times(5, async () => {
        const { sessions } = await api.client.sessions.page({
          search,
          top: true,
          order: 'active',
          limit: 20,
        });
        if (sessions.length !== count) throw new Error(`${label} found ${sessions.length}, not ${count}`);
      });
      console.log(`  ${label}: ${median(ms).toFixed(0)} ms, at worst ${Math.max(...ms).toFixed(0)} ms`);
    }
    await measureWrites(api.store);
  } finally {
    await api.stop();
  }
}

async function measureWrites(store: Store): Promise<void> {
  const commit = (work: (tx: Tx) => Promise<unknown>) => () =>
    store.write((tx) => ((tx.maySyncLater = true), work(tx)));
  const bare = await times(
    300,
    commit(async () => {}),
  );
  const indexed = await times(
    300,
    commit((tx) => indexMessage(tx, messageOf(1, 1))),
  );
  console.log(`  Indexing a message: ${(median(indexed) - median(bare)).toFixed(2)} ms`);
  const [deleting = 0] = await times(1, async () => {
    await store.write((tx) => deleteTree(tx, 's0'));
    await purgeIndex(store);
  });
  console.log(`  Deleting a session's rows and words: ${deleting.toFixed(0)} ms`);
}

/** Many rows a statement, since a turn for each session would take an hour. */
async function seed({ db }: Tx, from: number): Promise<void> {
  const numbers = Array.from({ length: Math.min(BATCH, SESSIONS - from) }, (_, at) => from + at);
  const sessions = numbers.map((at) => {
    const [id, cwd] = [`s${at}`, `/projects/${at % 50}`];
    return {
      id,
      rootId: id,
      host: 'h',
      workspace: cwd,
      cwd,
      title: toJson(id),
      createdAt: at,
      lastActiveAt: at,
    };
  });
  const messages = numbers.flatMap((at) =>
    Array.from({ length: MESSAGES }, (_, position) => messageOf(at, position)),
  );
  const texts = sessions.map(({ id }) => headingOf(id));
  for (const row of messages)
    texts.push({
      sessionId: row.sessionId,
      position: row.position,
      terms: indexedForm(await searchedText(db, row)),
    });
  await db.insertInto('sessions').values(sessions).execute();
  await db.insertInto('messages').values(messages).execute();
  await db.insertInto('searchTexts').values(texts).execute();
}

/** A few words are very common and most are rare, as in real text. The rare word is in the oldest sessions. */
function messageOf(at: number, position: number): MessagesTable {
  const words = Array.from({ length: WORDS }, () => `w${Math.floor(50_000 ** Math.random()).toString(36)}`);
  const rare = at < RARE_IN && position === 3 ? 'axolotl' : '';
  const text = `the ${words.join(' ')} src/billing/module-${at % 100}.ts ${rare}`;
  const place = { sessionId: `s${at}`, turnId: `t${at}`, position };
  return { ...place, byPerson: 1, resultsOf: null, message: toJson(userText([text])) };
}

async function times(count: number, work: () => Promise<unknown>): Promise<number[]> {
  const taken: number[] = [];
  while (taken.length < count) {
    const start = performance.now();
    await work();
    taken.push(performance.now() - start);
  }
  return taken;
}
