import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import type { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Finding } from '../../src/cli/doctor/finding.js';
import type { CallView, JobView, ToolsView } from '../../src/client/index.js';
import { builtFile } from '../../src/config/installation.js';
import { commitAll, git } from '../git/repository.js';
import { node, official } from '../mcp/rig.js';
import { bash, runningService, untilFile } from '../support/running-service.js';
import { mcpClients } from './mcp-client.js';

const world = runningService();
const open = mcpClients(world);
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const OPEN = { mode: 'bypassPermissions' };

const latest = async (session: string) => (await world.client.tools.calls({ session })).calls[0]!;
/** It prints a line that is not in its own text, and then waits. */
const gated = (gate: string) => ({
  command: `echo $((6 * 7))nd; ${untilFile(gate)}; echo ran >> ${gate}.log; echo finished`,
});

describe.each([
  ['stdio', 'auto'],
  ['stdio', 'legacy'],
  ['http', 'auto'],
  ['http', 'legacy'],
] as const)('over %s, negotiating %s', (kind, era) => {
  it('keeps one session, cancels when asked to, and goes on when the client times out or is lost', async () => {
    const cwd = world.service.project({ 'sub/a.txt': 'one\n' });
    const session = `${kind}-${era}`;
    const mcp = await open({ cwd, session, ...OPEN }, kind, era);
    expect(mcp.client.getNegotiatedProtocolVersion()?.slice(0, 4)).toBe(era === 'auto' ? '2026' : '2025');
    await mcp.call('Bash', { command: 'cd sub' });
    await mcp.call('Read', { file_path: 'a.txt' });
    await mcp.call('Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' });
    expect(readFileSync(join(cwd, 'sub/a.txt'), 'utf8')).toBe('two\n');

    const stop = new AbortController();
    const cancelled = mcp.call('Bash', gated('never'), { signal: stop.signal }).catch(() => 'aborted');
    await mcp.hears(/42nd/);
    stop.abort();
    expect(await cancelled).toBe('aborted');
    // Such a client can only close its request, and that does not say why.
    if (kind === 'http' && era === 'auto') {
      expect(await mcp.call('CallCancel', { turn: (await latest(session)).turn })).toMatchObject({
        text: expect.stringContaining('stays done'),
        _meta: { 'holdfast/errorKind': 'cancelled' },
      });
    }
    await expect.poll(() => latest(session)).toMatchObject({ status: 'cancelled' });

    await mcp.timeOut('Bash', gated('slow'), /42nd/);
    writeFileSync(join(cwd, 'sub/slow'), '');
    await world.client.turns.wait((await latest(session)).turn);
    expect(await mcp.call('Bash', gated('slow'))).toMatchObject({
      text: expect.stringMatching(/finished[^]*not run again/),
      _meta: { 'holdfast/attached': true },
    });
    expect(readFileSync(join(cwd, 'sub/slow.log'), 'utf8')).toBe('ran\n');
    await mcp.call('Bash', gated('slow'));
    expect(readFileSync(join(cwd, 'sub/slow.log'), 'utf8')).toBe('ran\nran\n');

    const lost = await open({ cwd, session, ...OPEN }, kind, era);
    const answer = lost.call('Bash', gated('gate')).catch(() => 'lost');
    await lost.hears(/42nd/);
    await lost.client.close();
    expect(await answer).toBe('lost');
    const [{ turn }] = (await mcp.json<{ calls: [CallView] }>('CallResult', {})).calls;
    expect(await mcp.json('CallResult', { turn, wait: false })).toEqual({ turn, status: 'running' });
    writeFileSync(join(cwd, 'sub/gate'), '');
    expect(await mcp.call('CallResult', { turn })).toMatchObject({
      isError: false,
      text: expect.stringContaining('finished'),
    });
  });
});

it('runs a call once for a client that kills the server and starts it again with no session', async () => {
  const cwd = world.service.project();
  const first = await open({ cwd, ...OPEN }, 'stdio');
  const cut = first.call('Bash', gated('gate')).catch(() => 'cut');
  await first.hears(/42nd/);
  process.kill((first.transport as StdioClientTransport).pid!, 'SIGKILL');
  expect(await cut).toBe('cut');
  const second = await open({ cwd, ...OPEN }, 'stdio');
  const answer = second.call('Bash', gated('gate'));
  await second.hears(/42nd/);
  writeFileSync(join(cwd, 'gate'), '');
  expect((await answer).text).toContain('finished');
  expect(readFileSync(join(cwd, 'gate.log'), 'utf8')).toBe('ran\n');
});

