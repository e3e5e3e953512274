import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { updateTurn } from '../../src/store/turns.js';
import { bash, finishItem, runningService, untilFile } from '../support/running-service.js';
import { withStoreOf } from '../support/store.js';

// No timeout can end while a test runs, so whatever goes on after a kill was taken over.
const world = runningService({
  env: {
    HOLDFAST_WORKFLOW_TASK_TIMEOUT_MS: '120000',
    HOLDFAST_HEARTBEAT_TIMEOUT_MS: '3600000',
    HOLDFAST_PROMOTE_STEP_AFTER_MS: '3600000',
    HOLDFAST_PROMOTE_LONE_CALL_AFTER_MS: '1',
    HOLDFAST_MAX_WORKFLOW_TASKS: '24',
    HOLDFAST_MAX_CACHED_WORKFLOWS: '30',
  },
});

/** A model that answers nothing until it is released. */
function slowModel() {
  const model = { asked: 0, release: () => {}, name: '' };
  const released = new Promise<void>((resolve) => (model.release = resolve));
  model.name = world.model(async ({ tools }) => {
    model.asked += 1;
    await released;
    return tools.includes('FinishItem') ? { calls: [finishItem('done')] } : { text: 'Done.' };
  });
  return model;
}

const workflowOf = async (id: string) => (await world.service.temporal()).workflow.getHandle(id);
const runOf = async (id: string) => (await (await workflowOf(id)).describe()).runId;
const ask = async (model: string) =>
  (await world.submit({ cwd: world.service.project(), model, prompt: 'Go.' })).turn;

async function wasPromoted(turn: string) {
  const { events } = await (await workflowOf(turn)).fetchHistory();
  return events!.some((event) => event.activityTaskScheduledEventAttributes);
}

test('steps that wait for a model stay local while there are slots, and never keep a turn from running', async () => {
  const model = slowModel();
  const turns = [];
  for (let count = 1; count <= 12; count += 1) {
    turns.push(await ask(model.name));
    await expect.poll(() => model.asked).toBe(count);
  }
  const beside = await world.turn({ cwd: world.service.project(), calls: [bash('echo beside')] });
  expect(beside.results).toMatchObject([{ content: 'beside\n' }]);
  await expect.poll(() => wasPromoted(turns.at(-1)!)).toBe(true);
  model.release();
  for (const turn of turns) await (await workflowOf(turn)).result();
  expect(await Promise.all(turns.map(wasPromoted))).toEqual(turns.map((_, index) => index >= 8));
  expect(model.asked).toBe(12);
});

test('a step that waits is promoted before a full cache drops its workflow, and its task with it', async () => {
  const model = slowModel();
  const turns = [];
  for (let count = 1; count <= 31; count += 1) {
    turns.push(await ask(model.name));
    await expect.poll(() => model.asked).toBe(count);
  }
  model.release();
  const oldest = await workflowOf(turns[0]!);
  await expect.poll(async () => (await oldest.describe()).status.name).toBe('COMPLETED');
  for (const turn of turns) await (await workflowOf(turn)).result();
  expect(model.asked).toBe(31);
});

test('the next worker takes over a turn, a command, a sub-agent, an item and a script, and leaves a parked turn', async () => {
  const cwd = world.service.project();
  const parked = await world.submit({ cwd, calls: [bash('touch asked')] });
  await world.approvals(parked.session);
  const parkedRun = await runOf(parked.turn);

  const model = slowModel();
  const parent = world.model([
    { calls: [{ name: 'Agent', input: { description: 'help', prompt: 'Go.', model: model.name } }] },
    { text: 'Done.' },
  ]);
  const command = bash(`echo ran >> runs; ${untilFile('go')}; echo real`);
  const turns = [
    await ask(model.name),
    await ask(parent),
    (await world.submit({ cwd, calls: [command], mode: 'bypassPermissions' })).turn,
  ];
  const { job } = await world.client.jobs.submit({
    spec: { name: 'slow', repo: cwd, task: { prompt: 'Do {{item}}.' }, model: model.name, isolation: 'none' },
    items: [{ key: 'a' }],
  });
  const source = `export const meta = { name: 'slow', description: 'One agent' }; return await agent('Go.');`;
  const { script } = await world.client.scripts.submit({ cwd, source, model: model.name });
  await expect.poll(() => model.asked).toBe(4);
  await expect.poll(async () => existsSync(join(cwd, 'runs')) && (await wasPromoted(turns[2]!))).toBe(true);

  await world.service.crash('worker');
  await expect.poll(() => model.asked).toBe(8);
  model.release();
  writeFileSync(join(cwd, 'go'), '');
  expect(await Promise.all(turns.map((turn) => world.client.turns.wait(turn)))).toMatchObject([
    { status: 'completed' },
    { status: 'completed' },
    { results: [{ content: 'real\n' }] },
  ]);
  expect(await world.client.jobs.wait(job)).toMatchObject({ status: 'completed' });
  expect(await world.client.scripts.wait(script)).toMatchObject({ status: 'completed' });
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  expect(await runOf(parked.turn)).toBe(parkedRun);
});

test('a turn that had ended only in the store when its worker died loses its workflow too', async () => {
  const model = slowModel();
  const turn = await ask(model.name);
  await expect.poll(() => model.asked).toBe(1);
  await withStoreOf(world.service, (store) =>
    store.write((tx) => updateTurn(tx, turn, { status: 'completed', finishedAt: Date.now() })),
  );
  await world.service.crash('worker');
  const workflow = await workflowOf(turn);
  await expect.poll(async () => (await workflow.describe()).status.name).toBe('COMPLETED');
  model.release();
});

test("a second worker leaves the first one's work alone, and takes it over when that dies", async () => {
  const model = slowModel();
  const turn = await ask(model.name);
  await expect.poll(() => model.asked).toBe(1);
  const run = await runOf(turn);
  const first = (await world.service.status()).workers[0]!.pid;
  const second = world.service.spawnCli(['worker']);
  await expect.poll(async () => (await world.service.status()).workers).toHaveLength(2);
  await world.turn({ cwd: world.service.project(), calls: [bash('ls')] });
  expect(await runOf(turn)).toBe(run);

  process.kill(first, 'SIGKILL');
  await expect.poll(() => model.asked).toBe(2);
  model.release();
  expect(await world.client.turns.wait(turn)).toMatchObject({ status: 'completed' });
  second.child.kill('SIGTERM');
  await second.done;
});
