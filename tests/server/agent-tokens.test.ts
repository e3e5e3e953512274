// A token made with --no-approve uses only what it made, only in its folders, and raises no limit.
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';
import { authorize } from '../../src/server/access/caller.js';
import { route } from '../../src/server/route.js';
import { ROUTES } from '../../src/server/routes/index.js';
import { readAttachments } from '../../src/sessions/read-attachments.js';
import { commitAll } from '../git/repository.js';
import { bash, read, runningService, untilFile } from '../support/running-service.js';

const world = runningService();
const FORBIDDEN = { status: 403, code: 'forbidden' };
let url: string;
let made = 0;
const ATTACHED = { name: 'a.txt', text: 'a' };

beforeAll(async () => void ({ url } = await world.service.endpoint()));

async function newAgent(folders?: string[], name = `agent-${made++}`) {
  const { token } = await world.client.tokens.create({ name, role: 'operator', mayApprove: false, folders });
  const client = new HoldfastClient({ url, token });
  const turn = async (request: Parameters<typeof world.turn>[0]) =>
    client.turns.wait((await client.turns.submit(request)).turn);
  return { name, token, client, turn };
}

/** A trusted repository whose settings allow commands and jobs. */
async function trustedProject() {
  const settings = JSON.stringify({ permissions: { allow: ['Bash', 'FanOut', 'ScheduleCron', 'Ask'] } });
  const dir = commitAll(world.service.project({ 'a.txt': 'a', '.claude/settings.json': settings }));
  await world.client.projects.trust({ dir });
  return dir;
}

const fanOut = (run: string) => ({
  name: 'FanOut',
  input: { description: 'j', items: ['a'], run, isolation: 'none', concurrency: 2 },
});

/** One of each thing that a route can name. */
async function fill(client: HoldfastClient, cwd: string, session: string) {
  const calls = [
    fanOut('true'),
    bash(untilFile('never'), { run_in_background: true }),
    { name: 'ScheduleCron', input: { action: 'create', cron: '0 0 1 1 *', calls: [read('a.txt')] } },
    { name: 'Artifact', input: { content: 'a', title: 'a' } },
    { name: 'Ask', input: {} },
    { name: 'Write', input: { file_path: 'b.txt', content: 'b' } },
  ];
  const clientTools = [{ name: 'Ask', description: 'a', inputSchema: { type: 'object' }, timeoutMs: 1 }];
  const { turn } = await client.turns.submit({ cwd, session, calls, clientTools });
  const [approval] = await world.approvals(session);
  await client.sessions.send(session, 'See this.', { attachments: [ATTACHED] });
  return {
    sessions: session,
    turns: turn,
    approvals: approval!.id,
    jobs: (await client.tools.calls({ session })).calls[0]!.job!,
    scripts: (
      await client.scripts.submit({ cwd, source: `export const meta = { name: 'a', description: 'b' };` })
    ).script,
    artifacts: (await client.artifacts.list({ session }))[0]!.id,
    'client-calls': (await client.clientCalls.list({ session }))[0]!.id,
    tasks: (await client.tasks.list({ session }))[0]!.id,
    schedules: (await client.tasks.schedules({ session }))[0]!.id,
  };
}

test('a route that says nothing of agents is closed to them', () => {
  const added = route({ id: 'new', method: 'GET', path: '/new', summary: '', handle: async () => ({}) });
  const agent = { owner: 'h', confinement: { token: 'a' } };
  expect(() =>
    authorize({ name: 'a', role: 'operator', mayApprove: false, hash: 'h', agent }, added),
  ).toThrow('only its own sessions');
});

