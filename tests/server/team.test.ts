// A team's use of one running service: decisions, their record, keys, and the description of it all.
import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { validate } from '@readme/openapi-parser';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { parse } from 'csv-parse/sync';
import { beforeAll, expect, test } from 'vitest';
import { HoldfastClient, type AuditEntryView } from '../../src/client/index.js';
import { repository } from '../jobs/repository.js';
import { bash, read, runningService } from '../support/running-service.js';

const SECRET = 'a-value-in-the-environment';
const world = runningService();
const tokens = { viewer: '', approver: '', agent: '', local: '' };
let url: string;
const as = (token: string) => new HoldfastClient({ url, token });

beforeAll(async () => {
  ({ url, token: tokens.local } = await world.service.endpoint());
  tokens.viewer = (await world.client.tokens.create({ name: 'wall', role: 'viewer' })).token;
  tokens.approver = (await world.client.tokens.create({ name: 'on-call', role: 'approver' })).token;
  const made = await world.service.cli([
    'tokens',
    'create',
    'agent',
    '--role',
    'operator',
    '--no-approve',
    '--folder',
    dirname(world.service.userHome),
    '--expires',
    '1d',
  ]);
  tokens.agent = made.stdout.trim();
});

async function park(command: string) {
  const cwd = world.service.project({ 'a.txt': 'a' });
  const env = { PATH: process.env.PATH!, PRIVATE: SECRET };
  const { session, turn } = await world.submit({ cwd, env, calls: [read('a.txt'), bash(command)] });
  return { cwd, session, turn, approval: (await world.approvals(session))[0]! };
}

async function post(path: string, body: object, key: string, token = tokens.local) {
  const headers = { authorization: `Bearer ${token}`, 'idempotency-key': key };
  const response = await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) });
  return {
    ...((await response.json()) as { turn: string; session: string; job: string }),
    status: response.status,
  };
}

test('an approver decides what was asked, under its own name, and nothing more', async () => {
  const { approval, turn, session } = await park('touch made');
  const { approvals } = as(tokens.approver);
  for (const more of [
    { input: { command: 'touch other' } },
    { always: ['Bash'] },
    { save: true },
    { mode: 'auto' },
  ])
    await expect(approvals.decide(approval.id, { behavior: 'allow', ...more })).rejects.toThrow(
      'Only an operator',
    );
  await approvals.decide(approval.id, { behavior: 'allow', always: approval.suggestions, by: 'local' });
  await world.client.turns.wait(turn);
  expect((await approvals.get(approval.id)).decision?.by).toBe('on-call');
  expect(await world.client.grants.list({ session })).toMatchObject([{ by: 'on-call' }]);
});

test("/mcp acts with its caller's rights", async () => {
  const list = async (token: string) => {
    const response = await fetch(`${url}/mcp?cwd=${world.service.project()}&allow=Bash`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
    });
    return response.text();
  };
  expect(await list(tokens.local)).toContain('"name":"Bash"');
  expect(await list(tokens.agent)).toContain('cannot loosen the rules');
});

test('the audit trail says who decided what and why, is safe in a spreadsheet, and outlives its session', async () => {
  const { approval, turn, session } = await park('touch "é,x"');
  await as(tokens.approver).approvals.decide(approval.id, { behavior: 'deny', reason: '=1+1\n"no"' });
  await world.client.turns.wait(turn);
  const all = await world.client.audit.list({ session, automatic: true });
  expect(all.map(({ action, tool }) => [action, tool])).toEqual([
    ['call.allowed', 'Read'],
    ['approval.denied', 'Bash'],
  ]);
  const paged: AuditEntryView[] = [];
  for (let after: string | undefined = '0'; after;) {
    const headers = { authorization: `Bearer ${tokens.viewer}` };
    const response = await fetch(`${url}/v1/audit?session=${session}&automatic=true&limit=1&after=${after}`, {
      headers,
    });
    const page = (await response.json()) as { entries: AuditEntryView[]; next?: string };
    paged.push(...page.entries);
    after = page.next;
  }
  expect(paged).toEqual(all);
  const { at } = all[1]!;
  expect(await world.client.audit.list({ session, until: at })).toEqual([]);
  expect(await world.client.audit.list({ session, since: at })).toEqual([all[1]]);

  await world.client.sessions.delete(session);
  const audit = (...args: string[]) =>
    world.service.cli(['audit', '--session', session, '--since', '1h', ...args]);
  const [lines, csv] = await Promise.all([audit(), audit('--format', 'csv')]);
  expect(
    lines.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { by: 'on-call', reason: '=1+1\n"no"', asked: approval.reason, input: JSON.stringify(approval.input) },
    { action: 'session.deleted', by: 'local' },
  ]);
  expect(parse(csv.stdout, { columns: true, bom: true })[0]).toMatchObject({
    by: 'on-call',
    reason: `'=1+1\n"no"`,
    summary: approval.summary,
  });
});

