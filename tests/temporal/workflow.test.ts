// A user's workflow, on a Temporal server that Holdfast knows nothing of.
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker, type WorkflowBundle } from '@temporalio/worker';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { HoldfastError, type TurnRequest, type TurnView } from '../../src/client/index.js';
import { connect } from '../../src/client/node.js';
import { fitOutcome } from '../../src/temporal/outcome.js';
import { holdfastPlugin } from '../../src/temporal/worker.js';
import type { TurnOptions } from '../../src/temporal/workflow.js';
import { bash, runningService, untilFile } from '../support/running-service.js';
import { TEMPORAL_BIN } from '../support/service.js';
import type { oneTurn } from './workflows.js';

const world = runningService();
const OPEN = { mode: 'bypassPermissions' } as const;
let temporal: TestWorkflowEnvironment;
let workflowBundle: WorkflowBundle;

beforeAll(async () => {
  const logger = new DefaultLogger('ERROR');
  Runtime.install({ logger });
  [temporal, workflowBundle] = await Promise.all([
    TestWorkflowEnvironment.createLocal({
      server: {
        executable: { type: 'existing-path', path: TEMPORAL_BIN },
        log: { format: 'json', level: 'never' },
      },
    }),
    bundleWorkflowCode({ workflowsPath: resolve('tests/temporal/workflows.ts'), logger }),
  ]);
});
afterAll(() => temporal.teardown());

/** It has one activity slot, so a wait that held it would stop every other workflow. */
async function startWorker(taskQueue: string = randomUUID()) {
  const client = connect(world.service.env);
  const worker = await Worker.create({
    connection: temporal.nativeConnection,
    taskQueue,
    workflowBundle,
    maxConcurrentActivityTaskExecutions: 1,
    stickyQueueScheduleToStartTimeout: '1 second',
    plugins: [holdfastPlugin(client)],
  });
  const running = worker.run();
  const stop = () => (worker.getState() === 'RUNNING' && worker.shutdown(), running);
  onTestFinished(stop);
  // With so rare a recheck, only the event can end a wait.
  const start = (request: TurnRequest, options: TurnOptions = { recheckEvery: '1 day' }) =>
    temporal.client.workflow.start<typeof oneTurn>('oneTurn', {
      taskQueue,
      workflowId: randomUUID(),
      args: [request, options],
    });
  return { client, taskQueue, start, stop };
}

type Handle = Awaited<ReturnType<Awaited<ReturnType<typeof startWorker>>['start']>>;

async function attemptsAtWaiting(handle: Handle) {
  const [pending] = (await handle.describe()).raw.pendingActivities ?? [];
  return pending?.activityType?.name === 'holdfastAwaitTurn' && pending.lastStartedTime
    ? pending.attempt!
    : 0;
}

/** The submission arrives, and its answer does not. */
function loseAnswers({ turns }: ReturnType<typeof connect>) {
  const submit = turns.submit.bind(turns);
  const lose = async (request: TurnRequest): Promise<never> => {
    await submit(request);
    throw new HoldfastError('unreachable', 'The answer was lost');
  };
  return { lose, spy: vi.spyOn(turns, 'submit') };
}

test('a workflow waits for a person with no slot held, while others run and are refused', async () => {
  const cwd = world.service.project();
  const { start } = await startWorker();
  const waiting = await start({ cwd, session: 'asks', calls: [bash('touch made && echo made')] });
  const [approval] = await world.approvals('asks');
  await expect.poll(() => attemptsAtWaiting(waiting)).toBe(1);

  const prompted = await start({ cwd, prompt: 'Hello', model: world.model([{ text: 'Hello to you' }]) });
  expect(await prompted.result()).toMatchObject({ status: 'completed', text: 'Hello to you' });
  await expect((await start({ cwd })).result()).rejects.toMatchObject({
    cause: {
      cause: { nonRetryable: true, message: expect.stringContaining('either `calls` or a `prompt`') },
    },
  });

  await world.client.approvals.decide(approval!.id, { behavior: 'allow' });
  expect(await waiting.result()).toMatchObject({ results: [{ content: expect.stringContaining('made') }] });
});

test('it submits once under retry, and waits through restarts of both sides with no growth of its history', async () => {
  const cwd = world.service.project();
  const first = await startWorker();
  const { lose, spy } = loseAnswers(first.client);
  spy.mockImplementationOnce(lose);
  const calls = [bash(`echo ran >> log; ${untilFile('gate')}; echo finished`)];
  const handle = await first.start({ cwd, session: 'once', calls, ...OPEN }, { recheckEvery: '1 second' });
  await expect.poll(() => attemptsAtWaiting(handle)).toBeGreaterThan(0);
  const length = async () => (await handle.describe()).historyLength;
  const [before, attempts] = [await length(), await attemptsAtWaiting(handle)];
  await expect.poll(() => attemptsAtWaiting(handle)).toBeGreaterThan(attempts);
  expect(await length()).toBe(before);

  await first.stop();
  await world.service.kill('api');
  writeFileSync(join(cwd, 'gate'), '');
  await world.revive();
  await startWorker(first.taskQueue);
  expect(await handle.result()).toMatchObject({
    results: [{ content: expect.stringContaining('finished') }],
  });
  expect(spy.mock.calls.length).toBeGreaterThan(1);
  expect((await world.client.tools.calls({ session: 'once' })).calls).toHaveLength(1);
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('ran\n');
  await Worker.runReplayHistory({ workflowBundle }, await handle.fetchHistory());
});

test.each(['waits', 'has not heard that it submitted'])(
  'cancelling a workflow that %s cancels its turn',
  async (state) => {
    const { start, client } = await startWorker();
    const { lose, spy } = loseAnswers(client);
    if (state !== 'waits') spy.mockImplementation(lose);
    const request = { cwd: world.service.project(), key: state, calls: [bash(untilFile('never'))], ...OPEN };
    const handle = await start(request);
    await expect.poll(() => world.client.turns.find(state)).toBeDefined();
    if (state === 'waits') await expect.poll(() => attemptsAtWaiting(handle)).toBe(1);
    await handle.cancel();
    await expect(handle.result()).rejects.toMatchObject({ cause: { name: 'CancelledFailure' } });
    expect(await world.client.turns.find(state)).toMatchObject({ status: 'cancelled' });
  },
);

test('an outcome is cut to what Temporal takes, and says what is missing', () => {
  const result = (chars: number) => ({ id: 'c', name: 'Read', isError: false, content: 'é'.repeat(chars) });
  const fit = (more: object) =>
    fitOutcome({ turn: 't', results: [], messages: [], notices: [], ...more } as unknown as TurnView);
  expect(fit({ results: [result(1000)] })).not.toHaveProperty('omitted');

  const cut = fit({ results: [result(10), result(400_000), result(100_000)], output: 'x'.repeat(800_000) });
  expect(cut.omitted).toEqual(['results[1].content']);
  expect(Buffer.byteLength(JSON.stringify(cut))).toBeLessThan(2 ** 20);
  expect(fit({ results: [result(1000)], output: 'x'.repeat(2 ** 21) }).omitted).toEqual(['output']);
});
