import { expect, test } from 'vitest';
import { finishTurn } from '../../src/lifecycle/finish.js';
import { addTurn, submitTurn } from '../../src/lifecycle/submit.js';
import { createSchedule, deleteSchedulesOf } from '../../src/schedules/records.js';
import { findDocument, saveDocument } from '../../src/store/documents.js';
import { eraseUnneeded } from '../../src/store/erasure.js';
import { toJson } from '../../src/store/json.js';
import { getSession } from '../../src/store/sessions.js';
import { getTurn } from '../../src/store/turns.js';
import { beginTurn } from '../../src/turns/begin.js';
import { storedSession } from '../tasks/in-process.js';

const ALL_IS_OLD = Number.MAX_SAFE_INTEGER;
const env = { TOKEN: 'hush' };

test('a schedule keeps its environment, and one that was erased comes back with the next turn that brings it', async () => {
  const { store, tools } = await storedSession();
  const submit = () =>
    store.write((tx) =>
      submitTurn(tx, 'host', { session: 'cron', defaultCwd: '/', env, request: { flags: {} }, calls: [] }),
    );
  const turn = await getTurn(store.db, await submit());
  const context = tools.context({ caller: { session: 'cron', turn: turn.id } });
  await store.write(async (tx) => {
    await createSchedule(tx, { cron: '@daily', timeZone: 'UTC', work: { calls: [] } }, context);
    await finishTurn(tx, turn, 'completed');
  });
  expect(await eraseUnneeded(store, ALL_IS_OLD)).toBe(0);

  await store.write((tx) => deleteSchedulesOf(tx, 'cron'));
  expect(await eraseUnneeded(store, ALL_IS_OLD)).toBe(1);
  expect(await findDocument(store.db, turn.environment)).toBeUndefined();
  await submit();
  expect(await findDocument(store.db, turn.environment)).toEqual(env);
});

test("a sub-agent's settings stay for the retention, and without them it does not run", async () => {
  const { service, store, turn } = await storedSession();
  await store.write(async (tx) => {
    const settings = await saveDocument(tx, { env });
    const agent = toJson({ type: 'general', depth: 1, reports: 'note', settings }) as never;
    const session = { ...(await getSession(tx.db, 's')), id: 'agent', parentId: 's', agent };
    await tx.db.insertInto('sessions').values(session).execute();
    await finishTurn(tx, await getTurn(tx.db, turn), 'completed');
  });
  expect(await eraseUnneeded(store, 0)).toBe(0);
  expect(await eraseUnneeded(store, ALL_IS_OLD)).toBe(1);

  const request = { prompt: '', flags: {} };
  await store.write((tx) => addTurn(tx, { id: 't_late', sessionId: 'agent', env: {}, request, calls: [] }));
  await beginTurn(service, await getTurn(store.db, 't_late'), await getSession(store.db, 'agent'));
  expect(await getTurn(store.db, 't_late')).toMatchObject({
    status: 'failed',
    ending: expect.stringContaining('Start a new agent'),
  });
});
