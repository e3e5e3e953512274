// Which calls count as repeats. No engine runs them, so a test says when each one ends.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { McpCallRequest, McpDelivery } from '../../src/client/index.js';
import type { McpWaiter } from '../../src/contract/mcp-calls.js';
import { identify } from '../../src/processes/identity.js';
import { endingFor } from '../../src/server/mcp/delivery.js';
import { updateCall } from '../../src/store/calls.js';
import { toJson } from '../../src/store/json.js';
import { getTurn, updateTurn } from '../../src/store/turns.js';
import { bash } from '../support/running-service.js';
import { startLoneApi, type LoneApi } from './lone-api.js';

const HOUR = 3_600_000;
const HERE = identify(process.pid)!;
const ALIVE = identify(process.ppid)!;
const GONE = { ...HERE, startedAt: 'earlier' };

let api: LoneApi;
beforeAll(async () => {
  api = await startLoneApi();
  await api.addHost();
  await api.client.projects.trust({ dir: api.cwd });
});
afterAll(() => api.stop());

function newClient(client = api.client, origin: string = randomUUID()) {
  const own = randomUUID();
  return async (more: Partial<McpCallRequest & McpWaiter> = {}) => {
    const { session = own, process = HERE, askedAt = 0, call = bash('refund 7'), ...rest } = more;
    const request = randomUUID();
    const waiter = { request, session, origin, process, askedAt };
    const { turn, attached = false } = await client.mcpCalls.submit({
      cwd: api.cwd,
      session,
      call,
      waiter,
      ...rest,
    });
    const id = turn.turn;
    return {
      id,
      attached,
      session,
      report: (outcome: McpDelivery['outcome']) => client.mcpCalls.report({ request, outcome }),
      repeats: async () => JSON.parse((await getTurn(api.store.db, id)).request).repeats,
      end: ({ ago = 0, errorKind = undefined as 'interrupted' | undefined } = {}) =>
        api.store.write(async (tx) => {
          await updateCall(tx, `${id}.0.0`, { result: toJson({ content: 'done', errorKind }) });
          await updateTurn(tx, id, { status: 'completed', finishedAt: Date.now() - ago });
        }),
    };
  };
}

test.each([
  ['McpError: MCP error -32001: Request timed out', 'lost'],
  ['TimeoutError: The operation was aborted due to timeout', 'lost'],
  ['timed out after 5.0s', 'lost'],
  ['context deadline exceeded', 'lost'],
  ['AbortError: This operation was aborted', 'cancelled'],
  ['caller cancelled', 'cancelled'],
  [undefined, 'cancelled'],
])('a cancellation for %j leaves the call %s', (reason, ending) => {
  expect(endingFor(reason)).toBe(ending);
});

test('like calls that are sent side by side both run, and each repeat gets one of them', async () => {
  const call = newClient();
  const twins = [await call(), await call({ askedAt: 5 })];
  expect(twins.map(({ attached }) => attached)).toEqual([false, false]);
  for (const twin of twins) await twin.report('lost');
  const repeats = [await call({ askedAt: 9000 }), await call({ askedAt: 9005 })];
  expect(repeats.map(({ id }) => id)).toEqual(twins.map(({ id }) => id));
});

test('a client that times out without a word attaches, and only its latest request counts', async () => {
  const call = newClient();
  const first = await call();
  const second = await call({ askedAt: 5000 });
  expect(second).toMatchObject({ id: first.id, attached: true });
  await first.end();
  await second.report('lost');
  await first.report('delivered');
  await second.report('delivered');
  const third = await call({ askedAt: 5001 });
  expect(third.id).toBe(first.id);
  await third.report('delivered');
  expect((await call({ askedAt: 5002 })).attached).toBe(false);
});

test("another session's call is taken over only once its server has gone", async () => {
  const call = newClient();
  await call({ session: 'beside', process: ALIVE });
  const killed = await call({ session: 'killed', process: GONE, askedAt: 9000 });
  expect(killed.attached).toBe(false);
  expect((await call({ askedAt: 9001 })).id).toBe(killed.id);
});

test("a command's description, timeout and order of fields do not make it another call", async () => {
  const call = newClient();
  const first = await call({ call: bash('refund 7', { run_in_background: false, description: 'Refund' }) });
  await first.report('lost');
  expect((await call({ call: bash('refund 8', { run_in_background: false }) })).attached).toBe(false);
  const input = { timeout: 600_000, run_in_background: false, command: 'refund 7' };
  expect((await call({ call: { name: 'Bash', input } })).id).toBe(first.id);
});

test.each([
  ['refund 7', 23 * HOUR, true],
  ['refund 7', 25 * HOUR, false],
  ['git status', undefined, true],
  ['git status', 0, false],
])('whether %s, which ended %s ms ago, is attached to: %s', async (command, ago, attached) => {
  const call = newClient();
  const first = await call({ call: bash(command) });
  await first.report('lost');
  if (ago !== undefined) await first.end({ ago });
  expect((await call({ call: bash(command) })).attached).toBe(attached);
});

test('the first key is kept through cancels and interruptions, until a result is sure', async () => {
  const call = newClient();
  const first = await call();
  await first.report('cancelled');
  const second = await call();
  await second.end({ errorKind: 'interrupted' });
  await second.report('delivered');
  const third = await call();
  await third.end();
  await third.report('delivered');
  const repeated = await Promise.all([second, third, await call()].map((it) => it.repeats()));
  expect(repeated).toEqual([first.id, first.id, undefined]);
});

test('a cancel that comes after the call has succeeded does not make it run again', async () => {
  const call = newClient();
  const first = await call();
  await first.end();
  await first.report('cancelled');
  expect((await call()).id).toBe(first.id);
});

test('a key holds after delivery and at any age, but a cancelled call runs again under it', async () => {
  const call = newClient();
  const first = await call({ key: 'k' });
  await first.report('cancelled');
  const second = await call({ key: 'k' });
  expect(await second.repeats()).toBe(first.id);
  await second.end({ ago: 1000 * HOUR });
  await second.report('delivered');
  expect((await call({ key: 'k' })).id).toBe(second.id);
  await api.client.sessions.delete(second.session);
  expect((await call({ key: 'k' })).attached).toBe(false);
});

test("an agent's token reaches no call or key but its own", async () => {
  const agent = api.as(await api.token({ name: 'agent', role: 'operator', mayApprove: false }));
  const theirs = await newClient(api.client, 'shared')({ process: GONE });
  const call = newClient(agent, 'shared');
  const own = await call({ process: GONE });
  expect(own.attached).toBe(false);
  const fetch = agent.mcpCalls.report({ request: 'r', outcome: 'delivered', fetched: theirs.id });
  await expect(fetch).rejects.toMatchObject({ status: 404 });
  await expect(call({ mode: 'bypassPermissions' })).rejects.toMatchObject({ status: 403 });

  // A session in which a person has worked is no longer the agent's.
  const { turn } = await api.client.turns.submit({
    session: own.session,
    calls: [bash('true')],
    key: 'taken',
  });
  expect((await call({ session: 'next' })).attached).toBe(false);
  expect((await api.client.turns.find('taken'))?.turn).toBe(turn);
  expect(await agent.turns.find('taken')).toBeUndefined();
});