test('an Idempotency-Key starts work once, for one body and one caller', async () => {
  const cwd = world.service.project();
  const body = { cwd, calls: [bash('echo hi')] };
  const answers = await Promise.all([1, 2, 3].map(() => post('/v1/turns', body, 'k')));
  const { turn, session } = answers[0]!;
  expect(answers.map((it) => it.turn)).toEqual([turn, turn, turn]);
  expect(await post('/v1/turns', { ...body, mode: 'plan' }, 'k')).toMatchObject({
    status: 422,
    error: { code: 'key_reused' },
  });
  const others = await post('/v1/turns', body, 'k', tokens.agent);
  expect([others.status, others.turn === turn]).toEqual([200, false]);
  await Promise.all([turn, others.turn].map((id) => world.client.turns.wait(id)));

  const fork = () => post(`/v1/sessions/${session}/fork`, {}, 'f');
  expect(await fork()).toEqual({ ...(await fork()), status: 200 });
  for (const _ of [1, 2]) await post(`/v1/sessions/${session}/messages`, { text: 'hello' }, 'm');
  expect((await world.events(session)).filter(({ type }) => type === 'note.sent')).toHaveLength(1);

  const job = {
    spec: { name: 'j', repo: cwd, isolation: 'none', task: { run: 'false' } },
    items: [{ key: 'a' }],
  };
  const [one, two] = await Promise.all([post('/v1/jobs', job, 'j'), post('/v1/jobs', job, 'j')]);
  expect([one.status, two.job]).toEqual([200, one.job]);
  for (const _ of [1, 2]) {
    await world.client.jobs.wait(one.job);
    await post(`/v1/jobs/${one.job}/retry`, {}, 'r');
  }
  await world.client.jobs.wait(one.job);
  expect((await world.events(one.job)).filter(({ type }) => type === 'item.finished')).toHaveLength(2);

  rmSync(cwd, { recursive: true });
  expect(await post('/v1/turns', body, 'k')).toMatchObject({ status: 200, turn });
});

test('trust that is changed at the command line is audited too', async () => {
  const dir = world.service.project();
  for (const flags of [[], ['--revoke']]) await world.service.cli(['trust', dir, ...flags]);
  expect((await world.client.audit.list()).filter(({ subject }) => subject === dir)).toMatchObject([
    { action: 'project.trusted', by: expect.stringMatching(/^local/) },
    { action: 'project.distrusted' },
  ]);
});

test('check and trust work through the API', async () => {
  const cwd = world.service.project({
    '.claude/settings.json': '{"permissions": {"allow": ["Bash(touch *)"]}}',
  });
  const check = async () =>
    (await world.client.projects.check({ cwd, calls: [bash('touch a')] })).decisions[0]?.behavior;
  expect(await check()).toBe('ask');
  const { stdout } = await world.service.cli(['trust', cwd], {
    env: { HOLDFAST_URL: url, HOLDFAST_TOKEN: tokens.local },
  });
  expect([stdout, await check(), existsSync(join(cwd, 'a'))]).toEqual([
    `${cwd} is now trusted.\n`,
    'allow',
    false,
  ]);
  await world.client.projects.distrust({ dir: cwd });
  expect(await check()).toBe('ask');
});

