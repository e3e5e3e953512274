// Writes that run side by side on PostgreSQL. Each race is forced: one write is held open until the other has got as
// far as it can. All tests share one database, which two stores use as two hosts would.
import { once } from 'node:events';
import { sql } from 'kysely';
import pg from 'pg';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createActivities } from '../../src/activities/index.js';
import { clearRequest } from '../../src/budgets/clearance.js';
import { addHold, releaseHolds, waitFor } from '../../src/budgets/holds.js';
import { createHome } from '../../src/config/home.js';
import { jobSpec } from '../../src/config/job-spec.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { passOn } from '../../src/jobs/dependencies/gate.js';
import { fillLane, openLanes } from '../../src/jobs/lanes.js';
import { submitJob } from '../../src/jobs/submit.js';
import { cancelTurn } from '../../src/lifecycle/cancel.js';
import { finishTurn, turnTopic } from '../../src/lifecycle/finish.js';
import { addTurn, createSession, submitTurn } from '../../src/lifecycle/submit.js';
import { Keyring } from '../../src/models/keys/keyring.js';
import { builtinTools } from '../../src/registry/builtin.js';
import { addDescendant } from '../../src/store/agents.js';
import { audit } from '../../src/store/audit.js';
import { updateOpenCall } from '../../src/store/calls.js';
import { emit, lastEventId, readEvents } from '../../src/store/events.js';
import { findItem, itemsWith, updateItem } from '../../src/store/items.js';
import { getJob } from '../../src/store/jobs.js';
import { toJson } from '../../src/store/json.js';
import { addTotals, totalsOf } from '../../src/store/models.js';
import { openStore } from '../../src/store/open.js';
import { oldestOutboxMessages, post } from '../../src/store/outbox.js';
import { lock } from '../../src/store/scopes.js';
import { getSession, insertSession, updateSession } from '../../src/store/sessions.js';
import { getTurn, lastTurn, updateTurn } from '../../src/store/turns.js';
import { handOverDispatch, takeOverDispatch } from '../../src/worker/hand-over.js';
import { startMockModel } from '../support/mock-model/index.js';
import { createDatabase, missingPostgres, psql } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';

let url, a, b;

const reachOf = ({ locks }) => (!locks ? 'store' : locks.tree ? 'tree' : 'scope');
const root = (id) => ({ session: { id, rootId: id } });
const notice = (tx, id, text) => emit(tx, root(id), { type: 'notice', text });
const addSessions = (...ids) =>
  a.write(async (tx) => {
    for (const id of ids) await createSession(tx, { id, host: 'here', workspace: '/' });
  });
const addChild = (tx, id, parentId, agent = {}) =>
  insertSession(tx, {
    id,
    parentId,
    rootId: parentId,
    host: 'here',
    workspace: '/',
    cwd: '/',
    createdAt: 0,
    agent: toJson(agent),
  });
const startTurn = (tx, id, sessionId, request = {}, calls = []) =>
  addTurn(tx, { id, sessionId, env: {}, request: { flags: {}, ...request }, calls });
const wakes = async (id) =>
  (await oldestOutboxMessages(a.db, 1000, null))
    .map(({ mail }) => JSON.parse(mail))
    .filter((mail) => mail.action === 'wake' && mail.id === id);

async function waitingForLocks() {
  const { rows } = await sql`select count(*) from pg_stat_activity
    where datname = current_database() and wait_event_type = 'Lock'`.execute(b.db);
  return rows[0].count;
}

/** Resolves once `work` has run, in a write that stays open until `commit` is called. */
async function holdOpen(store, work, scope) {
  const gate = new EventTarget();
  const [worked, released] = [once(gate, 'worked'), once(gate, 'released')];
  const writing = store.write(async (tx) => {
    const result = await work(tx);
    await tx.db.selectNoFrom(sql`1`.as('sent')).execute();
    gate.dispatchEvent(new Event('worked'));
    await released;
    return result;
  }, scope);
  await Promise.race([worked, writing]);
  return { commit: () => (gate.dispatchEvent(new Event('released')), writing) };
}