it.each(['stdio', 'http'] as const)(
  'takes a timeout that crosses the answer over %s as a lost answer',
  async (kind) => {
    const cwd = world.service.project();
    const mcp = await open({ cwd, ...OPEN }, kind, 'legacy');
    const send = vi.spyOn(mcp.transport, 'send');
    const input = { command: 'echo ran >> log' };
    await mcp.call('Bash', input);
    const { id: requestId } = send.mock.lastCall![0] as { id: number };
    const params = { requestId, reason: 'timed out after 5.0s' };
    await mcp.client.notification({ method: 'notifications/cancelled', params });
    expect((await mcp.call('Bash', input))._meta).toMatchObject({ 'holdfast/attached': true });
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('ran\n');
  },
);

it("gives a cancelled call's repeat its idempotency key, and honours the client's own", async () => {
  const customTools = [resolve('tests/server/refund-tool.mjs')];
  const cwd = world.service.project({ '.holdfast/settings.json': JSON.stringify({ customTools }) });
  const mcp = await open({ cwd, session: 'keys', trust: 'true', onClose: 'cancel', ...OPEN });
  const keys = () => readFileSync(join(cwd, 'keys'), 'utf8').trim().split('\n');
  const stop = new AbortController();
  void mcp.call('Refund', {}, { signal: stop.signal }).catch(() => {});
  await mcp.hears(/refunding/);
  stop.abort();
  const { results } = await world.client.turns.wait((await latest('keys')).turn);
  expect(results).toMatchObject([
    { errorKind: 'cancelled', content: expect.stringContaining('may have had an effect') },
  ]);

  writeFileSync(join(cwd, 'gate'), '');
  expect((await mcp.call('Refund', {})).text).toMatch(/refunded[^]*may have had an effect/);
  expect(keys()).toEqual([keys()[0], keys()[0]]);

  for (const key of ['order-1', 'order-1', 'order-2'])
    expect((await mcp.call('Refund', {}, { key })).text).toBe('refunded');
  expect([keys().length, new Set(keys()).size]).toEqual([4, 3]);
  expect((await mcp.call('Bash', { command: 'true' }, { key: 'order-1' })).text).toContain(
    'a different call',
  );
  expect((await mcp.call('Refund', {}, { key: 7 })).text).toContain('holdfast/idempotencyKey');
  expect(keys()).toHaveLength(4);
});

it('maps images, errors and hints', async () => {
  const mcp = await open({ cwd: world.service.project({ 'dot.png': Buffer.from(PNG, 'base64') }) });
  expect((await mcp.call('Read', { file_path: 'dot.png' })).content).toContainEqual({
    type: 'image',
    mimeType: 'image/png',
    data: PNG,
  });
  expect(await mcp.call('Read', { path: 7 })).toMatchObject({
    isError: true,
    _meta: { 'holdfast/errorKind': 'invalid_input' },
  });
  expect(await mcp.call('JobStatus', {})).toMatchObject({
    isError: true,
    text: expect.stringContaining('job'),
  });
  const hints = Object.fromEntries(
    (await mcp.client.listTools()).tools.map(({ name, annotations }) => [name, annotations]),
  );
  expect(hints).toMatchObject({
    Read: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
    Bash: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    Monitor: { readOnlyHint: false },
  });
});

it('accepts no tool that is denied or withheld, under any name', async () => {
  const mcp = await open({ cwd: world.service.project(), deny: 'Write' });
  const names = await mcp.names();
  expect(names).toEqual(expect.arrayContaining(['Bash', 'Edit', 'JobStart', 'CallResult']));
  for (const name of [
    'Write',
    'Agent',
    'Task',
    'ExitPlanMode',
    'AskUserQuestion',
    'FanOut',
    'ContinueJob',
    'FinishItem',
  ]) {
    expect(names).not.toContain(name);
    await expect(mcp.call(name, {})).rejects.toMatchObject({ code: -32602 });
  }
});