test('/openapi.json is valid, and every answer to a GET fits it and shows a viewer no secret', async () => {
  const text = await (await fetch(`${url}/openapi.json`)).text();
  expect(await validate(JSON.parse(text))).toMatchObject({ valid: true });
  // Closed, so that a field which is sent but not described fails too.
  const document = JSON.parse(text, (_key, it) =>
    it?.type === 'object' && it.properties ? { additionalProperties: false, ...it } : it,
  );
  const operations = Object.values<Record<string, { operationId?: string }>>(document.paths).flatMap(
    Object.values,
  );
  expect(new Set(operations.map((it) => it.operationId).filter(Boolean)).size).toBe(operations.length);
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const misfits = (schema: object, value: unknown) =>
    ajv.validate({ ...schema, components: document.components }, value) ? undefined : ajv.errorsText();

  const { repo, run } = repository(world, { 'a.txt': 'a' });
  const work = { run: 'echo b > "$ITEM"' };
  const { job } = await run({ task: work });
  const { action } = await world.client.jobs.sync(job);
  await world.client.jobs.wait(job);
  const { job: ofRepos } = await world.client.jobs.submit({
    spec: { name: 'many', repo, task: { run: 'echo b > a.txt' } },
    repos: [{ key: `file://${repo}` }],
    env: {
      ...world.service.env,
      GIT_AUTHOR_NAME: 'Test',
      GIT_COMMITTER_NAME: 'Test',
      EMAIL: 'test@example.test',
    },
  });
  await world.client.jobs.wait(ofRepos);
  const { session, turn, approval, cwd } = await park('touch made');
  const attach = { name: 'Artifact', input: { content: 'a', title: 'a' } };
  await world.turn({ cwd, calls: [attach, bash('echo out', { run_in_background: true })] });
  const source = `export const meta = { name: 'a', description: 'b' }; phase('p'); log('l'); await sleep(1);`;
  const { script } = await world.client.scripts.submit({ cwd, source });
  await world.client.scripts.wait(script);
  const clientTools = [{ name: 'Ask', description: 'a', inputSchema: { type: 'object' }, timeoutMs: 1 }];
  await world.turn({ cwd, clientTools, allow: ['Ask'], calls: [{ name: 'Ask', input: {} }] });
  const attachments = [{ name: 'a.txt', text: 'a' }];
  const said = await world.turn({
    cwd,
    prompt: 'Look.',
    model: world.model([{ text: 'Seen.' }]),
    attachments,
  });
  const attachment = (await world.client.sessions.transcript(said.session)).entries[0]!.attachments![0]!.id;
  const [clientCall] = await world.client.clientCalls.list();
  const [artifact] = await world.client.artifacts.list();
  const [task] = await world.client.tasks.list();
  const ids: Record<string, string> = {
    turns: turn,
    approvals: approval.id,
    'approval-groups': approval.group,
    sessions: session,
    jobs: job,
    tasks: task!.id,
    scripts: script,
    artifacts: artifact!.id,
    'client-calls': clientCall!.id,
  };
  const queries: Record<string, string> = {
    '/v1/tools': `?cwd=${cwd}`,
    '/v1/turn-keys': '?key=none',
    '/v1/tools/calls': `?session=${session}`,
    '/v1/events': '?follow=false',
  };
  for (const [path, { get }] of Object.entries<typeof document>(document.paths)) {
    if (!get || !path.startsWith('/v1/')) continue;
    const id = path.includes('/repos') ? ofRepos : (ids[path.split('/')[2]!] ?? '');
    const address = path
      .replace('{id}/attachments/{key}', `${said.session}/attachments/${attachment}`)
      .replace('{id}', id)
      .replace(/{(position|subject)}/, '1')
      .replace('{action}', action)
      .replace('{key}', `${turn}.0.0`);
    const token = get.security[0].token[0] === 'viewer' ? tokens.viewer : tokens.local;
    const response = await fetch(url + address + (queries[path] ?? ''), {
      headers: { authorization: `Bearer ${token}` },
    });
    const answer = await response.text();
    expect([path, response.status]).toEqual([path, 200]);
    for (const secret of [SECRET, ...Object.values(tokens)]) expect(answer).not.toContain(secret);
    const type = response.headers.get('content-type')!.split(';')[0]!;
    if (path.endsWith('/content')) continue;
    const values = type === 'application/json' ? [answer] : answer.match(/(?<=^|^data: ){".*/gm)!;
    const fits = ajv.compile({ ...get.responses[200].content[type].schema, components: document.components });
    for (const value of values)
      expect([path, value, fits(JSON.parse(value)) || fits.errors]).toEqual([path, value, true]);
  }
  const refusal = await (await fetch(`${url}/v1/me`)).json();
  expect(misfits({ $ref: '#/components/schemas/Error' }, refusal)).toBeUndefined();
  expect(misfits({ $ref: '#/components/schemas/Turn' }, refusal)).toContain('session');
});
