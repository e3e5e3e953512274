import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import sharp from 'sharp';
import { describe, expect, it, onTestFinished } from 'vitest';
import { HoldfastClient, type ClientTool, type TurnRequest } from '../../src/client/index.js';
import { defaultWire } from '../../src/client/transport.js';
import { listToolWorkers } from '../../src/catalog/custom/tool-workers.js';
import { abandonTurn } from '../../src/tasks/abandon.js';
import { missing } from '../support/programs.js';
import { startReceiver } from '../support/receiver.js';
import { runningService } from '../support/running-service.js';
import { withStoreOf } from '../support/store.js';

const world = runningService();
const CONFLICT = { status: 409, code: 'conflict' };
const WAIT = { waitMs: 60_000 };

const REFUND = {
  name: 'Refund',
  description: 'Refunds an order.',
  inputSchema: {
    type: 'object',
    properties: { cents: { type: 'integer', minimum: 1 } },
    required: ['cents'],
    additionalProperties: false,
  },
};
const refund = (cents: unknown = 5) => ({ name: 'Refund', input: { cents } });
const request = (tool: object = {}, more: TurnRequest = {}): TurnRequest => ({
  cwd: world.service.project(),
  clientTools: [{ ...REFUND, ...tool }],
  allow: ['Refund'],
  calls: [refund()],
  ...more,
});
const claim = async (turn: string, key?: string) =>
  (await world.client.clientCalls.claim({ turn, key }, WAIT)).call!;
const offered = async (turn: string) =>
  (await world.client.clientCalls.page({ turn, claimable: true }, WAIT)).calls[0]!;
const resultsOf = async (turn: string) => (await world.client.turns.wait(turn)).results;
const parked = (session: string, what: unknown) =>
  expect.poll(async () => (await world.client.sessions.get(session)).waitingFor).toEqual([what]);

async function clientFor(name: string, more: object = {}) {
  const { token } = await world.client.tokens.create({ name, role: 'operator', ...more });
  return new HoldfastClient({ ...(await world.service.endpoint()), token });
}

