// What a turn asks of the store. On PostgreSQL each statement is a round trip, and one in a write is made under a lock.
// The activities run here without Temporal, in the order in which the workflow calls them.
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createActivities } from '../../src/activities/index.js';
import { createHome } from '../../src/config/home.js';
import { jobSpec } from '../../src/config/job-spec.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { openLanes } from '../../src/jobs/lanes.js';
import { submitJob } from '../../src/jobs/submit.js';
import { submitTurn } from '../../src/lifecycle/submit.js';
import { Keyring } from '../../src/models/keys/keyring.js';
import { builtinTools } from '../../src/registry/builtin.js';
import { getJob } from '../../src/store/jobs.js';
import { openStore } from '../../src/store/open.js';
import { Connection } from '../../src/store/postgres/connection.js';
import { SqliteConnection } from '../../src/store/sqlite.js';
import { getTurn } from '../../src/store/turns.js';
import { startMockModel } from '../support/mock-model/index.js';
import { scratch } from '../support/scratch.js';
import { newStoreLocation, ON_POSTGRES } from '../support/store.js';

const { signal } = new AbortController();
/** Leaves out what begins and ends a transaction, which names no table. */
const OF_A_TABLE = /^(select|insert|update|delete|with) .*"/s;

const UNGUARDED = { '.holdfast/settings.json': '{"guard": {"allowUnguarded": true}}' };
const flags = { allow: ['Bash', 'Agent'], trust: true };

async function drive(activities, takeStep, id) {
  for (let step; (step = await takeStep(id)).next === 'calls';) {
    for (const { key, stage } of step.calls) {
      for (let next = stage; next !== 'settled';) {
        const outcome = await activities[next](key);
        // A call that parks has stored what it waits for.
        if (outcome.next !== 'park') next = outcome.next;
        else for (const child of outcome.children) await drive(activities, activities.step, child.id);
      }
    }
  }
}

async function runPrompt({ store, env }, activities) {
  const request = { prompt: 'Begin', model: 'anthropic/test', flags };
  const submission = {
    submitter: 'owner',
    defaultCwd: scratch(UNGUARDED),
    env: { PATH: env.PATH },
    request,
    calls: [],
  };
  const turn = await store.write((tx) => submitTurn(tx, 'here', submission));
  await drive(activities, activities.step, turn);
  expect(await getTurn(store.db, turn)).toMatchObject({ status: 'completed' });
}

/** Two items in one lane. */
async function runJob(runtime, activities) {
  const { store, env, home } = runtime;
  const cwd = scratch(UNGUARDED);
  const host = { id: 'here', name: 'here', pool: 'default', engine: '' };
  await store.write(({ db }) => db.insertInto('hosts').values(host).execute());
  const task = { prompt: 'Do {{item}}' };
  await submitJob(runtime, {
    id: 'job',
    spec: jobSpec.parse({
      name: 'x',
      repo: cwd,
      isolation: 'none',
      model: 'anthropic/test',
      concurrency: 1,
      task,
      verify: 'true',
    }),
    items: [{ key: 'a' }, { key: 'b' }],
    shell: { env: { PATH: env.PATH } },
    flags,
    settings: loadSettings({ cwd, flags, env, holdfastHome: home.root }),
  });
  const job = await getJob(store.db, 'job');
  const { unbegun } = await store.write((tx) => openLanes(tx, job));
  await drive(activities, activities.laneStep, unbegun[0]);
  expect(await store.db.selectFrom('items').selectAll().execute()).toMatchObject([
    { status: 'succeeded' },
    { status: 'succeeded' },
  ]);
}

/** Runs the work to its end, and returns what had been asked of the store by each model request, and by the end. */
async function measure(script, run = runPrompt) {
  const log = [];
  const marks = [];
  const model = await startMockModel((request) => (marks.push(log.length), script(request)));
  onTestFinished(() => model.close());
  const home = createHome({ HOLDFAST_HOME: scratch() });
  const opened = await openStore(newStoreLocation(home.root));
  onTestFinished(() => opened.close());
  const write = (work, ...rest) =>
    opened.write(
      async (tx) => {
        log.push('BEGIN');
        const result = await work(tx);
        log.push(tx.maySyncLater && !tx.outboxHosts ? 'COMMIT' : 'SYNC');
        return result;
      },
      ...rest,
    );
  const store = { ...opened, write };
  const env = { ...process.env, ...model.env };
  const runtime = { store, home, env, host: 'here', keys: new Keyring(env), log: pino({ level: 'silent' }) };
  runtime.tools = builtinTools(() => runtime);
  const inFlight = { activity: (_name, stage) => stage };
  const activities = createActivities(runtime, inFlight, { during: (_subject, work) => work(signal) });

  const [prototype, method] = ON_POSTGRES
    ? [Connection.prototype, 'send']
    : [SqliteConnection.prototype, 'query'];
  const original = prototype[method];
  const spy = vi.spyOn(prototype, method).mockImplementation(function (statements, ...rest) {
    const texts = [statements].flat().map(({ sql, text }) => sql ?? text);
    log.push(...texts.filter((text) => OF_A_TABLE.test(text)));
    return original.call(this, statements, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  await run(runtime, activities);
  const whole = [...log];
  expect(model.requests.flatMap(({ lastResults }) => lastResults).filter(({ isError }) => isError)).toEqual(
    [],
  );
  return { whole, between: (from, to) => whole.slice(marks[from], marks[to]) };
}

function expectAtMost(log, most) {
  const count = (...words) => log.filter((line) => words.includes(line)).length;
  const [writes, syncs] = [count('BEGIN'), count('SYNC')];
  const cost = { statements: log.length - 2 * writes, writes, syncs };
  const listing = [JSON.stringify(cost), ...log.map((line) => line.replaceAll('"', '').slice(0, 110))].join(
    '\n',
  );
  expect(cost.statements).toBeGreaterThan(writes);
  for (const [name, limit] of Object.entries(most))
    expect.soft(cost[name], listing).toBeLessThanOrEqual(limit);
}

test('a step with one command, and an agent of three steps, stay within their statements, writes and syncs', async () => {
  const { whole, between } = await measure(({ step }) =>
    step < 2 ? { calls: [{ name: 'Bash', input: { command: `echo ${step}` } }] } : { text: 'Done' },
  );
  // The limits allow for a slow run, in which each message also updates its session's time.
  expectAtMost(between(1, 2), { statements: 29, writes: 5, syncs: ON_POSTGRES ? 3 : 2 });
  expectAtMost(whole, { statements: 104, writes: 16, syncs: ON_POSTGRES ? 9 : 6 });
});

test('so does a sub-agent that only answers, with the step that starts it', async () => {
  const call = { name: 'Agent', input: { description: 'Answer', prompt: 'Answer' } };
  const { between } = await measure(({ prompt, step }) =>
    prompt === 'Begin' && step === 0 ? { calls: [call] } : { text: 'Done' },
  );
  // On PostgreSQL, each of three documents is saved by two statements, which take no round trip of their own.
  expectAtMost(between(0, 2), { statements: ON_POSTGRES ? 109 : 106, writes: 16 });
});

test("so does a job's item, whose agent only answers and whose work is verified", async () => {
  const call = { name: 'FinishItem', input: { outcome: 'done', summary: 'Done' } };
  const { between } = await measure(() => ({ calls: [call] }), runJob);
  expectAtMost(between(0, 1), { statements: ON_POSTGRES ? 155 : 149, writes: 21 });
});