test("every route shows it its own work, and nothing of anyone else's", async () => {
  const cwd = await trustedProject();
  const [agent, rival] = [await newAgent(), await newAgent()];
  const [attached] = await readAttachments([ATTACHED]);
  const own = await fill(agent.client, cwd, 'own');
  const others = [await fill(world.client, cwd, 'persons'), await fill(rival.client, cwd, 'rivals')];
  const send = async (method: string, path: string) => {
    const response = await fetch(url + path, { method, headers: { authorization: `Bearer ${agent.token}` } });
    return { status: response.status, text: await response.text() };
  };

  for (const { method, path, agents } of ROUTES.filter((it) => it.agents && it.path.includes(':id'))) {
    const pathTo = (ids: typeof own) =>
      path
        .replace(':id', ids[path.split('/')[2] as keyof typeof own])
        .replace(/:position|:subject/, '1')
        .replace('attachments/:key', `attachments/${attached!.head.id}`)
        .replace(':key', `${ids.turns}.0.0`);
    for (const ids of others) expect((await send(method, pathTo(ids))).status, `${agents} ${path}`).toBe(404);
    // Its job has no actions, which it may not ask for, and no repositories.
    if (method === 'GET' && !/:action|\/repos/.test(path))
      expect((await send(method, pathTo(own))).status, path).toBe(200);
  }

  const lists = ROUTES.filter((it) => it.agents && it.method === 'GET' && !it.path.includes(':'));
  let shown = '';
  for (const { path } of lists) {
    const end = path === '/v1/events' ? 'follow=false&' : '';
    shown += (await send('GET', `${path}?${end}`)).text;
    for (const { sessions, jobs, turns } of others) {
      for (const query of [`session=${sessions}`, `parent=${sessions}`, `job=${jobs}`, `turn=${turns}`]) {
        const { status, text } = await send('GET', `${path}?${end}${query}`);
        if (status === 200) shown += text;
      }
    }
  }
  expect(Object.values(own).filter((id) => !shown.includes(id))).toEqual([]);
  expect(others.flatMap(Object.values).filter((id) => shown.includes(id))).toEqual([]);
});

test("it cannot name a person's session, borrow their key, or keep a session that they take over", async () => {
  const cwd = await trustedProject();
  const agent = await newAgent();
  const calls = [read('a.txt')];
  const theirs = await world.turn({ cwd, calls, key: 'k', mode: 'bypassPermissions' });
  await expect(agent.turn({ session: theirs.session, calls })).rejects.toMatchObject(FORBIDDEN);
  await expect(agent.turn({ session: 'job_0123456789abcdef-1', cwd, calls })).rejects.toMatchObject(
    FORBIDDEN,
  );

  const { session, turn } = await agent.turn({ cwd, calls, key: 'k' });
  expect(turn).not.toBe(theirs.turn);
  expect((await agent.turn({ cwd, calls, key: 'k' })).turn).toBe(turn);
  const fork = await agent.client.sessions.fork(session);
  expect((await agent.turn({ session: fork.session, calls })).status).toBe('completed');

  await world.turn({ session, calls, mode: 'bypassPermissions' });
  await expect(agent.turn({ session, calls })).rejects.toMatchObject(FORBIDDEN);
  await expect(agent.client.sessions.send(session, 'go on')).rejects.toMatchObject({ status: 404 });

  await world.client.tokens.revoke(agent.name);
  expect(await (await newAgent(undefined, agent.name)).client.sessions.list()).toEqual([]);
});

test('by default it works only in trusted projects, wherever a link leads', async () => {
  const cwd = await trustedProject();
  const ssh = join(world.service.userHome, '.ssh');
  mkdirSync(ssh);
  writeFileSync(join(ssh, 'a.txt'), 'private');
  symlinkSync(ssh, join(cwd, 'link'));
  await world.client.projects.trust({ dir: world.service.userHome });
  const { client, turn } = await newAgent();
  const calls = [read('a.txt')];
  const { session } = await turn({ cwd, calls });

  for (const outside of [ssh, join(cwd, 'link'), `${cwd}/..`, `${cwd}-missing`, world.service.project()]) {
    for (const where of [{ cwd: outside }, { defaultCwd: outside }, { session, cwd: outside }]) {
      await expect(turn({ ...where, calls })).rejects.toMatchObject(FORBIDDEN);
      await expect(client.tools.list(where)).rejects.toMatchObject(FORBIDDEN);
    }
    await expect(client.projects.check({ cwd: outside, calls })).rejects.toMatchObject(FORBIDDEN);
  }

  await turn({ session, calls: [{ name: 'EnterWorktree', input: {} }] });
  expect((await turn({ session, calls })).results[0]).toMatchObject({ isError: false });
  const worktree = (await client.sessions.get(session)).cwd;
  const wide = await newAgent(['/']);
  await expect(wide.turn({ cwd: worktree, calls })).rejects.toMatchObject(FORBIDDEN);

  await world.client.projects.distrust({ dir: cwd });
  await expect(turn({ session, calls })).rejects.toMatchObject(FORBIDDEN);
});