describe('a call to a client tool', () => {
  it('is handed out once, and both steps are safe to repeat', async () => {
    const { turn, session } = await world.submit(request());
    const { id } = await offered(turn);
    await parked(session, `client call ${id}`);
    const { clientCalls } = world.client;
    await expect(clientCalls.complete(id, { content: 'a' })).rejects.toThrow('has not been claimed');

    const keys = ['k1', 'k2', 'k3'];
    const claims = await Promise.all(keys.map((key) => clientCalls.claim({ turn, key })));
    const won = claims.filter(({ call }) => call);
    expect(won).toMatchObject([{ call: { id, tool: 'Refund', input: { cents: 5 }, claims: 1 } }]);
    const key = keys[claims.indexOf(won[0]!)];
    expect(await clientCalls.claim({ turn, key })).toEqual(won[0]);

    await clientCalls.complete(id, { content: 'done' });
    expect(await resultsOf(turn)).toMatchObject([{ content: 'done', isError: false }]);
    expect((await clientCalls.complete(id, { content: 'done' })).status).toBe('completed');
    await expect(clientCalls.complete(id, { content: 'other' })).rejects.toMatchObject(CONFLICT);
    await expect(clientCalls.claim({ key })).rejects.toThrow('new random key');
    expect(await clientCalls.claim({ turn }, WAIT)).toEqual({ turnEnded: true });

    await world.client.sessions.delete(session);
    await expect(clientCalls.get(id)).rejects.toMatchObject({ status: 404 });
  });

  it('passes the schema, rules, a person and hooks before and after the client sees it', async () => {
    const redact = { hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput: 'redacted' } };
    const hooks = [{ type: 'command', command: `echo '${JSON.stringify(redact)}'` }];
    const settings = {
      permissions: { deny: ['Refund(cents:999)'] },
      hooks: { PostToolUse: [{ matcher: 'Refund', hooks }] },
    };
    const cwd = world.service.project({ 's.json': JSON.stringify(settings) });
    const calls = [refund('many'), refund(999), refund(7)];
    const { turn, session } = await world.submit(
      request({}, { cwd, settingsFile: join(cwd, 's.json'), allow: [], calls, metadata: { shop: 'eu' } }),
    );
    const [approval] = await world.approvals(session);
    expect(await world.client.clientCalls.list({ turn })).toEqual([]);
    await world.client.approvals.decide(approval!.id, { behavior: 'allow', input: { cents: 6 } });
    const call = await claim(turn);
    expect(call).toMatchObject({ input: { cents: 6 }, approvedBy: ['local'], metadata: { shop: 'eu' } });
    await world.client.clientCalls.complete(call.id, { content: 'card 4242' });
    expect(await resultsOf(turn)).toMatchObject([
      { errorKind: 'invalid_input', content: expect.stringContaining('cents') },
      { errorKind: 'denied' },
      { content: 'redacted' },
    ]);
  });

  it('did not run, if nobody has claimed it by its deadline or a cancel', async () => {
    const late = await world.turn(request({ timeoutMs: 1 }));
    expect(late.results).toMatchObject([
      { errorKind: 'timeout', content: expect.stringContaining('did not run') },
    ]);

    const { turn } = await world.submit(request());
    const { id } = await offered(turn);
    await world.client.turns.cancel(turn);
    expect((await world.client.clientCalls.claim({ call: id })).call).toBeUndefined();
    expect(await resultsOf(turn)).toMatchObject([{ errorKind: 'cancelled' }]);
    expect((await world.client.clientCalls.get(id)).status).toBe('not_run');
    await expect(world.client.clientCalls.complete(id, { content: 'a' })).rejects.toThrow('must not be run');
  });

  it('is interrupted once claimed, and a late result is refused but kept', async () => {
    const { turn, session } = await world.submit(request());
    const { id } = await claim(turn, 'late');
    await world.client.turns.cancel(turn);
    expect((await world.client.clientCalls.claim({ key: 'late' }, WAIT)).call).toBeUndefined();
    expect(await resultsOf(turn)).toMatchObject([{ errorKind: 'interrupted' }]);

    for (let sent = 0; sent < 2; sent += 1)
      await expect(world.client.clientCalls.complete(id, { content: 'paid' })).rejects.toThrow('too late');
    expect((await world.service.cli(['client-calls', id])).json).toMatchObject({
      status: 'interrupted',
      result: { content: 'paid' },
    });
    const next = await world.turn({ session, calls: [{ name: 'Glob', input: { pattern: '*' } }] });
    expect(next.messages).toEqual([expect.stringContaining('has since succeeded')]);
  });

  it('cannot be claimed once its turn is given up, as by a restore', async () => {
    const { turn } = await world.submit(request());
    const { id } = await offered(turn);
    await withStoreOf(world.service, (store) =>
      store.write((tx) => abandonTurn(tx, turn, 'its host is gone')),
    );
    expect(await world.client.clientCalls.claim({ call: id })).toEqual({});
    expect((await world.client.clientCalls.get(id)).status).toBe('not_run');
  });

  it("is handed out again after a lapsed claim, with recovery 'repeat'", async () => {
    const { turn } = await world.submit(request({ recovery: 'repeat', claimTimeoutMs: 1 }));
    const [first, second] = [await claim(turn), await claim(turn)];
    expect(second).toMatchObject({ id: first.id, idempotencyKey: first.idempotencyKey, claims: 2 });
    await world.client.clientCalls.complete(first.id, { content: 'no funds', isError: true });
    expect(await resultsOf(turn)).toMatchObject([{ content: 'no funds', errorKind: 'failed' }]);
  });

  it("is its submitter's alone", async () => {
    const cwd = world.service.project();
    const [shop, other] = [await clientFor('shop'), await clientFor('other')];
    const agent = await clientFor('agent', { mayApprove: false, folders: [cwd] });
    const { turn } = await shop.turns.submit(request({}, { cwd }));
    await shop.clientCalls.page({ turn }, WAIT);
    for (const stranger of [other, agent, world.client])
      expect(await stranger.clientCalls.claim()).toEqual({});
    const { call } = await shop.clientCalls.claim();
    const forged = { content: 'forged' };
    await expect(other.clientCalls.complete(call!.id, forged)).rejects.toMatchObject({ status: 403 });
    await expect(agent.clientCalls.complete(call!.id, forged)).rejects.toMatchObject({ status: 404 });
    await shop.clientCalls.complete(call!.id, { content: 'real' });
    expect(await resultsOf(turn)).toMatchObject([{ content: 'real' }]);
  });

  it('waits for its policy in any mode, and is then announced by a webhook that has no input', async () => {
    const receiver = await startReceiver();
    const hook = await world.client.webhooks.add({ url: receiver.url, events: ['client.waiting'] });
    onTestFinished(async () => {
      receiver.close();
      await world.client.webhooks.remove(hook.id);
    });
    const approver = await clientFor('finance-1', { role: 'approver', groups: ['finance'] });
    const settings = { approvalPolicies: [{ match: 'Refund', from: 'finance' }] };
    const cwd = world.service.project({ 's.json': JSON.stringify(settings) });
    const flags = { cwd, settingsFile: join(cwd, 's.json'), mode: 'bypassPermissions' } as const;
    const { turn, session } = await world.submit(request({}, flags));
    const [approval] = await world.approvals(session);
    expect(await world.client.clientCalls.list({ turn })).toEqual([]);
    await approver.approvals.decide(approval!.id, { behavior: 'allow' });

    await expect
      .poll(receiver.bodies)
      .toMatchObject([{ type: 'client.waiting', data: { tool: 'Refund', session, turn } }]);
    expect(JSON.stringify(receiver.bodies())).not.toContain('cents');
    const { call } = await world.client.clientCalls.claim({ call: receiver.bodies()[0].data.call });
    expect(call!.approvedBy).toEqual(['finance-1']);
    await world.client.clientCalls.complete(call!.id, { content: 'done' });
  });

  it('gives a model only images that its API takes', async () => {
    const png = await sharp({ create: { width: 3, height: 2, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    const image = (bytes: Buffer) =>
      ({
        type: 'image',
        source: { type: 'base64', media_type: 'image/png', data: bytes.toString('base64') },
      }) as const;
    const { turn } = await world.submit(request());
    const content = [{ type: 'text', text: '' } as const, image(png), image(png.subarray(0, 30))];
    await world.client.clientCalls.complete((await claim(turn)).id, { content });
    expect((await resultsOf(turn))[0]!.content).toEqual([
      image(png),
      { type: 'text', text: expect.stringContaining('could not be decoded') },
    ]);
  });
});

it.each([
  [{ name: 'bash' }, 'another tool has that name'],
  [{ name: 'mcp__db__query' }, 'start with mcp__'],
  [{ name: 'a b' }, '1 to 64 letters'],
  [{ inputSchema: { type: 'objekt' } }, 'Refund is not valid: in its inputSchema'],
  [{ inputSchema: { type: 'string' } }, '{"type": "object"}'],
  [{ inputSchema: { type: 'object', title: 'a'.repeat(200_000) } }, 'the limit is 200000'],
  [{ claimTimeoutMs: 5 }, 'needs `recovery: "repeat"`'],
  [{ timeoutMs: 0 }, 'timeoutMs'],
])('refuses a declaration that is not valid (%#)', async (tool, message) => {
  await expect(world.submit(request(tool))).rejects.toThrow(message);
});

describe('clientTools', () => {
  const tool = (more: Partial<ClientTool<{ cents: number }>>): ClientTool<{ cents: number }> => ({
    ...REFUND,
    call: ({ cents }) => ({ refunded: cents }),
    ...more,
  });
  const place = () => ({ cwd: world.service.project(), allow: ['Refund', 'Agent'] });

  it("serves a model and its sub-agent, and a later turn's model gets the changed tool", async () => {
    const helper = world.model([{ calls: [refund(2)] }, { text: 'Helped.' }]);
    const agent = { name: 'Agent', input: { description: 'help', prompt: 'Refund.', model: helper } };
    const model = world.model([{ calls: [refund(1), agent] }, { text: 'Done.' }, { text: 'Again.' }]);
    const seen: number[] = [];
    const ended = await world.client.clientTools.run({ ...place(), model, prompt: 'Go.', tools: ['Agent'] }, [
      tool({ call: ({ cents }) => ({ refunded: seen.push(cents) }) }),
    ]);
    expect(ended).toMatchObject({ status: 'completed', text: 'Done.' });
    expect([seen, ended.results[0]!.content]).toEqual([[1, 2], '{"refunded":1}']);

    const again = { session: ended.session, prompt: 'More.', tools: ['Agent'] };
    await world.client.clientTools.run(again, [tool({ description: 'Refunds, the new way.' })]);
    expect(JSON.stringify(world.requestsTo(model).at(-1))).toContain('Refunds, the new way.');
    expect(world.mock.rejections).toEqual([]);
  });

  it('runs safe calls side by side, and turns every fault into a result', async () => {
    let release: () => void;
    const together = new Promise<void>((resolve) => (release = resolve));
    let arrived = 0;
    const call = async ({ cents }: { cents: number }) => {
      if (++arrived === 3) release();
      await together;
      if (cents === 1) throw new Error('no funds');
      return cents === 2 ? 10n : 'bad blocks';
    };
    const render = (output: unknown) => (output === 'bad blocks' ? ([1] as never) : JSON.stringify(output));
    const { results } = await world.client.clientTools.run({ ...place(), calls: [1, 2, 3].map(refund) }, [
      tool({ isConcurrencySafe: true, call, render }),
    ]);
    expect(results.map(({ content }) => content)).toEqual([
      'Refund failed: no funds',
      expect.stringMatching(/^Refund ran, so do not repeat.*BigInt/),
      expect.stringMatching(/^Refund ran, so do not repeat.*content/),
    ]);
  });

  it('runs a call once though answers are lost, and finishes it after a stop', async () => {
    const lost = new Set<string>();
    const wire: typeof defaultWire = async (url, sent) => {
      const reply = await defaultWire(url, sent);
      if (sent.method !== 'POST' || lost.has(url.pathname)) return reply;
      lost.add(url.pathname);
      throw Object.assign(new Error('cut'), { code: 'ECONNRESET' });
    };
    const client = new HoldfastClient({ ...(await world.service.endpoint()), wire });
    const { turn, session } = await world.submit(request());
    const stop = new AbortController();
    let runs = 0;
    const call = () => (stop.abort(), `run ${++runs}`);
    await client.clientTools.serve([tool({ call })], { session, signal: stop.signal });
    expect([await resultsOf(turn), runs, lost.size]).toMatchObject([[{ content: 'run 1' }], 1, 2]);
  });

  it('renews the claim of a call that is still running', async () => {
    const keys: string[] = [];
    const wire: typeof defaultWire = (url, sent) => {
      if (url.pathname.endsWith('/claim')) keys.push(JSON.parse(sent.body!).key);
      return defaultWire(url, sent);
    };
    const client = new HoldfastClient({ ...(await world.service.endpoint()), wire });
    const call = async () => {
      await expect.poll(() => keys.length).toBeGreaterThan(2);
      return 'done';
    };
    const slow = tool({ recovery: 'repeat', claimTimeoutMs: 60, call });
    const ended = await client.clientTools.run({ ...place(), calls: [refund()] }, [slow], { concurrency: 1 });
    expect([ended.results[0]!.content, new Set(keys).size]).toEqual(['done', 1]);
  });

  it('tells a running call of a cancel', async () => {
    const stopping = tool({
      async call(_input, { signal, turn }) {
        const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
        await world.client.turns.cancel(turn);
        await aborted;
        return 'stopped';
      },
    });
    const { turn, results } = await world.client.clientTools.run({ ...place(), calls: [refund()] }, [
      stopping,
    ]);
    expect(results).toMatchObject([{ errorKind: 'interrupted' }]);
    const [call] = await world.client.clientCalls.list({ turn });
    expect((await world.client.clientCalls.get(call!.id)).result?.content).toBe('stopped');
  });
});

it.skipIf(missing('python3'))('the Python example serves its turn', async () => {
  const { url, token } = await world.service.endpoint();
  const example = fileURLToPath(new URL('../../examples/client-tool/refund.py', import.meta.url));
  const { stdout, stderr } = await execa('python3', [example], {
    cwd: world.service.project(),
    env: { PATH: process.env.PATH, HOLDFAST_URL: url, HOLDFAST_TOKEN: token },
    extendEnv: false,
  });
  expect(stdout).toBe('Refunded 1250 cents of order A-17.');
  expect(stderr.match(/refunding/g)).toHaveLength(1);
});

const MODULE = `
import { appendFileSync } from 'node:fs';
import { buildTool, z } from 'holdfast';
const spec = {
  description: 'Waits.',
  input: z.object({ names: z.array(z.string()), timeoutMs: z.number() }),
  async call({ names, timeoutMs }, { cwd, waitForEvent }) {
    appendFileSync(cwd + '/runs', 'x');
    const got = [];
    try {
      for (const name of names) got.push((await waitForEvent(name, { timeoutMs })) ?? 'timed out');
    } catch {
      appendFileSync(cwd + '/caught', 'x');
    }
    return { data: got.map((event) => event.data ?? event) };
  },
};
export default [buildTool({ ...spec, name: 'Await', recovery: 'repeat' }), buildTool({ ...spec, name: 'Unsafe' })];`;

const awaiting = (names: string[], timeoutMs = 3_600_000, name = 'Await') => ({
  name,
  input: { names, timeoutMs },
});

async function submitWaits(...calls: object[]) {
  const cwd = world.service.project({ 'tools.ts': MODULE, 's.json': '{"customTools": ["tools.ts"]}' });
  const flags = { settingsFile: join(cwd, 's.json'), trust: true, allow: ['Await', 'Unsafe'] };
  return { cwd, ...(await world.submit({ cwd, calls, ...flags })) };
}

describe('waitForEvent', () => {
  it('gives each event to one wait, in order, also one that came first', async () => {
    const { cwd, turn, session } = await submitWaits(awaiting(['paid', 'signed', 'paid']));
    const { sessions } = world.client;
    await parked(session, 'event paid');
    const early = await sessions.sendEvent(session, 'signed', 'early', { key: 'k' });
    expect(early.delivered).toBe(false);
    expect(await sessions.sendEvent(session, 'signed', 'early', { key: 'k' })).toEqual(early);
    await expect(sessions.sendEvent(session, 'signed', 'other', { key: 'k' })).rejects.toThrow(
      'different event',
    );
    await expect(sessions.sendEvent(session, 'big', 'a'.repeat(1_000_000))).rejects.toThrow('the limit is');

    const terminal = world.service.spawnCli(['wait', turn]);
    await expect.poll(() => terminal.output.stderr).toContain('Await waits for an event');
    expect((await world.service.cli(['send-event', session, 'paid', '{"n":1}'])).stdout).toBe('Delivered.\n');
    await expect
      .poll(async () => (await world.events(session)).filter(({ type }) => type === 'outside.awaited'))
      .toHaveLength(2);
    await sessions.sendEvent(session, 'paid', 2);
    expect((await terminal.done).stdout).toBe('[{"n":1},"early",2]\n');
    expect([readFileSync(join(cwd, 'runs'), 'utf8'), existsSync(join(cwd, 'caught'))]).toEqual([
      'xxx',
      false,
    ]);
    await sessions.delete(session);
  });

  it("parks a program's own tool too: the one on the page", async () => {
    const page = readFileSync('docs/custom-tools.md', 'utf8').split(/^```\w*$/m);
    const source = `${page.find((block) => block.includes("name: 'AwaitPayment'"))}
      await (await import('holdfast/worker')).startWorker({ tools: [awaitPayment] });`;
    const { home, env } = world.service;
    const program = spawn(process.execPath, ['--input-type=module', '-e', source], { env, stdio: 'ignore' });
    onTestFinished(async () => {
      if (program.kill('SIGTERM')) await once(program, 'exit');
    });
    await expect.poll(() => listToolWorkers(home, env)).toMatchObject([{ status: 'running' }]);
    const calls = [{ name: 'AwaitPayment', input: { invoice: 'inv-7' } }];
    const { turn, session } = await world.submit({
      cwd: world.service.project(),
      calls,
      allow: ['AwaitPayment'],
    });
    await parked(session, 'event paid:inv-7');
    await world.client.sessions.sendEvent(session, 'paid:inv-7', { cents: 1250 });
    expect(await resultsOf(turn)).toMatchObject([{ content: '{"cents":1250}' }]);
  });

  it('times out, refuses misuse, and ends at a cancel without taking an event', async () => {
    const calls = [awaiting(['a'], 0), awaiting(['a'], -1), awaiting(['a'], 5, 'Unsafe'), awaiting(['b'])];
    const { turn, session } = await submitWaits(...calls);
    await parked(session, 'event b');
    await world.client.turns.cancel(turn);
    expect((await world.client.sessions.sendEvent(session, 'b')).delivered).toBe(false);
    expect(await resultsOf(turn)).toMatchObject([
      { content: '["timed out"]' },
      { content: expect.stringContaining('timeoutMs'), errorKind: 'failed' },
      { content: expect.stringContaining("needs recovery: 'repeat'") },
      { content: expect.stringContaining('while it waited for the event "b"'), errorKind: 'cancelled' },
    ]);
  });
});

it('claims, results, events and deadlines outlast the worker and the API', async () => {
  const [answered, silent] = [
    await world.submit(request()),
    await world.submit(request({ timeoutMs: 2000 })),
  ];
  const lapsing = await claim(silent.turn);
  const { id } = await claim(answered.turn, 'kept');
  const waiting = await submitWaits(awaiting(['paid']), awaiting(['never'], 50));
  await parked(waiting.session, 'event paid');

  await world.service.kill('worker');
  await world.client.sessions.sendEvent(waiting.session, 'paid', 'yes');
  await world.service.kill('api');
  await world.revive();
  expect((await world.client.clientCalls.claim({ turn: answered.turn })).call).toBeUndefined();
  expect((await claim(answered.turn, 'kept')).id).toBe(id);
  await world.client.clientCalls.complete(id, { content: 'once' });

  expect(await resultsOf(answered.turn)).toMatchObject([{ content: 'once' }]);
  expect(await resultsOf(waiting.turn)).toMatchObject([{ content: '["yes"]' }, { content: '["timed out"]' }]);
  // On a saturated machine the deadline may come before the claim.
  expect(await resultsOf(silent.turn)).toMatchObject([{ errorKind: lapsing ? 'interrupted' : 'timeout' }]);
});
