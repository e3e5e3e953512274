// Orders of events that a running service cannot be made to meet, played out against the store.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { homeAt } from '../../src/config/home.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { keepTime } from '../../src/jobs/clock.js';
import { leaveLane, stepItem } from '../../src/jobs/item/step.js';
import { nextItem, openLanes } from '../../src/jobs/lanes.js';
import { jobSpec } from '../../src/jobs/spec.js';
import { submitJob } from '../../src/jobs/submit.js';
import type { Service } from '../../src/pipeline/runtime.js';
import { addTurn } from '../../src/sessions/submit.js';
import { pendingHeads, settleApproval, wakeCalls } from '../../src/store/approvals.js';
import { callsOfStep } from '../../src/store/calls.js';
import { findItem, updateItem } from '../../src/store/items.js';
import { getJob } from '../../src/store/jobs.js';
import { toJson } from '../../src/store/json.js';
import { openStore } from '../../src/store/store.js';
import { getTurn } from '../../src/store/turns.js';
import { newStoreLocation } from '../support/store.js';

const ITEM = 'job-1';

async function runningItem() {
  const cwd = mkdtempSync(join(tmpdir(), 'holdfast-waiting-'));
  const store = await openStore(newStoreLocation(cwd));
  onTestFinished(() => store.close().then(() => rmSync(cwd, { recursive: true })));
  const env = { HOME: cwd, HOLDFAST_MANAGED_SETTINGS: join(cwd, 'managed.json') };
  const service = { store, env, host: 'host', home: homeAt(cwd) } as unknown as Service;
  await submitJob(service, {
    id: 'job',
    spec: jobSpec.parse({ name: 'x', repo: cwd, isolation: 'none', task: { run: 'true' } }),
    items: [{ key: 'a' }],
    env,
    flags: {},
    settings: loadSettings({ cwd, flags: {}, env, holdfastHome: cwd }),
  });
  const job = await getJob(store.db, 'job');
  const lane = (await store.write((tx) => openLanes(tx, job))).unbegun[0]!;
  await store.write((tx) => nextItem(tx, lane));
  const { turn } = (await stepItem(service, ITEM)) as { turn: string };

  async function ask(turnId: string) {
    const callKey = (await callsOfStep(store.db, turnId, 0))[0]!.key;
    const row = { id: 'a', callKey, turnId, sessionId: 'job', rootId: 'job', groupId: 'g', createdAt: 0 };
    await store.write(({ db }) =>
      db
        .insertInto('approvals')
        .values({ ...row, status: 'pending', request: toJson({} as never) })
        .execute(),
    );
  }
  const answer = () =>
    store.write(async (tx) => {
      const heads = await pendingHeads(tx.db, {});
      await settleApproval(tx, heads[0]!, 'denied', { by: 'person' });
      await wakeCalls(tx, heads);
    });
  return { service, store, job, lane, turn, ask, answer };
}

it('an item that was answered keeps its lane, however often it is told to leave', async () => {
  const { service, store, turn, ask, answer } = await runningItem();
  await ask(turn);
  await answer();
  await leaveLane(service, ITEM);
  await leaveLane(service, ITEM);
  expect((await findItem(store.db, ITEM))?.status).toBe('running');
});

it("an item that comes back to its lane has the job's timer set again", async () => {
  const { service, store, lane, turn, ask, answer } = await runningItem();
  await ask(turn);
  await leaveLane(service, ITEM);
  await answer();
  await store.write(({ db }) => db.deleteFrom('outbox').execute());
  expect(await store.write((tx) => nextItem(tx, lane))).toBe(ITEM);
  expect(await store.db.selectFrom('outbox').select('mail').execute()).toEqual([
    { mail: toJson({ action: 'rouse', job: 'job' }) },
  ]);
});

it("an item's time does not run out while its sub-agent waits for a person", async () => {
  const { store, job, turn, ask } = await runningItem();
  const isStoppedWhenDue = () =>
    store.write(async (tx) => {
      await updateItem(tx, ITEM, { deadline: 1 });
      await keepTime(tx, job, true);
      return (await getTurn(tx.db, turn)).cancelReason !== null;
    });
  await store.write(async (tx) => {
    const agent = { id: 'agent', rootId: 'job', host: 'host', workspace: '/', cwd: '/', createdAt: 0 };
    await tx.db.insertInto('sessions').values(agent).execute();
    await tx.db.insertInto('descendants').values({ turnId: turn, sessionId: 'agent' }).execute();
    const calls = [{ id: 'c', name: 'Bash', input: {} }];
    await addTurn(tx, { id: 'below', sessionId: 'agent', request: { flags: {} }, calls, env: {} });
  });
  await ask('below');
  expect(await isStoppedWhenDue()).toBe(false);
  await store.write(({ db }) => db.deleteFrom('approvals').execute());
  expect(await isStoppedWhenDue()).toBe(true);
});
