// What docs/custom-tools.md promises of retries, variables, verdicts and programs. Its examples are run as they stand.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { TurnRequest } from '../../src/client/index.js';
import { listToolWorkers } from '../../src/catalog/custom/tool-workers.js';
import { listCatalog } from '../../src/registry/list.js';
import { runningService } from '../support/running-service.js';

const world = runningService();
const example = (word: string) =>
  readFileSync('docs/custom-tools.md', 'utf8')
    .split(/^```\w*$/m)
    .find((block, at) => at % 2 === 1 && block.includes(word))!;
const runs = (cwd: string) =>
  existsSync(join(cwd, 'runs')) ? readFileSync(join(cwd, 'runs'), 'utf8').trim().split('\n') : [];
const notices = async (session: string) =>
  (await world.events(session)).flatMap((event) => (event.type === 'notice' ? event.text : [])).join('\n');

async function submit(calls: unknown, settings: object = {}, mode = 'bypassPermissions') {
  const cwd = world.service.project({
    '.claude/settings.json': JSON.stringify(settings),
    'refund.ts': example("name: 'Refund'"),
  });
  const { turn, session } = await world.submit({ cwd, calls, mode, trust: true } as TurnRequest);
  return { cwd, turn, session, results: async () => (await world.client.turns.wait(turn)).results };
}

describe('a module', () => {
  const customTools = [resolve('tests/fixtures/flaky-tools.mjs')];
  const flaky = (input: object) => submit({ name: 'Flaky', input }, { customTools });

  it('refunds as its page says: retried with one key, and asked about even in bypassPermissions', async () => {
    const keys: unknown[] = [];
    const payments = createServer(({ headers }, response) => {
      response.writeHead(keys.push(headers['idempotency-key']) === 1 ? 503 : 200).end('refunded');
    });
    await once(payments.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void payments.close());
    const env = { PAYMENTS_URL: `http://127.0.0.1:${(payments.address() as AddressInfo).port}` };
    const calls = [20, 10_001, 501].map((amount) => ({ name: 'Refund', input: { order: 'o1', amount } }));
    const { turn, session, results } = await submit(calls, { customTools: ['refund.ts'], env });
    const [request] = await world.approvals(session);
    expect([request!.summary, keys]).toEqual(['Refund 501 of o1', [`${turn}.0.0`, `${turn}.0.0`]]);
    await world.client.approvals.decide(request!.id, { behavior: 'allow' });
    expect(await results()).toMatchObject([
      { content: 'refunded' },
      { errorKind: 'denied', content: expect.stringContaining('Only the bank') },
      { content: 'refunded' },
    ]);
    expect(await notices(session)).toContain('Attempt 1: Refund failed: status 503');
  });

  it('stops at its last attempt, and at a crash of its process', async () => {
    const spent = await flaky({ afterMs: 1 });
    expect(await spent.results()).toMatchObject([
      { errorKind: 'failed', content: 'Flaky failed: busy\nIt was tried 3 times.' },
    ]);
    expect(runs(spent.cwd)).toEqual([1, 2, 3].map((attempt) => `${attempt} ${spent.turn}.0.0`));
    const crashed = await flaky({ afterMs: 1, dies: 2 });
    expect([await crashed.results(), runs(crashed.cwd).length]).toMatchObject([
      [{ errorKind: 'interrupted' }],
      2,
    ]);
  });

  it('keeps its pause when the worker dies, while an attempt that was cut off is not made again', async () => {
    const paused = await flaky({ afterMs: 3_600_000 });
    await expect.poll(() => notices(paused.session)).toContain('Flaky is tried again in');
    const cutOff = await flaky({ afterMs: 1, dies: 2, withWorker: true });
    expect([await cutOff.results(), runs(cutOff.cwd).length]).toMatchObject([
      [{ errorKind: 'interrupted' }],
      2,
    ]);
    await world.client.turns.cancel(paused.turn);
    expect(await paused.results()).toMatchObject([
      { errorKind: 'cancelled', content: expect.stringContaining('Attempt 1 had ended with: Flaky failed') },
    ]);
    expect(runs(paused.cwd)).toHaveLength(1);
  });

  it("gets its own project's variables, and no other's", async () => {
    const found = [];
    for (const env of [{ PROJECT_KEY: 'a', NODE_OPTIONS: '--require ./absent.js' }, { PROJECT_KEY: 'b' }, {}])
      found.push((await (await submit({ name: 'Variables' }, { customTools, env })).results())[0]!.content);
    expect(found).toEqual(['a,a,a', 'b,b,b', ',,']);
  });
});

describe("a program's tools, beside a worker that lacks them", () => {
  const count = { name: 'Count' };
  const listed = async (env: object = {}) => {
    const request = { cwd: world.service.project(), flags: {}, holdfastHome: world.service.home.root };
    const { tools } = await listCatalog({ ...request, env: { ...world.service.env, ...env } });
    return tools.filter(({ source }) => source.kind === 'worker').map(({ name }) => name);
  };

  async function startProgram() {
    const { home, env } = world.service;
    const program = spawn(process.execPath, ['--input-type=module', '-e', example('startWorker')], {
      env,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    await expect.poll(() => listToolWorkers(home, env)).toMatchObject([{ status: 'running' }]);
    return () => (program.kill('SIGKILL'), once(program, 'exit'));
  }

  it('are offered everywhere and run in the program, and their calls wait through its restart', async () => {
    let kill = await startProgram();
    const cwd = world.service.project();
    expect(await listed()).toEqual(['Count']);
    expect((await world.client.tools.list({ cwd })).tools).toContainEqual(
      expect.objectContaining({ name: 'Count', offeredIn: expect.arrayContaining(['mcp', 'toolkit']) }),
    );
    await kill();
    expect([await listed(), await listed({ HOLDFAST_TOOL_WORKER_AWAY_MS: '1' })]).toEqual([['Count'], []]);

    // Only the service's own worker is left, so it asks the model and keeps the workflow.
    const model = world.model([
      { calls: [count, count].map((call) => ({ ...call, input: {} })) },
      { text: 'done' },
    ]);
    const { turn, session } = await world.submit({ cwd, prompt: 'Count.', model, allow: ['Count'] });
    const cancelled = await submit(count);
    for (const one of [session, cancelled.session])
      await expect.poll(() => notices(one)).toContain('no worker that has Count is running');
    await world.client.turns.cancel(cancelled.turn);
    expect(await cancelled.results()).toMatchObject([{ errorKind: 'cancelled' }]);

    kill = await startProgram();
    await world.client.turns.wait(turn);
    const [first, second] = world.requestsTo(model);
    expect(JSON.stringify(first!.tools)).toContain('Count');
    expect(second!.lastResults.map(({ text }) => text)).toEqual(['1', '2']);

    const asked = await submit(count, {}, 'default');
    await world.client.approvals.decide((await world.approvals(asked.session))[0]!.id, { behavior: 'allow' });
    expect(await asked.results()).toMatchObject([{ content: '3' }]);
    await kill();
  });

  it('fail with the reason when no program comes', async () => {
    await world.service.kill('worker');
    world.service.env.HOLDFAST_TOOL_WORKER_AWAY_MS = '200';
    await world.revive();
    expect(await (await submit(count)).results()).toMatchObject([
      { errorKind: 'failed', content: expect.stringContaining('did not run: no worker that has Count') },
    ]);
  });
});