/** Commits the held write once the other has either ended or is waiting for a lock. Returns the other's result. */
async function race(held, other) {
  let hasEnded = false;
  void Promise.allSettled([other]).then(() => (hasEnded = true));
  await expect.poll(async () => hasEnded || (await waitingForLocks()) > 0).toBe(true);
  const waited = !hasEnded;
  await held.commit();
  return { waited, result: await other };
}

/** A worker's parts without Temporal. `reaches` has the reach of each try of each write. */
function runtimeOn(opened, more = {}) {
  const reaches = [];
  const write = (work, scope) => opened.write((tx) => (reaches.push(reachOf(tx)), work(tx)), scope);
  const env = { ...process.env, ...more };
  const home = createHome({ HOLDFAST_HOME: scratch() });
  const log = pino({ level: 'silent' });
  const runtime = { store: { ...opened, write }, home, env, host: 'here', keys: new Keyring(env), log };
  runtime.tools = builtinTools(() => runtime);
  return { runtime, reaches };
}

async function addJob(runtime, id, keys, items, flags = {}) {
  const [cwd, { env }] = [scratch(), runtime];
  const settings = loadSettings({ cwd, flags, env, holdfastHome: runtime.home.root });
  const spec = jobSpec.parse({ name: id, repo: cwd, isolation: 'none', task: { run: 'true' }, ...keys });
  await submitJob(runtime, { id, spec, items, shell: { env }, flags, settings });
  const job = await getJob(a.db, id);
  return { job, settings, lanes: (await a.write((tx) => openLanes(tx, job))).unbegun };
}

const named = (count) => Array.from({ length: count }, (_, index) => ({ key: `n${index}` }));

