import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Restoration } from '../../src/backup/restore.js';
import { markUnfinished, stageOf } from '../../src/backup/swap.js';
import { inspectStore } from '../../src/cli/doctor/store.js';
import { HoldfastClient } from '../../src/client/index.js';
import { homeAt, type Environment } from '../../src/config/home.js';
import { openStore } from '../../src/store/open.js';
import {
  createDatabase,
  missingPostgres,
  postgresProgram,
  psql,
  startPostgres,
} from '../support/postgres.js';
import { bash, read, untilFile } from '../support/running-service.js';
import { createTestService, type TestService } from '../support/service.js';

function newService(env: Environment = {}) {
  const service = createTestService({ env: { HOLDFAST_DATABASE_URL: undefined, ...env } });
  onTestFinished(() => service.dispose());
  return service;
}

const connect = async (service: TestService) => new HoldfastClient(await service.endpoint());
const lines = (cwd: string, name: string) =>
  existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8').split('\n').length - 1 : 0;

async function park(client: HoldfastClient, cwd: string, name: string) {
  const { turn } = await client.turns.submit({
    cwd,
    session: name,
    calls: [bash(`echo x >> ${name}; echo ran`)],
  });
  await expect.poll(() => client.approvals.list({ session: name })).toHaveLength(1);
  return { turn, approval: (await client.approvals.list({ session: name }))[0]!.id };
}

async function approve(client: HoldfastClient, { turn, approval }: { turn: string; approval: string }) {
  await client.approvals.decide(approval, { behavior: 'allow' });
  return client.turns.wait(turn);
}

async function backUp(service: TestService, ...flags: string[]) {
  const folder = join(service.project(), 'backup');
  const made = await service.cli(['backup', folder, ...flags]);
  expect(made.exitCode, made.stderr).toBe(0);
  return folder;
}

async function restore(service: TestService, ...args: string[]) {
  const done = await service.cli<Restoration>(['restore', '--json', ...args]);
  expect(done.exitCode, done.stderr).toBe(0);
  return done.json;
}