it('says that a call waits for a person, also after a timeout, and passes on their denial', async () => {
  const cwd = world.service.project();
  const mcp = await open({ cwd, session: 'asks' });
  await mcp.timeOut('Bash', { command: 'touch made' }, /Waiting for a person/);
  const [approval] = await world.approvals('asks');
  const answer = mcp.call('Bash', { command: 'touch made' });
  await mcp.hears(new RegExp(`holdfast approve ${approval!.id}`));
  await world.service.cli(['deny', approval!.id]);
  expect(await answer).toMatchObject({ isError: true, _meta: { 'holdfast/errorKind': 'denied' } });
  expect(existsSync(join(cwd, 'made'))).toBe(false);

  const stranger = await open({ cwd });
  expect((await stranger.call('CallResult', { turn: (await latest('asks')).turn })).text).toContain(
    'another session',
  );
});

it('starts a job without holding up the session, and follows it', async () => {
  const cwd = commitAll(world.service.project({ 'a.txt': '' }));
  git(cwd, 'config', 'user.name', 'Test');
  git(cwd, 'config', 'user.email', 'test@example.com');
  const mcp = await open({ cwd, ...OPEN });
  const { job } = await mcp.json<JobView>('JobStart', {
    description: 'fill',
    items: ['x', 'y'],
    branch: 'filled',
    run: `${untilFile(join(cwd, 'gate'))}; echo made > "$ITEM"`,
  });
  expect(await mcp.json('JobWait', { job, timeout: 1 })).toMatchObject({ status: 'running' });
  await mcp.call('Bash', { command: 'touch gate' });
  expect(await mcp.json('JobWait', { job, timeout: 40_000 })).toMatchObject({
    status: 'completed',
    counts: { succeeded: 2 },
  });
  expect(await mcp.json('JobItems', { job, limit: 1 })).toMatchObject({ items: [{ key: 'x' }], next: 1 });
  expect(git(cwd, 'show', 'filled:y')).toBe('made');
  expect(await mcp.json('CallResult', {})).toMatchObject({ calls: [{ tool: 'Bash' }, { job }] });
});

it("gives a job the session's rights only, and keeps the operator's jobs out of reach", async () => {
  const cwd = world.service.project();
  const mcp = await open({ cwd, allow: 'FanOut' });
  const work = { description: 'touch', items: ['x'], run: 'touch "$ITEM"', isolation: 'none' };
  expect(await mcp.call('JobStart', { ...work, ...OPEN })).toMatchObject({ isError: true });
  const { job } = await mcp.json<JobView>('JobStart', work);
  await expect.poll(() => mcp.json('JobStatus', { job })).toMatchObject({ approvals: 1 });
  await mcp.call('JobCancel', { job });
  expect(await mcp.json('JobWait', { job })).toMatchObject({ status: 'cancelled' });
  expect(existsSync(join(cwd, 'x'))).toBe(false);

  const spec = { name: 'own', repo: cwd, isolation: 'none', task: { run: 'true' } } as const;
  const operators = await world.client.jobs.submit({ spec, items: [{ key: 'x' }] });
  expect((await mcp.call('JobCancel', { job: operators.job })).text).toContain('JobStart started no job');
});

it.each(['auto', 'legacy'] as const)(
  'offers Holdfast itself nothing (%s), so that it cannot recurse',
  async (era) => {
    const mcp = await open(
      { cwd: world.service.project() },
      era === 'auto' ? 'http' : 'stdio',
      era,
      'holdfast',
    );
    expect(await mcp.names()).toEqual([]);
  },
);

it('lists tools by GET, and refuses a missing token, a foreign origin and a misspelt flag', async () => {
  const { url, token } = await world.service.endpoint();
  const cwd = world.service.project();
  const send = (path: string, headers = {}, method = 'POST') =>
    fetch(url + path, { method, headers: { authorization: `Bearer ${token}`, ...headers } });
  const listed = await send(`/v1/tools?cwd=${cwd}&tools=Read,Grep,Glob,Bash&deny=Grep&deny=Glob`, {}, 'GET');
  expect(((await listed.json()) as ToolsView).tools.map(({ name }) => name)).toEqual(['Bash', 'Read']);
  expect((await send(`/mcp?cwd=${cwd}`, { authorization: '' })).status).toBe(401);
  expect((await send(`/mcp?cwd=${cwd}`, { origin: 'https://example.com' })).status).toBe(403);
  expect(await (await send(`/mcp?cwd=${cwd}&denny=Bash`)).text()).toContain('denny');
  expect(await (await send('/mcp')).text()).toContain('/mcp?cwd=');
});