test('folders that it was given hold, also if one becomes a link after a turn was accepted', async () => {
  const [trusted, secret] = [await trustedProject(), world.service.project({ 'a.txt': 'private' })];
  const cwd = world.service.project({ 'a.txt': 'a' });
  const { client, turn } = await newAgent([cwd]);
  await expect(turn({ cwd: trusted, calls: [read('a.txt')] })).rejects.toThrow(`only in ${cwd}`);

  const first = await client.turns.submit({ cwd, calls: [bash('touch x')] });
  await world.approvals(first.session);
  const queued = await client.turns.submit({ session: first.session, calls: [read('a.txt')] });
  renameSync(cwd, `${cwd}.old`);
  symlinkSync(secret, cwd);
  await client.turns.cancel(first.turn);
  expect(await client.turns.wait(queued.turn)).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('leads elsewhere'),
  });

  await expect(newAgent([`${cwd}-missing`])).rejects.toThrow('does not exist');
  await expect(world.client.tokens.create({ name: 'x', role: 'operator', folders: [cwd] })).rejects.toThrow(
    '--no-approve',
  );
});

test("it may lower its job's limits and lift its own pause, but no more, and changes are audited", async () => {
  const cwd = await trustedProject();
  const { client, name } = await newAgent();
  const { jobs } = client;
  await client.turns.submit({ cwd, calls: [fanOut(untilFile('never'))] });
  await expect.poll(() => jobs.list()).toHaveLength(1);
  const { job } = (await jobs.list())[0]!;

  await jobs.change(job, { concurrency: 1, maxTokens: 100 });
  await expect(jobs.change(job, { maxTokens: 101 })).rejects.toThrow('cannot raise `maxTokens` above 100');
  await expect(jobs.resume(job, { concurrency: 2 })).rejects.toMatchObject(FORBIDDEN);
  const spec = { name: 'j', repo: cwd, task: { run: 'true' } };
  await expect(jobs.retry(job, { spec })).rejects.toMatchObject(FORBIDDEN);

  await jobs.pause(job);
  expect((await jobs.resume(job)).status).toBe('running');
  await jobs.pause(job);
  await world.client.jobs.pause(job);
  await jobs.pause(job);
  await expect(jobs.resume(job)).rejects.toMatchObject(FORBIDDEN);
  await world.client.jobs.resume(job, { maxTokens: 500 });
  await world.client.jobs.cancel(job);
  await expect.poll(async () => (await jobs.get(job)).status).toBe('cancelled');
  await expect(jobs.retry(job)).rejects.toMatchObject(FORBIDDEN);

  expect(await world.client.audit.list({ session: job })).toMatchObject([
    { action: 'job.limits_changed', by: name, summary: 'concurrency: 2 to 1, maxTokens: none to 100' },
    { action: 'job.limits_changed', by: 'local', subject: job, summary: 'maxTokens: 100 to 500' },
  ]);
});

test('over MCP each token has its own session and jobs, and keeps to its folders', async () => {
  const cwd = await trustedProject();
  const connect = async (token: string, query: Record<string, string>) => {
    const client = new Client({ name: 'test', version: '1' });
    const address = new URL(`${url}/mcp?${new URLSearchParams(query).toString()}`);
    const headers = { authorization: `Bearer ${token}` };
    await client.connect(new StreamableHTTPClientTransport(address, { requestInit: { headers } }));
    onTestFinished(() => client.close());
    return async (name: string, input: Record<string, unknown>) => {
      const { content } = await client.callTool({ name, arguments: input });
      return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    };
  };
  const person = await connect((await world.service.endpoint()).token, { cwd });
  const { job } = JSON.parse(await person('JobStart', fanOut('true').input));
  await person('Bash', { command: 'echo theirs' });
  const { calls } = JSON.parse(await person('CallResult', {}));

  const { token } = await newAgent();
  const agent = await connect(token, { cwd });
  expect(JSON.parse(await agent('CallResult', {}))).toEqual({ calls: [] });
  expect(await agent('Bash', { command: 'echo mine' })).toContain('mine');
  expect(await agent('CallResult', { turn: calls[0].turn })).toContain('There is no turn');
  expect(await agent('JobCancel', { job })).toContain('started no job');
  const started = JSON.parse(await agent('JobStart', fanOut('true').input));
  expect(JSON.parse(await agent('JobWait', { job: started.job })).status).toBe('completed');

  const input = { file_path: 'a.txt' };
  expect(await (await connect(token, { session: calls[0].session }))('Read', input)).toContain('not its own');
  const elsewhere = world.service.project({ 'a.txt': 'private' });
  expect(await (await connect(token, { cwd: elsewhere }))('Read', input)).toContain('leads elsewhere');
});