test('over a running service: what ran since is not run again, what did not goes on, and nothing is lost', async () => {
  const service = newService();
  let client = await connect(service);
  const cwd = service.project({ 'a.txt': 'a' });
  const [ran, waits] = [await park(client, cwd, 'ran'), await park(client, cwd, 'waits')];
  const slow = await client.turns.submit({
    cwd,
    allow: ['Bash'],
    calls: [bash(`echo x >> slow; ${untilFile('end')}; echo done`)],
  });
  const { job } = await client.jobs.submit({
    spec: {
      name: 'j',
      repo: cwd,
      isolation: 'none',
      concurrency: 1,
      task: { run: `echo x >> "item-$ITEM"; ${untilFile('"go-$ITEM"')}` },
    },
    items: ['1', '2', '3'].map((key) => ({ key })),
  });
  await expect.poll(() => lines(cwd, 'item-1') + lines(cwd, 'slow')).toBe(2);
  const [kept, revoked] = [
    await client.tokens.create({ name: 'kept', role: 'viewer' }),
    await client.tokens.create({ name: 'revoked', role: 'viewer' }),
  ];
  await client.tokens.create({ name: 'on-call', role: 'approver' });
  for (const user of ['U001', 'U002']) await client.slackUsers.add({ user, approver: 'on-call' });
  const approvalPolicies = [{ match: 'Bash', from: 'finance', quorum: 2 }];
  const guarded = service.project({ '.claude/settings.json': JSON.stringify({ approvalPolicies }) });
  const voted = await park(client, guarded, 'voted');
  const { token } = await client.tokens.create({ name: 'stolen', role: 'approver', groups: ['finance'] });
  await new HoldfastClient({ ...(await service.endpoint()), token }).approvals.decide(voted.approval, {
    behavior: 'allow',
  });
  const [link] = await client.approvalLinks.create(waits.approval);
  await client.projects.trust({ dir: cwd });
  const folder = await backUp(service);
  expect(statSync(folder).mode & 0o777).toBe(0o700);

  await approve(client, ran);
  for (const name of ['revoked', 'stolen']) await client.tokens.revoke(name);
  await client.slackUsers.remove('U002');
  await client.projects.distrust({ dir: cwd });
  writeFileSync(join(cwd, 'go-1'), '');
  await expect.poll(() => lines(cwd, 'item-2')).toBe(1);
  await client.jobs.pause(job);
  writeFileSync(join(cwd, 'go-2'), '');
  await expect.poll(async () => (await client.jobs.get(job)).counts.succeeded).toBe(2);
  const later = await client.turns.wait((await client.turns.submit({ cwd, calls: [read('a.txt')] })).turn);

  const done = await restore(service, folder);
  expect(done).toMatchObject({ compared: true, ended: { jobs: [job] } });
  expect(done.kept?.turns.toSorted()).toEqual([slow.turn, waits.turn, voted.turn].sort());
  expect((await service.status()).workers).toHaveLength(1);
  client = await connect(service);
  expect(await client.turns.get(ran.turn)).toMatchObject({
    status: 'cancelled',
    results: [{ content: 'ran\n' }],
  });
  expect((await client.approvals.list()).map(({ id }) => id)).toEqual([waits.approval, voted.approval]);
  expect((await client.approvals.get(voted.approval)).stillNeeded).toBe('2 approvals from finance');
  expect(await client.slackUsers.list()).toMatchObject([{ user: 'U001' }]);
  expect((await fetch(`${(await service.endpoint()).url}/decide${new URL(link!.url).search}`)).status).toBe(
    404,
  );
  expect((await approve(client, waits)).status).toBe('completed');
  writeFileSync(join(cwd, 'end'), '');
  expect((await client.turns.wait(slow.turn)).results).toMatchObject([{ content: 'done\n' }]);
  expect(await client.jobs.get(job)).toMatchObject({
    status: 'failed',
    counts: { succeeded: 2, pending: 1 },
  });
  writeFileSync(join(cwd, 'go-3'), '');
  await client.jobs.retry(job);
  expect((await client.jobs.wait(job)).status).toBe('completed');
  const files = ['ran', 'waits', 'slow', 'item-1', 'item-2', 'item-3'];
  expect(files.map((name) => lines(cwd, name))).toEqual([1, 1, 1, 1, 1, 1]);

  const { url } = await service.endpoint();
  expect((await new HoldfastClient({ url, token: kept.token }).auth.me()).name).toBe('kept');
  await expect(new HoldfastClient({ url, token: revoked.token }).auth.me()).rejects.toMatchObject({
    status: 401,
  });
  expect(await client.projects.trusted()).toEqual([]);
  expect((await client.audit.list()).map(({ action }) => action)).toEqual([
    'token.created',
    'token.created',
    'token.created',
    'slack_user.added',
    'slack_user.added',
    'token.created',
    'approval.voted',
    'link.made',
    'project.trusted',
    'approval.approved',
    'token.revoked',
    'token.revoked',
    'slack_user.removed',
    'project.distrusted',
    'approval.withdrawn',
    'store.restored',
    'approval.approved',
  ]);

  await expect(client.turns.get(later.turn)).rejects.toMatchObject({ status: 404 });
  await restore(service, done.replaced!);
  expect(await (await connect(service)).turns.get(later.turn)).toMatchObject({ status: 'completed' });
  expect(files.map((name) => lines(cwd, name))).toEqual([1, 1, 1, 1, 1, 1]);
});

test('in a new home: open work is interrupted unless a person says that nothing ran, and the rest is all there', async () => {
  const service = newService();
  const client = await connect(service);
  const cwd = service.project();
  const long = await client.turns.submit({
    cwd,
    session: 'long',
    allow: ['Bash'],
    calls: [bash('seq 100000')],
  });
  await client.turns.wait(long.turn);
  const parked = await park(client, cwd, 'parked');
  await client.projects.trust({ dir: cwd });
  const { token } = await client.tokens.create({ name: 'ci', role: 'operator' });
  const key = join(service.home.root, 'secret-key');
  const keyFile = join(service.project(), 'key');
  const folder = await backUp(service, '--key-file', keyFile);
  expect(readdirSync(folder)).not.toContain('secret-key');
  await service.cli(['down']);

  const lost = newService();
  expect((await lost.cli(['restore', folder])).stderr).toContain('--key-file');
  expect(await restore(lost, folder, '--key-file', keyFile)).toMatchObject({
    compared: false,
    ended: { turns: [parked.turn] },
  });
  expect(readFileSync(join(lost.home.root, 'secret-key'))).toEqual(readFileSync(key));
  const there = new HoldfastClient({ url: (await lost.endpoint()).url, token });
  expect((await there.turns.get(parked.turn)).results).toMatchObject([{ errorKind: 'interrupted' }]);
  expect(await there.approvals.list()).toEqual([]);
  expect(await there.projects.trusted()).toEqual([cwd]);
  const saved = join(lost.home.outputs, 'long', readdirSync(join(service.home.outputs, 'long'))[0]!);
  const again = await there.turns.submit({
    session: 'long',
    calls: [{ name: 'Read', input: { file_path: saved, limit: 1 } }],
  });
  expect((await there.turns.wait(again.turn)).results).toMatchObject([{ isError: false }]);
  await lost.cli(['down']);

  const moved = newService();
  await restore(moved, folder, '--key-file', keyFile, '--resume');
  expect((await approve(await connect(moved), parked)).status).toBe('completed');
  expect(lines(cwd, 'parked')).toBe(1);
});

