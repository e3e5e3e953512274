// The ledger and its report, on a store alone.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { reportUsage } from '../../src/budgets/usage-report.js';
import { usageQuery } from '../../src/contract/usage.js';
import { createSession } from '../../src/lifecycle/submit.js';
import { readProgram, submitScript } from '../../src/scripts/submit.js';
import { toJson } from '../../src/store/json.js';
import { createSpending } from '../../src/store/migrations/035-spending.js';
import { addTotals } from '../../src/store/models.js';
import { openStore } from '../../src/store/open.js';
import { getScript } from '../../src/store/scripts.js';
import { getSession } from '../../src/store/sessions.js';
import { addSpending } from '../../src/store/spending.js';
import type { Store } from '../../src/store/store.js';
import { describeCost } from '../../src/text/usage-wording.js';
import { newStoreLocation, TEAM_KEY } from '../support/store.js';

const ONE = {
  steps: 1,
  requests: 1,
  inputTokens: 1000,
  outputTokens: 100,
  cacheReadTokens: 10,
  cacheWriteTokens: 1,
  nanos: 1e8,
  unpriced: 0,
  estimated: 0,
};
const PAYER = { model: 'a/one', project: '/shop', job: '', jobKind: '' as const, jobName: toJson('') };
const NOW = '2026-11-10T12:00:00Z';
let store: Store;
const folder = mkdtempSync(join(tmpdir(), 'holdfast-usage-'));

beforeAll(async () => void (store = await openStore(newStoreLocation(folder), { env: TEAM_KEY })));
afterEach(() => store.write(({ db }) => db.deleteFrom('spending').execute()));
afterAll(async () => {
  await store.close();
  rmSync(folder, { recursive: true });
});

const spend = (at: string, payer = {}, totals = {}) =>
  store.write((tx) => addSpending(tx, { ...PAYER, ...payer }, { ...ONE, ...totals }, Date.parse(at)));
const report = (query = {}) => reportUsage(store.db, usageQuery.parse(query), Date.parse(NOW));
const days = async (query: object) =>
  (await report({ since: 'all', ...query })).rows.map(({ day, requests }) => `${day} ${requests}`);

test.each([
  ['UTC', '2026-06-01T00:00:00Z', '2026-05-31', '2026-06-01'],
  ['Asia/Kathmandu', '2026-05-31T18:15:00Z', '2026-05-31', '2026-06-01'],
  ['Pacific/Kiritimati', '2026-05-31T10:00:00Z', '2026-05-31', '2026-06-01'],
  // The ends of a day of 23 hours and of one of 25, and a day with no midnight.
  ['America/New_York', '2026-03-09T04:00:00Z', '2026-03-08', '2026-03-09'],
  ['America/New_York', '2026-11-02T05:00:00Z', '2026-11-01', '2026-11-02'],
  ['America/Santiago', '2026-09-06T04:00:00Z', '2026-09-05', '2026-09-06'],
])('in %s a day begins at %s', async (timeZone, midnight, before, after) => {
  await spend('2025-01-15T12:00:00Z', { model: 'a/old' });
  await spend(new Date(Date.parse(midnight) - 1).toISOString());
  await spend(midnight);
  await spend(midnight);
  const query = { timeZone, model: PAYER.model };
  expect(await days(query)).toEqual([`${after} 2`, `${before} 1`]);
  expect(await days({ ...query, since: after })).toEqual([`${after} 2`]);
  expect(await days({ ...query, until: after })).toEqual([`${before} 1`]);
});

test('7d is seven whole days that end with today', async () => {
  for (const at of ['2026-11-03T23:59:00Z', '2026-11-04T00:00:00Z', NOW]) await spend(at);
  expect(await days({ since: '7d' })).toEqual(['2026-11-10 1', '2026-11-04 1']);
  expect((await report({ since: '1w' })).since).toBe('2026-11-04');
});

test('the dearest come first, and the total includes the rows past the limit', async () => {
  expect(await report()).toMatchObject({ rows: [], omitted: 0, total: { requests: 0, cost: 0 } });
  await spend(NOW);
  await spend(NOW, { model: 'a/two' }, { nanos: 2e8, inputTokens: 3e9 });
  await spend(
    NOW,
    { project: `/${'long/'.repeat(800)}`, job: 'j', jobKind: 'job', jobName: toJson('a\0b') },
    { nanos: 1 },
  );
  const cut = await report({ by: 'model,project', limit: 2 });
  expect(cut.rows.map(({ model, project }) => `${model} ${project}`)).toEqual(['a/two /shop', 'a/one /shop']);
  expect(cut).toMatchObject({
    omitted: 1,
    total: { requests: 3, inputTokens: 3e9 + 2000, cost: 0.300000001 },
  });
  expect((await report({ by: 'job,day', job: 'j' })).rows).toMatchObject([
    { day: '2026-11-10', job: 'j', jobName: 'a\0b', tokens: 1111 },
  ]);
});

test('a cost that leaves out requests never passes for the whole', async () => {
  await spend(NOW);
  await spend(NOW, { model: 'b/unpriced' }, { nanos: 0, unpriced: 1 });
  await spend(NOW, { model: 'c/cheap' }, { nanos: 5 });
  await spend(NOW, { model: 'd/free' }, { nanos: 0 });
  const { rows, total } = await report({ by: 'model' });
  expect([...rows, total].map(describeCost)).toEqual(['0.10', '<0.01', 'no price', '0.00', '0.10+']);
});

test.each([
  [{ timeZone: 'Mars/Olympus' }, 'is not a time zone'],
  [{ since: '12h' }, 'such as 7d'],
  [{ since: '2026-02-30' }, 'must be a date'],
  [{ by: 'week' }, 'must be some of day'],
  [{ until: '2026-01-01' }, 'must be after since (2026-10-12)'],
])('%j is refused', async (query, message) => {
  await expect((async () => report(query))()).rejects.toThrow(message);
});

test('an upgrade keeps what was spent before, and counts a sub-agent once', async () => {
  const program = readProgram(`export const meta = { name: 'audit', description: 'b' };`, undefined);
  await store.write(async (tx) => {
    await createSession(tx, { id: 'root', host: 'h', workspace: '/shop' });
    const child = { ...(await getSession(tx.db, 'root')), id: 'child', parentId: 'root' };
    await tx.db.insertInto('sessions').values(child).execute();
    await submitScript(tx, {
      id: 'run',
      host: 'h',
      program,
      workspace: '/shop',
      env: {},
      request: { flags: {} },
    });
    await addTotals(tx, { id: 'above', sessionId: 'root' }, { ...ONE, requests: 3, nanos: 3e8 });
    await addTotals(tx, { id: 'below', sessionId: 'child' }, ONE);
    await addTotals(tx, { id: (await getScript(tx.db, 'run')).turnId, sessionId: 'run' }, ONE);
    await tx.db.schema.dropTable('spending').execute();
    await createSpending(tx.db);
  });
  expect((await report({ since: 'all', by: 'model,project,job' })).rows).toMatchObject([
    { model: undefined, project: '/shop', job: undefined, requests: 3 },
    { job: 'run', jobKind: 'script', jobName: 'audit', requests: 1 },
  ]);
});
