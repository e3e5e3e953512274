import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bash, edit, read, runningService, untilFile } from '../support/running-service.js';
import { ON_POSTGRES, withStoreOf } from '../support/store.js';

// Only a timeout gives a frozen worker's task to another.
const timeouts = { HOLDFAST_WORKFLOW_TASK_TIMEOUT_MS: '4000', HOLDFAST_HEARTBEAT_TIMEOUT_MS: '2000' };
const world = runningService({ env: { HOLDFAST_SWEEP_EVERY_MS: '1000', ...timeouts } });
const COMMAND = `echo ran >> runs; ${untilFile('go')}; echo real output; touch ended`;
// Made twice, this edit would leave "count+1+1".
const EDIT = [read('counter.txt'), edit('counter.txt', 'count', 'count+1')];

const appears = (cwd: string, name: string) => expect.poll(() => existsSync(join(cwd, name))).toBe(true);
const submit = async (cwd: string, calls: unknown) =>
  (await world.submit({ cwd, calls, mode: 'bypassPermissions' })).turn;

const inStore = (text: string) =>
  withStoreOf(world.service, (store) => store.write(({ db }) => sql.raw(text).execute(db)));

/** Holds a call in the moment after its effect and before its result, until the returned function is called. */
async function withholdResult(tool: string) {
  const trigger = 'create trigger withhold before update of result on calls';
  await inStore(
    ON_POSTGRES
      ? `create or replace function withhold() returns trigger language plpgsql as 'begin raise ''withheld by the test''; end';
         ${trigger} for each row when (new.name = '"${tool}"') execute function withhold()`
      : `${trigger} when new.name = '"${tool}"' begin select raise(abort, 'withheld by the test'); end`,
  );
  const release = async () => {
    await inStore(`drop trigger if exists withhold ${ON_POSTGRES ? 'on calls' : ''}`);
  };
  onTestFinished(release);
  return release;
}

async function expectRanOnce(cwd: string, turn: string) {
  const { status, results } = await world.client.turns.wait(turn);
  expect({ status, results }).toMatchObject({
    status: 'completed',
    results: [{ content: 'real output\n', isError: false }],
  });
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
}

async function expectEditedOnce(cwd: string, turn: string, rest = '') {
  const { results } = await world.client.turns.wait(turn);
  expect(results[1]).toMatchObject({ isError: false, content: expect.stringContaining('+count+1\n') });
  expect(readFileSync(join(cwd, 'counter.txt'), 'utf8') === `count+1\n${rest}`).toBe(true);
  expect(readdirSync(cwd)).toEqual(['counter.txt']);
}

describe.each(['worker', 'engine'] as const)('when the %s is killed', (part) => {
  it('before a command and an edit, each takes effect once', async () => {
    const [forBash, forEdit] = [
      world.service.project({ go: '' }),
      world.service.project({ 'counter.txt': 'count\n' }),
    ];
    await world.service.kill(part);
    const [command, editing] = [await submit(forBash, bash(COMMAND)), await submit(forEdit, EDIT)];
    await world.revive();
    await expectRanOnce(forBash, command);
    await expectEditedOnce(forEdit, editing);
  });

  it('during a command, it runs once and its output arrives', async () => {
    const cwd = world.service.project();
    const turn = await submit(cwd, bash(COMMAND));
    await appears(cwd, 'runs');
    await world.service.kill(part);
    await world.revive();
    writeFileSync(join(cwd, 'go'), '');
    await expectRanOnce(cwd, turn);
  });

  it('during an edit, the file is changed once and no draft is left', async () => {
    const rest = 'filler line\n'.repeat(700_000);
    const cwd = world.service.project({ 'counter.txt': `count\n${rest}` });
    const watcher = watch(cwd);
    onTestFinished(() => watcher.close());
    const writingBegan = once(watcher, 'change');
    const turn = await submit(cwd, [
      { name: 'Read', input: { file_path: 'counter.txt', limit: 1 } },
      EDIT[1],
    ]);
    await writingBegan;
    await world.service.kill(part);
    await world.revive();
    await expectEditedOnce(cwd, turn, rest);
  });

  it('after a command has ended, its real result is returned', async () => {
    const cwd = world.service.project({ go: '' });
    const release = await withholdResult('Bash');
    const turn = await submit(cwd, bash(COMMAND));
    await appears(cwd, 'ended');
    await world.service.kill(part);
    await release();
    await world.revive();
    await expectRanOnce(cwd, turn);
  });

  it('after an edit has been written, its real result is returned', async () => {
    const cwd = world.service.project({ 'counter.txt': 'count\n' });
    const release = await withholdResult('Edit');
    const turn = await submit(cwd, EDIT);
    await expect.poll(() => readFileSync(join(cwd, 'counter.txt'), 'utf8')).toBe('count+1\n');
    await world.service.kill(part);
    await release();
    await world.revive();
    await expectEditedOnce(cwd, turn);
  });
});