describe.skipIf(missingPostgres())('scoped writes', () => {
  beforeAll(async () => {
    url = createDatabase();
    psql(url, `alter database ${new URL(url).pathname.slice(1)} set deadlock_timeout = 50`);
    [a, b] = [await openStore(url), await openStore(url)];
    const host = { id: 'here', name: 'here', pool: 'default', engine: '' };
    await a.write(({ db }) => db.insertInto('hosts').values(host).execute());
    await addSessions('one', 'two');
    await a.write((tx) => addChild(tx, 'one-child', 'one'));
  });
  afterAll(() => Promise.all([a.close(), b.close()]));

  it.each([
    [{ session: 'one' }, { session: 'two' }, false],
    [{ session: 'one' }, { session: 'one-child' }, false],
    [{ tree: 'one' }, { session: 'two' }, false],
    [{ session: 'one' }, { session: 'one' }, true],
    [{ session: 'one-child' }, { tree: 'one' }, true],
    [{ tree: 'one' }, { session: 'one-child' }, true],
    [{ session: 'one' }, undefined, true],
    [undefined, { host: 'here' }, true],
  ])('while %j is open, %j waits: %s', async (first, second, waits) => {
    const held = await holdOpen(a, async () => {}, first);
    const other = b.write(async () => {}, second);
    expect((await race(held, other)).waited).toBe(waits);
  });

  it('wait for the lock that the release before takes for every write', async () => {
    const old = new pg.Client(url);
    await old.connect();
    onTestFinished(() => old.end());
    await old.query(`begin; select pg_advisory_xact_lock(${0x686f6c64})`);
    const writing = a.write((tx) => notice(tx, 'one', 'after'), { session: 'one' });
    expect((await race({ commit: () => old.query('commit') }, writing)).waited).toBe(true);
  });

  it.each([
    ['its own session', (tx) => updateSession(tx, 'one', { cwd: '/a' }), ['scope']],
    ['another session', (tx) => updateSession(tx, 'one-child', { cwd: '/a' }), ['scope', 'tree']],
    ['another tree', (tx) => notice(tx, 'two', 'hello'), ['scope', 'tree', 'store']],
    ['a table of no scope', (tx) => audit(tx, { action: 'test', by: 'test' }), ['scope', 'store']],
    ['no row of such a table', ({ db }) => db.deleteFrom('grants').execute(), ['scope']],
    ['a row of one', ({ db }) => db.updateTable('hosts').set({ engine: '' }).execute(), ['scope', 'store']],
    ['anything by raw SQL', ({ db }) => sql`delete from grants`.execute(db), ['scope', 'store']],
  ])(
    'reach as far as it takes to change %s, even if the work catches errors',
    async (name, change, tries) => {
      const { runtime, reaches } = runtimeOn(a);
      const after = await lastEventId(a.db);
      const work = (tx) => notice(tx, 'one', name).then(() => change(tx).catch(() => {}));
      await runtime.store.write(work, { session: 'one' });
      expect(reaches).toEqual(tries);
      expect(await readEvents(a.db, { ...root('one'), after, limit: 9 })).toMatchObject([{ text: name }]);
    },
  );

  it('both take effect once after a deadlock', async () => {
    const after = await lastEventId(a.db);
    const { runtime, reaches } = runtimeOn(a);
    const crossing = (own, other) =>
      runtime.store.write(
        async (tx) => {
          await getSession(tx.db, own);
          arrived.add(own);
          await expect.poll(() => arrived.size).toBe(2);
          lock(tx, 'session', other);
          await notice(tx, other, own);
        },
        { session: own },
      );
    const arrived = new Set();
    await Promise.all([crossing('one', 'two'), crossing('two', 'one')]);
    expect(reaches).toEqual(['scope', 'scope', 'store']);
    expect(
      (await readEvents(a.db, { after, limit: 9 }))
        .map(({ text }) => text)
        .sort((x, y) => x.localeCompare(y)),
    ).toEqual(['one', 'two']);
  });

  it('of a locked tree leave connections to other sessions', async () => {
    const ids = named(20).map(({ key }) => `crowd-${key}`);
    await addSessions('crowd');
    await a.write((tx) => Promise.all(ids.map((id) => addChild(tx, id, 'crowd'))), { session: 'crowd' });
    const held = await holdOpen(b, async () => {}, { tree: 'crowd' });
    const crowd = Promise.all(ids.map((id) => a.write(async () => {}, { session: id })));
    await expect.poll(waitingForLocks).toBe(7);
    await a.write((tx) => notice(tx, 'two', 'passed'), { session: 'two' });
    expect(await waitingForLocks()).toBe(7);
    await Promise.all([held.commit(), crowd]);
  });

  it('number events in the order of their commits, so that a reader by id misses and repeats none', async () => {
    // It widens the gap between taking an id and committing.
    psql(
      url,
      `create function dawdle() returns trigger language plpgsql as 'begin perform pg_sleep(random() / 200); return null; end';
       create trigger dawdle after insert on events for each row execute function dawdle()`,
    );
    onTestFinished(() => void psql(url, 'drop trigger dawdle on events'));
    const ids = named(12).map(({ key }) => `writer-${key}`);
    await addSessions(...ids);
    const start = await lastEventId(a.db);
    let isWriting = true;
    const writing = Promise.all(
      ids.map(async (id, index) => {
        for (let number = 0; number < 8; number += 1)
          await [a, b][index % 2].write((tx) => notice(tx, id, `${number}`), { session: id });
      }),
    ).finally(() => (isWriting = false));
    const seen = [];
    for (let isLast = false; !isLast;) {
      isLast = !isWriting;
      seen.push(...(await readEvents(b.db, { after: seen.at(-1)?.id ?? start, limit: 1000 })));
    }
    await writing;
    expect(seen).toHaveLength(12 * 8);
    expect(seen).toEqual(await readEvents(a.db, { after: start, limit: 1000 }));
  });

  it('make one turn of two submissions with one key', async () => {
    const submission = { idempotencyKey: 'k', defaultCwd: '/', env: {}, request: { flags: {} }, calls: [] };
    const submit = (tx) => submitTurn(tx, 'here', submission);
    const held = await holdOpen(a, submit, {});
    const { result } = await race(held, b.write(submit, {}));
    expect(result).toBe(await held.commit());
  });

  it('give each item to one lane, and no lane waits for another', async () => {
    const { lanes } = await addJob(runtimeOn(a).runtime, 'claims', { concurrency: 6 }, named(6));
    await a.write((tx) => updateItem(tx, 'claims-6', { status: 'failed' }));
    const open = [];
    for (const [index, lane] of lanes.entries())
      open.push(await holdOpen([a, b][index % 2], (tx) => fillLane(tx, lane), { lane }));
    expect(await Promise.all(open.map(({ commit }) => commit()))).toEqual([
      true,
      true,
      true,
      true,
      true,
      false,
    ]);
    const running = await itemsWith(a.db, 'claims', ['running']);
    expect(running.map(({ lane, version }) => [lane, version]).sort(([x], [y]) => x - y)).toEqual(
      [0, 1, 2, 3, 4].map((n) => [n, 1]),
    );
  });

  it('release an item whose two dependencies end together', async () => {
    const { job } = await addJob(runtimeOn(a).runtime, 'needs', {}, named(3));
    await a.write(async (tx) => {
      const edge = { jobId: 'needs', position: 3, itemId: 'needs-3' };
      const edges = [1, 2].map((needs) => ({ ...edge, needs, neededId: `needs-${needs}` }));
      await tx.db.insertInto('itemDependencies').values(edges).execute();
      await updateItem(tx, 'needs-3', { status: 'held' });
    });
    const end = (id) => async (tx) => {
      await updateItem(tx, id, { status: 'succeeded' });
      const spec = toJson({ items: { dependsOn: 'column' } });
      await passOn(tx, { ...job, spec }, await findItem(tx.db, id), false);
    };
    await race(
      await holdOpen(a, end('needs-1'), { item: 'needs-1' }),
      b.write(end('needs-2'), { item: 'needs-2' }),
    );
    expect(await findItem(a.db, 'needs-3')).toMatchObject({ status: 'pending' });
  });

  describe.each([
    ['a budget', { maxTokens: 350 }, {}],
    ['a limit on requests in flight', {}, { anthropic: { maxInFlight: 3 } }],
  ])('under %s with room for three', (name, keys, providerLimits) => {
    const id = `limit-${name.length}`;
    const demand = {
      model: 'anthropic/x',
      steps: 1,
      inputTokens: 50,
      outputTokens: 50,
      leastOutputTokens: 50,
    };

    it('clear three of many requests, and one more that asks while another settles', async () => {
      const runtimes = [runtimeOn(a).runtime, runtimeOn(b).runtime];
      const { settings } = await addJob(runtimes[0], id, keys, named(1));
      const turns = named(11).map(({ key }) => `${id}-${key}`);
      await a.write(async (tx) => {
        for (const turn of turns)
          await addChild(tx, turn, id).then(() => startTurn(tx, turn, turn, { job: id }));
      });
      const clear = async (turn, index = 1) => {
        const scope = {
          turn: await getTurn(a.db, turn),
          session: await getSession(a.db, turn),
          request: { job: id },
          state: {},
          settings: { ...settings, options: { ...settings.options, providerLimits } },
        };
        return (await clearRequest(runtimes[index % 2], scope, turn, demand)).next;
      };
      const late = turns.pop();
      const outcomes = await Promise.all(turns.map(clear));
      expect(outcomes.filter((next) => next === 'request')).toHaveLength(3);

      await a.write(({ db }) => db.deleteFrom('modelWaiters').execute());
      const settling = turns[outcomes.indexOf('request')];
      const settle = async (tx) => {
        await releaseHolds(tx, settling);
        await addTotals(tx, { id, sessionId: id }, { ...(await totalsOf(tx.db, 'nobody')), inputTokens: 10 });
      };
      const { result } = await race(await holdOpen(a, settle, { session: settling }), clear(late));
      expect(result).toBe('request');

      const waiter = turns[outcomes.indexOf('park')];
      expect(await clear(waiter)).toBe('park');
      await a.write((tx) => releaseHolds(tx, late), { session: late });
      expect(await wakes(waiter)).toHaveLength(1);
    });
  });

  it("pass a place in flight to another job's item without waiting for that job", async () => {
    const { lanes } = await addJob(runtimeOn(a).runtime, 'in-line', {}, named(1));
    await a.write(async (tx) => {
      await fillLane(tx, lanes[0]);
      await addChild(tx, 'in-line-agent', 'in-line');
      await startTurn(tx, 'in-line-turn', 'in-line-agent');
      await updateTurn(tx, 'in-line-turn', { itemId: 'in-line-1' });
      await addHold(tx, 'here', 'ahead', 'busy-provider', { steps: 0, tokens: 0, nanos: 0 });
      await waitFor(tx, { key: 'in-line-turn', turnId: 'in-line-turn' }, 'busy-provider');
    });
    const held = await holdOpen(a, async () => {}, { tree: 'in-line' });
    const settling = b.write((tx) => releaseHolds(tx, 'ahead'), { session: 'one' });
    expect((await race(held, settling)).waited).toBe(false);
    expect(await wakes(lanes[0])).toHaveLength(1);
  });

  it('cancel an agent that a step is starting at that moment', async () => {
    await addSessions('boss');
    await a.write((tx) =>
      startTurn(tx, 'boss-turn', 'boss').then(() => updateTurn(tx, 'boss-turn', { phase: 'calls' })),
    );
    const turn = await getTurn(a.db, 'boss-turn');
    const spawn = async (tx) => {
      await addChild(tx, 'helper', 'boss');
      await addDescendant(tx, turn, 'helper');
      await startTurn(tx, 'helper-turn', 'helper');
    };
    const held = await holdOpen(a, spawn, { session: 'boss' });
    await race(
      held,
      b.write((tx) => cancelTurn(tx, turn, 'enough'), { script: 'boss' }),
    );
    expect(await getTurn(a.db, 'helper-turn')).toMatchObject({ status: 'cancelled' });
  });

  it('wake a call that begins to wait for a turn while that ends', async () => {
    await addSessions('waiter', 'awaited');
    await a.write(async (tx) => {
      await startTurn(tx, 'waiter-turn', 'waiter', {}, [{ id: 'call', name: 'Agent', input: {} }]);
      await startTurn(tx, 'awaited-turn', 'awaited');
    });
    const topic = turnTopic('awaited-turn');
    const park = (tx) => updateOpenCall(tx, 'waiter-turn.0.0', { waitsFor: topic });
    const finish = async (tx) => finishTurn(tx, await getTurn(tx.db, 'awaited-turn'), 'completed');
    await race(
      await holdOpen(a, park, { topic, session: 'waiter' }),
      b.write(finish, { session: 'awaited' }),
    );
    expect(await wakes('waiter-turn')).toHaveLength(1);
  });

  it("set a parent going again whose turn ends together with its background agent's", async () => {
    await addSessions('parent');
    await a.write(async (tx) => {
      await addChild(tx, 'child', 'parent', { reports: 'note' });
      for (const id of ['parent', 'child']) await startTurn(tx, `${id}-turn`, id, { prompt: 'Go' });
    });
    const finish = (id) => async (tx) => finishTurn(tx, await getTurn(tx.db, `${id}-turn`), 'completed');
    const held = await holdOpen(a, finish('parent'), { session: 'parent' });
    await race(held, b.write(finish('child'), { session: 'child' }));
    const [note] = await readEvents(a.db, { ...root('parent'), types: ['note.sent'], after: 0, limit: 1 });
    expect(await lastTurn(a.db, 'parent')).toMatchObject({
      position: 2,
      status: 'running',
      eventsAfter: note.id,
    });
  });

  it("are all that an agent, its sub-agent and a job's item make", async () => {
    const model = await startMockModel(({ prompt, step, tools }) => {
      if (step === 0) return { calls: [{ name: 'Bash', input: { command: 'echo one' } }] };
      if (step === 1 && prompt === 'Begin')
        return { calls: [{ name: 'Agent', input: { description: 'Help', prompt: 'Help' } }] };
      const finish = { name: 'FinishItem', input: { outcome: 'done', summary: 'Done' } };
      return tools.includes(finish.name) ? { calls: [finish] } : { text: 'Done' };
    });
    onTestFinished(() => model.close());
    const { runtime, reaches } = runtimeOn(a, model.env);
    const { signal } = new AbortController();
    const stages = createActivities(
      runtime,
      { activity: (_, stage) => stage },
      { during: (_, work) => work(signal) },
    );
    async function drive(stage, id) {
      for (let step; (step = await stages[stage](id)).next === 'calls';) {
        for (const { key, stage: first } of step.calls) {
          let next = first;
          while (next !== 'settled') {
            const outcome = await stages[next](key);
            if (outcome.next === 'park') for (const child of outcome.children) await drive('step', child.id);
            else next = outcome.next;
          }
        }
      }
    }
    const settingsFile = `${scratch({ 'settings.json': '{"guard": {"allowUnguarded": true}}' })}/settings.json`;
    const flags = { allow: ['Bash', 'Agent'], settingsFile };
    const keys = {
      task: { prompt: 'Do {{item}}' },
      model: 'anthropic/test',
      maxTokens: 10_000_000,
      concurrency: 1,
    };
    const { lanes } = await addJob(runtime, 'plain', keys, named(2), flags);
    reaches.length = 0;

    const request = { prompt: 'Begin', model: 'anthropic/test', flags };
    const submission = {
      submitter: 'owner',
      defaultCwd: scratch(),
      env: { PATH: process.env.PATH },
      request,
      calls: [],
    };
    const turn = await runtime.store.write((tx) => submitTurn(tx, 'here', submission), {});
    await drive('step', turn);
    await drive('laneStep', lanes[0]);
    expect(await getTurn(a.db, turn)).toMatchObject({ status: 'completed' });
    expect(model.requests.flatMap(({ lastResults }) => lastResults).filter(({ isError }) => isError)).toEqual(
      [],
    );
    expect(await getJob(a.db, 'plain')).toMatchObject({ outcomes: 'ss' });
    expect(new Set(reaches)).toEqual(new Set(['scope']));
  });

  it('go on after another host has added a column that their prepared statements read', async () => {
    const read = () => a.write(({ db }) => getSession(db, 'one'), { session: 'one' });
    await Promise.all([read(), getSession(a.db, 'one')]);
    await b.write(({ db }) => db.schema.alterTable('sessions').addColumn('later', 'text').execute());
    expect([await read(), await getSession(a.db, 'one')]).toMatchObject([{ later: null }, { later: null }]);
  });

  it("leave a host's outbox messages to its worker, and send what is left of them", async () => {
    const [api, worker] = [[], []];
    handOverDispatch({ store: a }, { flush: (hosts) => api.push(...hosts) });
    onTestFinished(takeOverDispatch({ store: b, host: 'near' }, { flush: (hosts) => worker.push(...hosts) }));
    // It looks once when it has begun to listen.
    await expect.poll(() => worker.splice(0)).toEqual(['near']);
    await a.write(async (tx) => {
      for (const host of ['near', 'away', '']) await post(tx, host, { action: 'wake', id: `for ${host}` });
    }, {});
    const sentBy = async (hosts) =>
      (await oldestOutboxMessages(a.db, 1000, hosts)).map(({ mail }) => JSON.parse(mail).id);
    expect(api).toHaveLength(1);
    expect(await sentBy([...api])).toContain('for ');
    await expect.poll(() => sentBy(worker)).toEqual(['for near']);
    await expect.poll(() => new Set(api.slice(1))).toEqual(new Set(['near', 'away']));
  });
});
