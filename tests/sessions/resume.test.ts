import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { TurnView } from '../../src/client/index.js';
import { bash, read, runningService, untilFile } from '../support/running-service.js';

const world = runningService();

test('a session goes on after Temporal has forgotten it, both when idle and when parked', async () => {
  const cwd = world.service.project({ 'sub/a': '' });
  const model = world.model([
    { thinking: 'hm', calls: [bash('cd sub')] },
    { text: 'moved' },
    { calls: [bash('pwd')] },
    { text: 'resumed' },
  ]);
  await world.turn({ session: 'idle', cwd, model, prompt: 'first' });
  const parked = await world.submit({ session: 'parked', cwd, calls: [bash('echo once >> log')] });
  const queued = await world.submit({ session: 'parked', calls: [read('log')] });
  const [approval] = await world.approvals('parked');

  await world.service.cli(['down']);
  rmSync(join(world.service.home.root, 'engine'), { recursive: true });
  const { json } = await world.service.cli<TurnView>(['run', 'second', '--session', 'idle', '--json']);
  expect(json).toMatchObject({ text: 'resumed', results: [{ content: `${cwd}/sub\n` }] });
  expect(world.requestsTo(model).at(-1)?.prompt).toBe('first');

  await world.revive();
  await world.client.approvals.decide(approval!.id, { behavior: 'allow' });
  expect((await world.client.turns.wait(parked.turn)).status).toBe('completed');
  expect((await world.client.turns.wait(queued.turn)).results[0]?.content).toContain('once');
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('once\n');
});

test('readers see output live, and each line once although the API is killed under them', async () => {
  const cwd = world.service.project({
    'job.sh': `echo line-1; ${untilFile('a')}; echo line-2; touch wrote; ${untilFile('b')}; echo line-3`,
  });
  const model = world.model([{ text: 'Starting.', calls: [bash('sh job.sh')] }, { text: 'The answer.' }]);
  const run = world.service.spawnCli(
    ['run', 'go', '--session', 'live', '--model', model, '--allow', 'Bash'],
    { cwd },
  );
  await expect.poll(() => run.output.stderr).toContain('line-1');
  const logs = world.service.spawnCli(['logs', 'live', '--follow']);
  await expect.poll(() => logs.output.stdout).toContain('line-1');

  await world.service.kill('api');
  writeFileSync(join(cwd, 'a'), '');
  await world.revive();
  await expect.poll(() => logs.output.stdout).toContain('line-2');
  writeFileSync(join(cwd, 'b'), '');
  const { stdout, stderr, exitCode } = await run.done;
  await expect.poll(() => logs.output.stdout).toContain('completed');
  logs.child.kill();

  expect({ stdout, exitCode }).toEqual({ stdout: 'The answer.\n', exitCode: 0 });
  for (const shown of [stderr, logs.output.stdout])
    expect(shown.match(/Starting\.|line-\d/g)).toEqual(['Starting.', 'line-1', 'line-2', 'line-3']);
});

test('wait joins a long turn near its end, and still says what it waits for', async () => {
  const cwd = world.service.project({ early: '', late: '' });
  const model = world.model([
    { calls: [read('early')] },
    { calls: Array.from({ length: 25 }, () => read('late')) },
    { calls: [bash('touch x')] },
    { text: 'Finished.' },
  ]);
  const { turn } = await world.submit({ session: 'long', cwd, model, prompt: 'go' });
  const [approval] = await world.approvals('long');
  const wait = world.service.spawnCli(['wait', turn]);
  await expect.poll(() => wait.output.stderr).toContain(`holdfast approve ${approval!.id}`);
  await world.client.approvals.decide(approval!.id, { behavior: 'allow' });
  const { stdout, stderr } = await wait.done;
  expect(stdout).toBe('Finished.\n');
  expect(stderr).not.toContain('early');
  expect(stderr.match(/Waiting for approval/g)).toHaveLength(1);
});