test('after down, store.db alone is whole, and the doctor calls no lesser copy sound', async () => {
  const service = newService();
  const parked = await park(await connect(service), service.project(), 'parked');
  const copy = () => {
    const home = homeAt(service.project());
    copyFileSync(service.home.store, home.store);
    return home;
  };
  const verdictOn = async (home: typeof service.home) => (await inspectStore(home, {})).verdicts[0];
  expect(await verdictOn(service.home)).toMatchObject({ status: 'ok' });
  expect(await verdictOn(copy())).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('latest work'),
  });

  await service.kill('worker');
  expect(await service.cli(['down'])).toMatchObject({ exitCode: 0, stderr: '' });
  const whole = copy();
  expect(await verdictOn(whole)).toMatchObject({ status: 'ok', message: expect.stringContaining('sound') });
  const store = await openStore(whole.store);
  expect(await store.db.selectFrom('approvals').select('id').execute()).toEqual([{ id: parked.approval }]);
  await store.close();

  const bytes = readFileSync(service.home.store);
  for (const length of [0, 4096, bytes.length - 4096]) {
    const cut = copy();
    writeFileSync(cut.store, bytes.subarray(0, length));
    expect(await verdictOn(cut), `${length} bytes`).toMatchObject({ status: 'broken' });
  }

  expect(await restore(service, '--in-place')).toMatchObject({ ended: { turns: [parked.turn] } });
});

describe('without a service', () => {
  async function homeWithStore() {
    const service = newService();
    mkdirSync(service.home.outputs, { recursive: true });
    writeFileSync(join(service.home.outputs, 'a'), 'a');
    await (await openStore(service.home.store)).close();
    return service;
  }

  test('a backup replaces nothing, and one that is not whole changes nothing', async () => {
    const refusal = async (service: TestService, ...args: string[]) => {
      const { exitCode, stderr } = await service.cli(args);
      return exitCode === 0 ? '' : stderr;
    };
    expect(await refusal(newService(), 'backup', 'b')).toContain('nothing to back up');
    const service = await homeWithStore();
    const folder = await backUp(service);
    expect(await refusal(service, 'backup', folder)).toContain('replaces nothing');
    expect(await refusal(service, 'backup', join(service.home.root, 'b'))).toContain('lost with it');
    expect(await refusal(service, 'restore', dirname(folder))).toContain('not a backup');
    writeFileSync(join(folder, 'outputs/a'), 'b');
    expect(await refusal(service, 'restore', folder)).toContain('outputs/a has changed');
    rmSync(join(folder, 'outputs/a'));
    expect(await refusal(service, 'restore', folder)).toContain('outputs/a is missing');
    expect(readdirSync(service.home.root)).not.toContain('replaced');
  });

  test('a damaged store is kept aside', async () => {
    const service = await homeWithStore();
    const folder = await backUp(service);
    for (const suffix of ['-wal', '-shm']) rmSync(service.home.store + suffix, { force: true });
    rmSync(service.home.store);
    writeFileSync(service.home.store, 'not a database, '.repeat(100));
    expect((await service.cli(['backup', 'b'])).stderr).toContain('damaged');
    const { replaced } = await restore(service, folder);
    expect(readFileSync(join(replaced!, 'store.db'), 'utf8')).toContain('not a database');
    expect(readdirSync(service.home.root)).not.toContain('store.db-damaged');
    expect((await inspectStore(service.home, {})).verdicts).toMatchObject([{ status: 'ok' }]);
  });

  test('a restore that was cut short keeps the service from starting, until it is run again', async () => {
    const service = await homeWithStore();
    const folder = await backUp(service);
    mkdirSync(stageOf(service.home), { recursive: true });
    copyFileSync(join(folder, 'store.db'), join(stageOf(service.home), 'store.db'));
    const displaced = readdirSync(service.home.root).filter((name) => name.startsWith('store.db'));
    markUnfinished(service.home, { displaced, aside: join(service.home.root, 'replaced/1') });
    expect((await service.cli(['worker'])).stderr).toContain('was cut short');
    expect(await restore(service, folder)).toEqual({ replaced: join(service.home.root, 'replaced/1') });
    expect(readFileSync(service.home.store).equals(readFileSync(join(folder, 'store.db')))).toBe(true);
    expect(readdirSync(service.home.root)).not.toContain('restoring');
  });
});

