import { readFileSync } from 'node:fs';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, expect, test } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import { liveRecords } from '../../src/processes/records.js';
import { bash, runningService } from '../support/running-service.js';

const world = runningService({ env: { HOLDFAST_SWEEP_EVERY_MS: '1000' } });
const bundle = readFileSync(builtFile('workflow-bundle.js'), 'utf8');
// A build whose history today's workflows cannot replay: one stage has another name.
const changed = bundle.replaceAll("('step', input)", "('advance', input)");

beforeAll(() => {
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { filter: 'off' } },
  });
});

const workflowOf = async (id: string) => (await world.service.temporal()).workflow.getHandle(id);

/** Has a worker with the changed workflows take this queue until it has parked the workflow that `start` names. */
async function parkOnChangedBuild(taskQueue: string, start: () => Promise<string>, buildId?: string) {
  const connection = await NativeConnection.connect({
    address: liveRecords(world.service.home, 'engine')[0]!.address,
  });
  const worker = await Worker.create({
    connection,
    taskQueue,
    buildId,
    maxCachedWorkflows: 0,
    workflowBundle: { code: changed },
    activities: { advance: async () => ({ next: 'park' }) },
  });
  const workflow = await worker.runUntil(async () => {
    const handle = await workflowOf(await start());
    const events = async () => (await handle.fetchHistory()).events!;
    await expect.poll(async () => (await events()).some((it) => it.markerRecordedEventAttributes)).toBe(true);
    return handle;
  });
  await connection.close();
  return workflow;
}

/** Stops the service's worker, and has the changed build begin a turn in its place. */
async function beginTurn(buildId?: string) {
  const cwd = world.service.project();
  const [host] = await world.client.hosts.list();
  await world.service.kill('worker', 'SIGTERM');
  const calls = [bash('echo ran >> runs; cat runs')];
  const submit = async () => (await world.submit({ cwd, mode: 'bypassPermissions', calls })).turn;
  const workflow = await parkOnChangedBuild(host!.id, submit, buildId);
  return { workflow, turn: workflow.workflowId };
}

const RAN_ONCE = { status: 'completed', results: [{ content: 'ran\n' }] };

test("a workflow of another build is replaced, but not one of this build, nor another host's", async () => {
  const own = await world.submit({ cwd: world.service.project(), calls: [bash('touch asked')] });
  await world.approvals(own.session);
  const others = await parkOnChangedBuild('another-host', async () => {
    const args = [{ id: 'elsewhere', timing: { historyEvents: 100 } }];
    const temporal = await world.service.temporal();
    await temporal.workflow.start('turn', { taskQueue: 'another-host', workflowId: 'elsewhere', args });
    return 'elsewhere';
  });
  const kept = [await workflowOf(own.turn), others];
  const runIds = () => Promise.all(kept.map(async (handle) => (await handle.describe()).runId));
  const before = await runIds();

  const { workflow, turn } = await beginTurn();
  const { runId } = await workflow.describe();
  await world.revive();
  expect(await world.client.turns.wait(turn)).toMatchObject(RAN_ONCE);
  expect(await runIds()).toEqual(before);
  const first = (await world.service.temporal()).workflow.getHandle(turn, runId);
  expect((await first.describe()).status.name).toBe('TERMINATED');
});

test('a workflow that fails to replay is started again', async () => {
  const { turn: done } = await world.turn({ cwd: world.service.project(), calls: [bash('ls')] });
  const ended = await workflowOf(done);
  await ended.result();
  const { searchAttributes } = await ended.describe();
  // Under this build's id, so that only the replay can show the difference.
  const ownBuild = String(searchAttributes.BuildIds!.at(-1)).replace('unversioned:', '');
  const { workflow, turn } = await beginTurn(ownBuild);
  const { runId } = await workflow.describe();
  await world.revive();
  await workflow.signal('wake');
  expect(await world.client.turns.wait(turn)).toMatchObject(RAN_ONCE);
  const first = (await world.service.temporal()).workflow.getHandle(turn, runId);
  expect((await first.describe()).status.name).toBe('FAILED');
});

test('a termination during the upgrade still cancels the work', async () => {
  const { workflow, turn } = await beginTurn();
  await workflow.terminate();
  await world.revive();
  expect(await world.client.turns.wait(turn)).toMatchObject({ status: 'cancelled' });
});
