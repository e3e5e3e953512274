import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { HostView, TurnRequest, TurnView } from '../../src/client/index.js';
import { createFleet, type Fleet, type TestHost } from '../support/hosts.js';
import { startMockModel, type MockModel } from '../support/mock-model/index.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { bash, untilFile, write } from '../support/running-service.js';

describe.skipIf(missingPostgres())('several hosts behind an API that has none of their files', () => {
  let fleet: Fleet;
  let mock: MockModel;
  let a: TestHost;
  let b: TestHost;

  const submit = (request: TurnRequest) =>
    fleet.client.turns.submit({ mode: 'bypassPermissions', ...request });
  const run = async (request: TurnRequest) => fleet.client.turns.wait((await submit(request)).turn);
  const statusOf = async (name: string) =>
    (await fleet.client.hosts.list({ retired: true })).find((host) => host.name === name)?.status;
  const taskOf = async (session: string) => (await fleet.client.tasks.list({ session }))[0]!.id;
  // The kernel resolves this differently for each process, as if each host had a disk of its own.
  const own = (name: string) => `/proc/self/cwd/${name}`;

  beforeAll(async () => {
    mock = await startMockModel(({ lastText }) =>
      lastText.includes('Work.')
        ? { calls: [bash(`echo ran >> runs; ${untilFile('never')}`), write('later', '')] }
        : { text: 'Done.' },
    );
    fleet = await createFleet({ ...mock.env, HOLDFAST_DATABASE_URL: createDatabase() });
    a = fleet.host('a', { WHO: 'a' });
    b = fleet.host('b', { WHO: 'b' });
    await Promise.all([a.start(), b.start()]);
  });
  afterAll(async () => {
    await fleet.dispose();
    await mock.close();
  });

  it("keeps a session on its host, with that host's environment", async () => {
    const calls = [bash('echo $WHO')];
    const first = await run({
      host: 'b',
      session: 'stays',
      cwd: b.project(),
      calls,
      env: { WHO: 'submitter' },
    });
    expect(first).toMatchObject({ host: 'b', results: [{ content: 'b\n' }] });
    expect(await run({ session: 'stays', calls })).toMatchObject({ results: [{ content: 'b\n' }] });
    await expect(submit({ session: 'stays', host: 'a', calls })).rejects.toThrow(
      'is on host b, and stays there',
    );
    await expect(submit({ cwd: '/', host: 'z', calls })).rejects.toThrow('There is no host "z"');
    await expect(submit({ cwd: '/', pool: 'gpu', calls })).rejects.toThrow('There are hosts in: default');
  });

  it('starts a session on the least busy host that has the directory', async () => {
    const cwd = a.project();
    const busy = await submit({ host: 'a', cwd, calls: [bash(untilFile('go'))] });
    const calls = [bash('true')];
    expect((await run({ cwd, calls })).host).toBe('b');
    mkdirSync(own('only-here').replace('self', String((await a.status()).workers[0]!.pid)));
    expect((await run({ cwd: own('only-here'), calls })).host).toBe('a');
    await expect(submit({ cwd: own('nowhere'), calls })).rejects.toThrow(/^On a, b: The working directory/);
    writeFileSync(join(cwd, 'go'), '');
    await fleet.client.turns.wait(busy.turn);
  });

  it("reads, stops, forks, collects and deletes on the session's host", async () => {
    const session = 'files';
    const earlierSpools = readdirSync(a.home.spools);
    const calls = [
      bash(`echo hello; ${untilFile('never')}`, { run_in_background: true }),
      bash('seq 100000'),
    ];
    await run({ host: 'a', session, cwd: a.project(), calls });
    const task = await taskOf(session);
    await expect
      .poll(() => fleet.client.tasks.get(task))
      .toMatchObject({ status: 'running', output: 'hello\n' });
    expect(await fleet.client.tasks.stop(task)).toMatchObject({ status: 'stopped', output: 'hello\n' });
    expect((await fleet.cli(['tasks', 'wait', task])).stdout).toContain('hello');
    expect((await fleet.client.tools.list({ session })).tools.map(({ name }) => name)).toContain('Bash');

    await fleet.client.sessions.fork(session, { name: 'copy' });
    expect(readdirSync(join(a.home.outputs, 'copy'))).toHaveLength(1);
    await fleet.client.sessions.delete(session);
    expect(existsSync(join(a.home.outputs, session))).toBe(false);
    expect(readdirSync(a.home.spools)).toEqual(earlierSpools);
    expect((await fleet.client.sessions.gc({ olderThanMs: 0 })).outputs).toBe(1);
    expect(readdirSync(join(a.home.outputs, 'copy'))).toEqual([]);
    expect([...readdirSync(fleet.api.home.outputs), ...readdirSync(fleet.api.home.spools)]).toEqual([]);
  });

  it("checks a changed input against the host's settings", async () => {
    const cwd = a.project();
    const { turn, session } = await submit({ host: 'a', cwd, mode: 'default', calls: [bash('touch x')] });
    await expect.poll(() => fleet.client.approvals.list({ session })).toHaveLength(1);
    const [{ id }] = (await fleet.client.approvals.list({ session })) as [TurnView['approvals'][0]];
    writeFileSync(a.managedSettings, JSON.stringify({ permissions: { deny: ['Bash(touch y)'] } }));
    await expect(
      fleet.client.approvals.decide(id, { behavior: 'allow', input: { command: 'touch y' } }),
    ).rejects.toThrow('The changed input is denied');
    await fleet.client.turns.cancel(turn);
    await fleet.client.turns.wait(turn);
  });

  it('accepts work for a host that is away, says whom it waits for, and does it when the host is back', async () => {
    const cwd = b.project();
    const asking = await submit({ host: 'b', cwd, mode: 'default', calls: [bash('touch approved')] });
    const running = await submit({
      host: 'b',
      cwd,
      calls: [bash(`echo ran >> runs; ${untilFile('go')}; echo real`)],
    });
    await run({
      host: 'b',
      session: 'task',
      cwd,
      calls: [bash(untilFile('never'), { run_in_background: true })],
    });
    await expect.poll(() => fleet.client.approvals.list({ session: asking.session })).toHaveLength(1);
    await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);
    await b.kill('worker', 'SIGTERM');

    const [approval] = await fleet.client.approvals.list({ session: asking.session });
    const decided = await fleet.client.approvals.decide(approval!.id, {
      behavior: 'allow',
      always: true,
      save: true,
    });
    expect(decided.notices[0]).toMatch(/Host b is away.*saved when it is back/);
    const task = await taskOf('task');
    expect(await fleet.client.tasks.stop(task)).toMatchObject({ status: 'running' });
    const input = JSON.stringify(bash('echo $WHO'));
    const waiting = fleet.spawnCli<TurnView>(['exec', '--json', '--session', 'stays'], { input });
    await expect.poll(() => waiting.output.stderr).toContain('Host b is away');
    expect((await fleet.client.turns.get(running.turn)).hostAway).toContain('Host b is away');
    const { json } = await fleet.cli<{ hosts: HostView[] }>(['status', '--json']);
    expect(json).toMatchObject({
      api: { url: expect.any(String), pid: expect.any(Number) },
      engine: { address: fleet.env.TEMPORAL_ADDRESS },
      workers: [{ pid: expect.any(Number), host: 'a' }],
      hosts: [{ status: 'present' }, { name: 'b', status: 'away', turns: 3, tasks: 1 }],
    });
    expect((await run({ cwd, calls: [bash('true')] })).host).toBe('a');
    await expect(fleet.client.sessions.fork('stays', {})).rejects.toMatchObject({ status: 409 });

    writeFileSync(join(cwd, 'go'), '');
    await b.start();
    expect((await waiting.done).json.results).toMatchObject([{ content: 'b\n' }]);
    expect((await fleet.client.turns.wait(running.turn)).results).toMatchObject([{ content: 'real\n' }]);
    expect((await fleet.client.turns.wait(asking.turn)).results).toMatchObject([{ isError: false }]);
    expect(await fleet.client.tasks.wait(task)).toMatchObject({ status: 'stopped' });
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
    expect(readFileSync(join(cwd, '.claude/settings.local.json'), 'utf8')).toContain('touch');
  });

  it('gives every call of a retired host its result, and runs none again if the host returns', async () => {
    const c = fleet.host('c', { HOLDFAST_POOL: 'spare', HOLDFAST_HOST_AWAY_MS: '1500' });
    await c.start();
    const [cwd, session] = [c.project(), 'lost'];
    await run({
      pool: 'spare',
      session,
      cwd,
      calls: [bash(untilFile('never'), { run_in_background: true })],
    });
    const model = await submit({ session, model: 'anthropic/any', prompt: 'Work.' });
    const queued = await submit({ session, calls: [write('queued', '')] });
    await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);
    await expect(fleet.client.hosts.retire('a')).rejects.toThrow('still there');
    await c.kill('worker');
    await expect.poll(() => statusOf('c')).toBe('away');

    expect((await fleet.cli(['hosts', 'retire', 'c', '--json'])).json).toMatchObject({ turns: 2, tasks: 1 });
    expect(await fleet.client.turns.get(model.turn)).toMatchObject({
      status: 'cancelled',
      results: [{ errorKind: 'interrupted' }, { errorKind: 'cancelled' }],
    });
    expect((await fleet.client.turns.get(queued.turn)).results).toMatchObject([{ errorKind: 'cancelled' }]);
    expect(await fleet.client.tasks.get(await taskOf(session))).toMatchObject({ status: 'interrupted' });
    await expect(submit({ session, calls: [bash('true')] })).rejects.toThrow('has been retired');
    await expect(fleet.client.sessions.send(session, 'Hello?')).rejects.toThrow('has been retired');
    const workflow = (await fleet.api.temporal()).workflow.getHandle(model.turn);
    await expect.poll(async () => (await workflow.describe()).status.name).toBe('TERMINATED');

    await c.start();
    // The mock refuses a transcript that the model's API would.
    expect(await run({ session, prompt: 'Go on.' })).toMatchObject({ status: 'completed', text: 'Done.' });
    expect(readdirSync(cwd)).toEqual(['runs']);
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  });

  it('refuses a host that shares the database but not the engine', async () => {
    const apart = fleet.host('apart', { TEMPORAL_ADDRESS: undefined });
    expect(await apart.cli(['worker'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('TEMPORAL_ADDRESS'),
    });
    await expect(apart.up()).rejects.toThrow('shares this database, but not this Temporal');
    const TEMPORAL_ADDRESS = (await apart.status()).engine!.address;
    const elsewhere = await fleet.host('elsewhere', { TEMPORAL_ADDRESS }).cli(['worker']);
    expect(elsewhere.stderr).toContain(`would use the namespace default at ${TEMPORAL_ADDRESS}`);
    expect(await statusOf('apart')).toBeUndefined();
  });
});
