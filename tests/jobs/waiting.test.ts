// Orders of events that a running service cannot be made to meet, played out against the store.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { clearRequest } from '../../src/budgets/clearance.js';
import { homeAt } from '../../src/config/home.js';
import { jobSpec } from '../../src/config/job-spec.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { setCommonFolder } from '../../src/git/worktree.js';
import { keepTime } from '../../src/jobs/clock.js';
import { resumeJob } from '../../src/jobs/control.js';
import { endJobsOn, takeItemsFrom } from '../../src/jobs/hosts/lose.js';
import { fillLane, openLanes } from '../../src/jobs/lanes.js';
import { leaveLane, stepLane } from '../../src/jobs/run-item/step.js';
import { submitJob } from '../../src/jobs/submit.js';
import { addTurn } from '../../src/lifecycle/submit.js';
import { tallyColumns } from '../../src/lifecycle/tally.js';
import type { TurnScope } from '../../src/runtime/scope.js';
import type { Service } from '../../src/runtime/service.js';
import { pendingHeads, settleApproval, updateApproval, wakeCalls } from '../../src/store/approvals.js';
import { callsOfStep } from '../../src/store/calls.js';
import { readEvents } from '../../src/store/events.js';
import { findItem, freshState, itemClaim, updateItem } from '../../src/store/items.js';
import { getJob, updateJob } from '../../src/store/jobs.js';
import { insertJournalEntry } from '../../src/store/journal.js';
import { fromJson, toJson } from '../../src/store/json.js';
import { openStore } from '../../src/store/open.js';
import { getSession } from '../../src/store/sessions.js';
import type { Store } from '../../src/store/store.js';
import { getTurn } from '../../src/store/turns.js';
import { LiveText } from '../../src/turns/model/live-text.js';
import { newStoreLocation } from '../support/store.js';
import { IDENTITY, sh } from './git/fixture.js';

const ITEM = 'job-1';
const parkTurn = async () => ({ next: 'park' }) as const;

async function runningItem(keys: object = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'holdfast-waiting-'));
  if ('isolation' in keys) sh(cwd, `git init -q; ${IDENTITY}; git commit -q --allow-empty -m first`);
  const store = await openStore(newStoreLocation(cwd));
  onTestFinished(() => store.close().then(() => rmSync(cwd, { recursive: true })));
  const env = { HOME: cwd, HOLDFAST_MANAGED_SETTINGS: join(cwd, 'managed.json') };
  const service = { store, env, host: 'host', home: homeAt(cwd) } as unknown as Service;
  const settings = loadSettings({ cwd, flags: {}, env, holdfastHome: cwd });
  await store.write(({ db }) =>
    db.insertInto('hosts').values({ id: 'host', name: 'host', pool: 'default', engine: '' }).execute(),
  );
  await submitJob(service, {
    id: 'job',
    spec: jobSpec.parse({ name: 'x', repo: cwd, isolation: 'none', task: { run: 'true' }, ...keys }),
    items: [{ key: 'a' }],
    shell: { env },
    flags: {},
    settings,
  });
  const job = await getJob(store.db, 'job');
  const lane = (await store.write((tx) => openLanes(tx, job))).unbegun[0]!;
  await stepLane(service, lane, parkTurn);
  const turn = fromJson((await findItem(store.db, ITEM))!.state).turn!;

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
  const stored = await getTurn(store.db, turn);
  const session = await getSession(store.db, stored.sessionId);
  const scope = {
    turn: stored,
    session,
    settings,
    state: {},
    request: JSON.parse(stored.request),
  } as TurnScope;
  const writingBy = (write: Store['write']) => ({ ...service, store: { ...store, write } });
  return { service, store, job, lane, turn, scope, ask, answer, writingBy };
}

it('a request that was on its way does not pause a job whose budget has just been raised', async () => {
  const { store, job, scope, writingBy } = await runningItem({ maxTokens: 10 });
  const service = writingBy(async (work) => {
    await store.write((tx) => resumeJob(tx, job, { maxTokens: 1000 }));
    return store.write(work);
  });
  const demand = { model: 'anthropic/x', steps: 1, inputTokens: 50, outputTokens: 50, leastOutputTokens: 50 };
  expect(await clearRequest(service, scope, 'key', demand)).toMatchObject({ next: 'request' });
  expect((await getJob(store.db, 'job')).status).toBe('running');
});