it('picks up a command that ended while the whole service was down', async () => {
  const cwd = world.service.project();
  const turn = await submit(cwd, bash(COMMAND));
  await appears(cwd, 'runs');
  await world.service.cli(['down']);
  writeFileSync(join(cwd, 'go'), '');
  await appears(cwd, 'ended');
  await world.revive();
  await expectRanOnce(cwd, turn);
});

it('runs a command once when a frozen worker wakes up beside its retry', async () => {
  const cwd = world.service.project();
  const turn = await submit(cwd, bash(COMMAND));
  await appears(cwd, 'runs');
  const frozen = (await world.service.status()).workers[0]!.pid;
  // Holding the store's lock makes sure that the worker is not frozen with it.
  await withStoreOf(world.service, (store) => store.write(async () => process.kill(frozen, 'SIGSTOP')));
  const second = world.service.spawnCli(['worker']);
  writeFileSync(join(cwd, 'go'), '');
  await expectRanOnce(cwd, turn);
  process.kill(frozen, 'SIGCONT');
  second.child.kill('SIGTERM');
  await second.done;
  expect((await world.turn({ cwd, calls: bash('echo alive') })).results[0]?.content).toBe('alive\n');
  await expectRanOnce(cwd, turn);
});

it('says that the outcome is unknown, and runs nothing, if a reboot took the record of a command', async () => {
  const cwd = world.service.project();
  const turn = await submit(cwd, bash(`echo ran >> runs; ${untilFile('go')}; touch ended`));
  await appears(cwd, 'runs');
  await world.service.kill('worker');
  writeFileSync(join(cwd, 'go'), '');
  await appears(cwd, 'ended');
  await rm(join(world.service.home.spools, `${turn}.0.0`), { recursive: true, maxRetries: 5 });
  await inStore(`update journal set first_boot = 'an earlier boot' where key = '${turn}.0.0'`);
  await world.revive();
  expect((await world.client.turns.wait(turn)).results).toMatchObject([
    { errorKind: 'interrupted', content: expect.stringMatching(/unknown/) },
  ]);
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
});

it.each(['terminate', 'cancel'] as const)(
  'answers every call when someone uses %s in Temporal',
  async (action) => {
    const cwd = world.service.project();
    const turn = await submit(cwd, [bash(COMMAND), bash('touch never')]);
    await appears(cwd, 'runs');
    await (await world.service.temporal()).workflow.getHandle(turn)[action]();
    const ended = await world.client.turns.wait(turn);
    expect(ended).toMatchObject({
      status: 'cancelled',
      results: [{ errorKind: 'cancelled' }, { errorKind: 'cancelled' }],
    });
    expect(readdirSync(cwd)).toEqual(['runs']);
  },
);

it('keeps a turn that was accepted just before the API and the engine were killed', async () => {
  const cwd = world.service.project({ go: '' });
  await world.service.kill('engine');
  const turn = await submit(cwd, bash(COMMAND));
  await world.service.kill('api');
  await world.revive();
  await expectRanOnce(cwd, turn);
});
