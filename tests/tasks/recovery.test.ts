import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { TurnView } from '../../src/client/index.js';
import { isAlive } from '../../src/processes/identity.js';
import { readState, statePath } from '../../src/processes/state.js';
import { bash, runningService, untilFile } from '../support/running-service.js';
import { background, call, idIn, textOf } from './calls.js';

const world = runningService({ env: { HOLDFAST_SWEEP_EVERY_MS: '500' } });

function spoolOf({ turn }: TurnView) {
  const { spools } = world.service.home;
  return join(
    spools,
    readdirSync(spools).find((name) => name.startsWith(turn))!,
  );
}

async function start(session: string, command: string) {
  const cwd = world.service.project();
  const turn = await world.turn({ session, cwd, mode: 'bypassPermissions', calls: [background(command)] });
  return { cwd, id: idIn(textOf(turn)), spool: spoolOf(turn) };
}

it('keeps a command running, once, through a killed worker and a stopped service', async () => {
  const { service } = world;
  const cwd = service.project();
  const exec = async (one: object) => {
    const args = ['exec', '--session', 's', '--mode', 'bypassPermissions', '--json'];
    return (await service.cli<TurnView>(args, { cwd, input: JSON.stringify(one) })).json;
  };
  const script = `echo run >>runs; echo one; ${untilFile('a')}; echo two; touch said; ${untilFile('b')}; echo three; exit 7`;
  const id = idIn(textOf(await exec(background(script))));

  await service.kill('worker');
  await service.cli(['down']);
  writeFileSync(join(cwd, 'a'), '');
  await expect.poll(() => existsSync(join(cwd, 'said'))).toBe(true);
  await service.cli(['up']);
  await world.revive();
  writeFileSync(join(cwd, 'b'), '');

  // Nothing but the new worker's own watch can end this wait.
  const waited = await service.cli(['tasks', 'wait', id, '--json']);
  expect(waited.json).toMatchObject({ id, status: 'failed', exitCode: 7, output: 'one\ntwo\nthree\n' });
  const read = await exec(call('TaskOutput', { task_id: id }));
  expect(textOf(read)).toBe(`Task ${id} failed. Exit code 7.\none\ntwo\nthree\n`);
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('run\n');
});

it('moves a command, ends a Sleep and fires a schedule whose worker was killed', async () => {
  const cwd = world.service.project({ 'settings.json': '{"backgroundAfterMs": 2000}' });
  const base = { cwd, settingsFile: join(cwd, 'settings.json'), mode: 'bypassPermissions' as const };
  const create = { action: 'create', cron: '* * * * * *', calls: [bash('test -e go && touch fired')] };
  const schedule = idIn(textOf(await world.turn({ ...base, calls: [call('ScheduleCron', create)] })), 'cron');
  const sleeping = await world.submit({ ...base, calls: [call('Sleep', { duration_ms: 2000 })] });
  const slow = await world.submit({
    ...base,
    calls: [bash(`echo run >>runs; ${untilFile('go')}; cat runs`)],
  });
  await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);
  await world.service.kill('worker');
  await world.revive();

  const id = idIn(textOf(await world.client.turns.wait(slow.turn)));
  writeFileSync(join(cwd, 'go'), '');
  expect(await world.client.tasks.wait(id)).toMatchObject({ status: 'completed', output: 'run\n' });
  expect(textOf(await world.client.turns.wait(sleeping.turn))).toContain('Slept');
  await expect.poll(() => existsSync(join(cwd, 'fired'))).toBe(true);
  await world.client.tasks.deleteSchedule(schedule);
});

it('finds a task interrupted after a reboot, and signals nothing that has its pids', async () => {
  const { id, spool, cwd } = await start('reboot', untilFile('go'));
  await expect.poll(() => readState(spool).group).toBeDefined();
  const { supervisor, group } = readState(spool);
  // Its processes stand in for the strangers that got the same pids in the next boot.
  const state = readFileSync(statePath(spool), 'utf8');
  writeFileSync(statePath(spool), state.replace(/^claim ./, 'claim X'), { flag: 'r+' });

  expect(await world.client.tasks.wait(id)).toMatchObject({ status: 'interrupted', exitCode: null });
  await world.client.tasks.stop(id);
  expect([isAlive(supervisor!), isAlive(group!)]).toEqual([true, true]);
  writeFileSync(join(cwd, 'go'), '');
});

it('holds no activity while a task runs, and settles one whose workflow was terminated', async () => {
  const { id } = await start('terminated', 'sleep 300');
  const workflow = (await world.service.temporal()).workflow.getHandle(id);
  const isParked = async () => {
    const { raw, historyLength } = await workflow.describe();
    return historyLength > 3 && !raw.pendingWorkflowTask && !raw.pendingActivities?.length;
  };
  await expect.poll(isParked).toBe(true);
  await workflow.terminate();
  expect((await world.client.tasks.wait(id)).status).toBe('stopped');
});