it("a model's words reach the log though each write has to be made again", async () => {
  const { store, scope, turn, writingBy } = await runningItem();
  const service = writingBy(async (work) => {
    const lost = store.write((tx) => work(tx).then(() => Promise.reject(new Error('lost'))));
    await expect(lost).rejects.toThrow('lost');
    return store.write(work);
  });
  const words = async () =>
    (await store.db.selectFrom('events').select('body').orderBy('id').execute()).flatMap(
      ({ body }) => JSON.parse(body).text ?? [],
    );
  const live = new LiveText(service, scope);
  live.add('one');
  await expect.poll(words).toEqual(['one']);
  expect((await getTurn(store.db, turn)).state).toContain('speaking');
  live.add('two');
  await service.store.write((tx) => live.keep(tx));
  expect(await words()).toEqual(['one', 'two']);
});

it('the next to redo is woken when the one before it is lost with its host', async () => {
  const { store, job } = await runningItem();
  const state = toJson({ ...freshState(), conflicts: 1 });
  const waiters = ['lost', 'alive'].map((host, index) => ({
    id: host,
    jobId: 'job',
    position: 2 + index,
    key: toJson(host),
    host,
    state,
    status: 'running' as const,
    waitsFor: 'redo' as const,
  }));
  await store.write(async (tx) => {
    await updateJob(tx, 'job', { pool: 'default' });
    await tx.db.insertInto('items').values(waiters).execute();
    await takeItemsFrom(tx, job, { jobId: 'job', host: 'lost', losses: 0 } as never, 'it was lost');
  });
  expect((await findItem(store.db, 'alive'))?.woken).toBe(1);
});

it('a host that was retired in the middle of a step starts nothing when it wakes', async () => {
  const { store, lane, writingBy } = await runningItem();
  await store.write((tx) => updateItem(tx, ITEM, { state: toJson(freshState()) }));
  let writes = 0;
  const service = writingBy(async (work) => {
    // The first takes the claim.
    if ((writes += 1) === 2) await store.write((tx) => endJobsOn(tx, 'host', 'it was retired'));
    return store.write(work);
  });
  expect(await stepLane(service, lane, parkTurn)).toEqual({ next: 'end' });
  expect(await store.db.selectFrom('turns').select('id').execute()).toHaveLength(1);
});

it('an item that was answered keeps its lane, however often it is told to leave', async () => {
  const { service, store, lane, turn, ask, answer } = await runningItem();
  await ask(turn);
  await answer();
  await leaveLane(service, lane);
  await leaveLane(service, lane);
  expect((await findItem(store.db, ITEM))?.status).toBe('running');
});

it("an item that was answered while its worker died in mid-save does not get the user's git configuration", async () => {
  const { service, store, lane, scope, turn, ask, answer } = await runningItem({ isolation: 'worktree' });
  const { workspace } = scope.session;
  await ask(turn);
  const key = itemClaim((await findItem(store.db, ITEM))!);
  await store.write((tx) => insertJournalEntry(tx, { key, owner: null, firstBoot: '' }));
  setCommonFolder(sh(workspace, 'git rev-parse --absolute-git-dir'), 'shared');
  await answer();
  await stepLane(service, lane, parkTurn);
  sh(workspace, 'git config user.name Task');
  expect(sh(service.home.root, 'git config user.name')).toBe('Ada');
});

it("an item that comes back to its lane has the job's timer set again", async () => {
  const { service, store, lane, turn, ask, answer } = await runningItem();
  await ask(turn);
  await leaveLane(service, lane);
  await answer();
  await store.write(({ db }) => db.deleteFrom('outbox').execute());
  expect(await store.write((tx) => fillLane(tx, lane))).toBe(true);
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

it("the job keeps a waiting item's reminders without giving it a lane, and sends those that it missed as one", async () => {
  const { store, job, turn, ask } = await runningItem();
  await ask(turn);
  const hour = 3_600_000;
  const createdAt = Date.now() - 3 * hour;
  const policies = [
    { from: 'platform', approvedBy: [], remindAfter: ['1h', '2h', '1d'] },
    {
      from: 'security',
      approvedBy: ['security-1'],
      remindAfter: '1h',
      escalate: { after: '2h', to: 'leads' },
    },
  ];
  await store.write(async (tx) => {
    await updateApproval(tx, 'a', { createdAt, ...tallyColumns({ policies }, createdAt) });
    await updateItem(tx, ITEM, { status: 'waiting' });
  });
  await store.write((tx) => keepTime(tx, job, false));
  expect(Math.round((await store.write((tx) => keepTime(tx, job, false)))! / hour)).toBe(21);
  const types = ['approval.reminded', 'approval.escalated'];
  expect(await readEvents(store.db, { types, after: 0, limit: 9 })).toMatchObject([{ groups: ['platform'] }]);
  expect((await findItem(store.db, ITEM))?.status).toBe('waiting');
});