test.skipIf(missingPostgres())('on PostgreSQL, a dump is restored only into an empty database', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.dispose());
  const PATH = `${dirname(postgresProgram('pg_dump'))}:${process.env.PATH}`;
  const service = newService({ PATH, HOLDFAST_DATABASE_URL: createDatabase(server.url) });
  const client = await connect(service);
  const cwd = service.project();
  const parked = await park(client, cwd, 'parked');
  const folder = await backUp(service);
  await approve(client, parked);
  expect((await service.cli(['restore', folder])).stderr).toContain('is not empty');
  expect((await service.status()).workers).toHaveLength(1);

  service.env.HOLDFAST_DATABASE_URL = createDatabase(server.url);
  await restore(service, folder);
  const restored = await connect(service);
  expect((await restored.turns.get(parked.turn)).results).toMatchObject([{ errorKind: 'interrupted' }]);
  expect((await approve(restored, await park(restored, cwd, 'parked'))).status).toBe('completed');
  expect(lines(cwd, 'parked')).toBe(2);

  // As if a copy of this home were at work on another machine.
  await service.cli(['down']);
  const report = () =>
    psql(
      service.env.HOLDFAST_DATABASE_URL!,
      `update workers set state = 'working', process = '{"boot":"other"}', seen_at = ${Date.now()}, due_at = ${Date.now() + 60_000}`,
    );
  report();
  const reporting = setInterval(report, 500);
  onTestFinished(() => clearInterval(reporting));
  expect((await service.cli(['up'])).stderr).toContain('at work on another machine');
});

test("keeps what a job's actions have done since, to its branch and at its remote", async () => {
  const service = newService();
  const cwd = service.project({ 'a.js': 'old\n', 'b.js': 'old\n' });
  const remote = service.project();
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8', env: service.env }).trimEnd();
  sh(`git init -q -b main; git config user.name Pat; git config user.email pat@example.test; git add -A
    git commit -qm start; git clone -q --bare . ${remote}; git remote add origin ${remote}`);
  const file = {
    items: { glob: '*.js' },
    branch: 'out',
    concurrency: 1,
    task: { run: 'echo new >> "$ITEM"' },
  };
  writeFileSync(join(cwd, 'job.json'), JSON.stringify(file));
  const cli = (...args: string[]) => service.cli<{ job: string }>(['job', ...args], { cwd });
  const { job } = (await cli('run', 'job.json', '--json')).json;
  let { jobs } = await connect(service);
  await jobs.sync(job, { everyMs: 3_600_000 });
  await jobs.wait(job);
  const folder = await backUp(service);

  await jobs.stopSyncing(job);
  sh('echo old > c.js; git add c.js; git commit -qm more; git push -q origin main');
  await jobs.revert(job, { items: ['a.js'] });
  await jobs.sync(job, { publish: true });
  await jobs.wait(job);
  const [items, actions] = [await jobs.items(job), await jobs.actions(job)];
  expect(items).toMatchObject([{ status: 'reverted' }, { status: 'succeeded' }, { key: 'c.js' }]);

  await restore(service, folder);
  ({ jobs } = await connect(service));
  expect(await jobs.items(job)).toEqual(items);
  expect(await jobs.actions(job)).toEqual(actions);
  expect((await jobs.get(job)).sync).toBeUndefined();
  expect((await cli('revert', job, 'b.js')).exitCode).toBe(0);
  expect((await cli('publish', job)).stdout).toContain('1 updated');
  expect(sh(`git -C ${remote} diff --name-only main out-all`)).toBe('c.js');
});