it("offers a project's MCP servers under its rules, although one of them is Holdfast", async () => {
  const mcpServers = {
    files: node(official('server-filesystem'), '.'),
    self: node(builtFile('src/cli/main.js'), 'mcp', '--trust'),
  };
  const cwd = world.service.project({
    'a.txt': 'through two servers',
    '.mcp.json': JSON.stringify({ mcpServers }),
    '.holdfast/settings.json': JSON.stringify({ mcpWaitMs: 30_000 }),
  });
  const mcp = await open({ cwd, trust: 'true', deny: 'mcp__files__write_file', ...OPEN });
  const names = await mcp.names();
  expect(names).toContain('mcp__files__read_text_file');
  // A server that had recursed, and so never answered, would be named here.
  const query = { cwd, trust: true, deny: ['mcp__files__write_file'], mode: 'bypassPermissions' as const };
  expect((await world.client.tools.list({ ...query, external: 'recent' })).notices).toEqual([]);
  expect(names.filter((name) => /^mcp__(self|files__write_file)/.test(name))).toEqual([]);
  expect((await mcp.call('mcp__files__read_text_file', { path: join(cwd, 'a.txt') })).text).toContain(
    'through two servers',
  );
});

it('passes the conformance scenarios for what it offers', async () => {
  const { url, token } = await world.service.endpoint();
  const customTools = [resolve('tests/server/conformance-tools.mjs')];
  const cwd = world.service.project({ '.holdfast/settings.json': JSON.stringify({ customTools }) });
  // The suite cannot send a token. This adds it, and leaves Host and Origin as they are.
  const proxy = createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const onward = httpRequest(
      `${url}/mcp?cwd=${cwd}&trust=true&mode=${OPEN.mode}`,
      { method: request.method, headers },
      (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  // The other scenarios need resources, prompts, logging, sampling or elicitation, so the suite as a whole fails.
  const { stdout } = await execa(process.execPath, [official('conformance'), 'server', '--url', address], {
    cwd,
    reject: false,
  });
  const passed = [...stdout.matchAll(/^✓ ([\w-]+): [1-9]\d* passed, 0 failed/gm)].map(([, name]) => name);
  expect(passed).toEqual(
    expect.arrayContaining([
      'server-initialize',
      'ping',
      'tools-list',
      'tools-call-simple-text',
      'tools-call-image',
      'tools-call-error',
      'tools-call-with-progress',
      'server-sse-multiple-streams',
      'dns-rebinding-protection',
    ]),
  );
});

it("lets the doctor see a running service, its worker's keys and a failing hook", async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'exit 7' }] }] };
  const cwd = world.service.project({ '.claude/settings.json': JSON.stringify({ hooks }) });
  await world.service.cli(['trust', cwd]);
  await world.turn({ cwd, calls: [bash('true')] });
  const env = { ANTHROPIC_AUTH_TOKEN: 'only-in-this-shell' };
  const { json, exitCode, stdout } = await world.service.cli<{ findings: Finding[] }>(['doctor', '--json'], {
    cwd,
    env,
  });
  const about = (name: string) => json.findings.filter(({ check }) => check === name);
  expect(about('service')).toMatchObject([{ status: 'ok', message: expect.stringContaining('answers') }]);
  expect(about('hooks')).toMatchObject([{ status: 'broken', message: expect.stringContaining('exit 7') }]);
  expect(about('keys').map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/^The worker reaches anthropic .* ANTHROPIC_API_KEY/),
  );
  expect(stdout).not.toContain('only-in-this-shell');
  expect([exitCode, world.mock.requests]).toEqual([1, []]);
});

it('answers a call over stdio through a restart of the API, and cancels none over HTTP', async () => {
  const cwd = world.service.project();
  const [local, remote] = await Promise.all([
    open({ cwd, ...OPEN }, 'stdio', 'legacy'),
    open({ cwd, session: 'cut', ...OPEN }),
  ]);
  const answer = local.call('Bash', gated('gate'));
  void remote.call('Bash', gated('gate')).catch(() => {});
  await Promise.all([local.hears(/42nd/), remote.hears(/42nd/)]);
  await world.service.kill('api', 'SIGTERM');
  await world.revive();
  writeFileSync(join(cwd, 'gate'), '');
  expect((await answer).text).toContain('finished');
  const again = await open({ session: 'cut' });
  expect((await again.call('Bash', gated('gate'))).text).toContain('finished');
  expect(readFileSync(join(cwd, 'gate.log'), 'utf8')).toBe('ran\nran\n');
});
