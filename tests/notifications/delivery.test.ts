// Notifiers in this process, against a real store and real receivers.
import { pino } from 'pino';
import { Webhook as Verifier } from 'standardwebhooks';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openApproval } from '../../src/lifecycle/approval-requests.js';
import { submitTurn } from '../../src/lifecycle/submit.js';
import { collect } from '../../src/notifications/collect.js';
import { deliverNext } from '../../src/notifications/deliver.js';
import { startNotifier } from '../../src/notifications/notifier.js';
import { addWebhook, testWebhook } from '../../src/notifications/webhooks.js';
import type { TurnScope } from '../../src/runtime/scope.js';
import { pendingHeads, settleApproval } from '../../src/store/approvals.js';
import { pruneDeliveries, timeUntilDue } from '../../src/store/deliveries.js';
import { emit, lastEventId } from '../../src/store/events.js';
import { openStore } from '../../src/store/open.js';
import type { ApprovalRequest } from '../../src/store/tables/approvals.js';
import { ERASED } from '../../src/store/tables/documents.js';
import { USUAL_NOTIFICATIONS } from '../../src/store/tables/webhooks.js';
import { getWebhook, targetOf } from '../../src/store/webhooks.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { startReceiver } from '../support/receiver.js';
import { scratch } from '../support/scratch.js';
import { newStoreLocation } from '../support/store.js';

const TIMING = { webhookGraceMs: 0, webhookRetryMs: 0, webhookTimeoutMs: 60_000 };
const DAY_MS = 86_400_000;
const log = pino({ enabled: false });

async function setUp(location = newStoreLocation(scratch())) {
  const open = async () => {
    const opened = await openStore(location);
    onTestFinished(() => opened.close());
    return opened;
  };
  const store = await open();
  const calls = [{ id: 'c', name: 'Bash', input: {} }];
  const submission = {
    session: 's/1',
    defaultCwd: '/',
    env: { NPM_TOKEN: 'hush-12345' },
    request: { flags: {} },
    calls,
  };
  const turn = await store.write((tx) => submitTurn(tx, 'host', submission));
  const scope = {
    session: { id: 's/1', rootId: 's/1' },
    turn: { id: turn },
    request: {},
    settings: { options: {} },
  };
  const request = {
    kind: 'permission',
    tool: 'Bash',
    summary: 'npm test --token hush-12345',
    reason: 'No rule.',
    lineage: ['s/1'],
    cwd: '/',
  };
  const asked = { callKey: `${turn}.0.0`, request: request as ApprovalRequest };

  return {
    store,
    scope,
    open,
    deliveries: () => store.db.selectFrom('deliveries').selectAll().orderBy('position').execute(),
    ask: (count = 1, group = 'grp_1', input?: object) =>
      store.write(async (tx) => {
        for (let n = 0; n < count; n++)
          await openApproval(tx, scope as TurnScope, {
            ...asked,
            request: { ...asked.request, input },
            group,
          });
      }),
    decide: (count = Infinity) =>
      store.write(async (tx) => {
        for (const head of (await pendingHeads(tx.db, {})).slice(0, count))
          await settleApproval(tx, head, 'approved', { by: 'on-call' });
      }),
    finish: () => store.write((tx) => emit(tx, scope, { type: 'turn.finished', status: 'completed' })),
    notifier(on = store, timing = TIMING) {
      const notifier = startNotifier({ store: on, log }, timing);
      onTestFinished(() => notifier.stop());
      return notifier;
    },
    async hook(events = [...USUAL_NOTIFICATIONS], more = {}) {
      const receiver = await startReceiver();
      onTestFinished(receiver.close);
      const given = {
        url: `${receiver.url}/T0/hush`,
        format: 'json',
        consoleUrl: 'https://console.test',
      } as const;
      const added = await store.write((tx) => addWebhook(tx, { ...given, events, ...more }));
      const { id, secret } = { ...added, ...targetOf(store.db, added) };
      const read = async () =>
        collect(store, await getWebhook(store.db, id), {
          from: 0,
          last: await lastEventId(store.db),
          graceMs: 0,
        });
      const attempt = (timing = TIMING) => deliverNext({ store, log }, id, timing);
      /** Reads the log and sends whatever is due. */
      const flush = async () => {
        await read();
        while (await attempt());
        return receiver.bodies();
      };
      return { id, secret, receiver, read, attempt, flush };
    },
  };
}

it('masks a secret that is written in a command', async () => {
  const { hook, ask } = await setUp();
  const { flush } = await hook();
  await ask();
  expect(await flush()).toMatchObject([{ data: { summary: 'npm test --token **********' } }]);
});

it('shows an input only to a webhook that asks: masked, with hidden characters spelt out, and cut', async () => {
  const { hook, ask } = await setUp();
  const [plain, showing] = [await hook(), await hook(undefined, { options: { input: true } })];
  await ask(1, 'grp_1', { content: 'hush-12345 a\u202eb' });
  await ask(1, 'grp_2', { content: `${'x'.repeat(2480)}hush-12345` });
  expect(JSON.stringify(await plain.flush())).not.toContain('content');
  const [whole, cut] = await showing.flush();
  expect(whole.data.input).toBe('{\n  "content": "********** a\\u202eb"\n}');
  expect(whole.data.inputCut).toBeUndefined();
  expect(cut.data).toMatchObject({ input: expect.stringMatching(/x\*{4}$/), inputCut: 9 });
});

it('shows nothing of a command once the secrets that would be masked in it are erased', async () => {
  const { store, hook, ask, decide } = await setUp();
  const { flush } = await hook(['approval.settled'], { options: { input: true } });
  await ask(1, 'grp_1', { command: 'hush-12345' }).then(() => decide());
  await store.write(({ db }) => db.updateTable('documents').set({ encrypted: ERASED }).execute());
  const bodies = await flush();
  expect(bodies).toMatchObject([{ data: { status: 'approved' } }]);
  expect(JSON.stringify(bodies)).not.toContain('hush');
});

it("names a client's call by the id that claims it", async () => {
  const { store, hook, scope } = await setUp();
  const [usual, asking] = [await hook(), await hook(['client.waiting'])];
  const waits = { tool: 'Refund', deadline: '2026-03-02T09:14:07.120Z' };
  await store.write((tx) =>
    emit(tx, scope, { type: 'client.waiting', call: 'c', clientCall: 'cc_1', ...waits }),
  );
  expect(await usual.flush()).toEqual([]);
  expect(await asking.flush()).toMatchObject([{ data: { call: 'cc_1', turn: scope.turn.id, ...waits } }]);
});

describe('like requests', () => {
  it('each tell a program of their end, and people only of the one that they were shown', async () => {
    const { hook, ask, decide } = await setUp();
    const events = ['approval.wanted', 'approval.settled'];
    const [program, people] = [await hook(events), await hook(events, { format: 'slack' })];
    await ask(3)
      .then(people.flush)
      .then(() => decide());
    const settled = { type: 'approval.settled', data: { status: 'approved', decision: { by: 'on-call' } } };
    expect(await program.flush()).toMatchObject([settled, settled, settled]);
    expect((await people.flush()).map(({ text }) => text)).toEqual([
      '3 like requests wait for you',
      'Request approved',
    ]);
  });

  it('make one notification for a thousand, however they trickle in, and another for a new wave', async () => {
    const { hook, ask, decide } = await setUp();
    const { flush } = await hook();
    await ask(700);
    expect(await flush()).toMatchObject([
      { type: 'approval.wanted', data: { waiting: 700, url: 'https://console.test/#/inbox/grp_1' } },
    ]);
    for (let round = 0; round < 3; round++) {
      await decide(10);
      await ask(100);
      expect(await flush()).toHaveLength(1);
    }
    await ask(1, 'grp_2');
    expect(await flush()).toHaveLength(2);
    await decide();
    await ask(2);
    expect((await flush())[2].data).toMatchObject({ group: 'grp_1', waiting: 2 });
  });

  it('are not told of once they are decided, and an undelivered wave gives way to the next', async () => {
    const { hook, ask, decide, deliveries } = await setUp();
    const { flush, read } = await hook();
    await ask().then(() => decide());
    expect(await flush()).toEqual([]);
    await ask()
      .then(read)
      .then(() => decide());
    expect(await flush()).toEqual([]);
    await ask()
      .then(read)
      .then(() => decide());
    await ask();
    expect(await flush()).toHaveLength(1);
    expect((await deliveries()).map(({ status }) => status)).toEqual(['dropped', 'dropped', 'delivered']);
  });

  it('are told to a webhook that was added while their group waited', async () => {
    const { hook, ask } = await setUp();
    await ask();
    const { flush } = await hook();
    expect(await flush()).toEqual([]);
    await ask();
    expect(await flush()).toMatchObject([{ data: { waiting: 2 } }]);
  });
});

describe('a delivery', () => {
  it('is signed, and keeps its id and body over retries, following no redirect', async () => {
    const { hook, ask, finish, deliveries } = await setUp();
    const { receiver, secret, read, attempt } = await hook(['turn.finished']);
    await ask().then(finish).then(read);
    const errors = [];
    for (const [status, body] of [
      [307, ''],
      [500, 'Cannot POST /T0/hush'],
      [400, 'invalid_blocks'],
      [204, ''],
    ] as const) {
      receiver.answer = (response) => response.writeHead(status, { location: '/elsewhere' }).end(body);
      await attempt();
      errors.push((await deliveries())[0]?.error);
    }
    expect(errors).toEqual([
      'HTTP 307 (redirects are not followed)',
      'HTTP 500',
      'HTTP 400 (invalid_blocks)',
      null,
    ]);
    expect(await attempt()).toBe(false);
    const distinct = new Set(
      receiver.received.map((it) => `${it.path} ${it.headers['webhook-id']} ${it.body.toString()}`),
    );
    expect([receiver.received.length, distinct.size]).toEqual([4, 1]);
    for (const { body, headers } of receiver.received) {
      expect(new Verifier(secret).verify(body, headers)).toMatchObject({
        type: 'turn.finished',
        data: { status: 'completed', url: 'https://console.test/#/sessions/s%2F1' },
      });
    }
  });

  it('backs off, is given up after three days, and is pruned after a week', async () => {
    const { store, hook, finish, deliveries } = await setUp();
    const { receiver, read, attempt } = await hook();
    receiver.close();
    await finish().then(read);
    const age = (days: number) =>
      store.write(({ db }) =>
        db
          .updateTable('deliveries')
          .set({ dueAt: 0, createdAt: Date.now() - days * DAY_MS })
          .execute(),
      );
    const hours = [];
    for (const days of [0, 1, 2]) {
      await age(days);
      await attempt({ ...TIMING, webhookRetryMs: 3_600_000 });
      expect(await attempt()).toBe(false);
      hours.push(((await deliveries())[0]!.dueAt - Date.now()) / 3_600_000);
    }
    for (const [index, expected] of [1, 3, 6].entries()) expect(hours[index]! / expected).toBeCloseTo(1, 0);
    await age(3.1).then(() => attempt());
    await store.write(pruneDeliveries);
    expect(await deliveries()).toMatchObject([
      { status: 'failed', error: 'The request failed (ECONNREFUSED)' },
    ]);
    await age(7.1).then(() => store.write(pruneDeliveries));
    expect(await deliveries()).toEqual([]);
  });

  it('times out', async () => {
    const { hook, finish, deliveries } = await setUp();
    const { receiver, read, attempt } = await hook();
    receiver.answer = () => {};
    await finish().then(read);
    await attempt({ ...TIMING, webhookTimeoutMs: 50 });
    expect(await deliveries()).toMatchObject([{ status: 'pending', error: 'No answer within 50 ms' }]);
  });

  it("holds back the receiver's others for as long as Retry-After says", async () => {
    const { store, hook, finish } = await setUp();
    const { id, receiver, flush } = await hook();
    receiver.answer = (response) => response.writeHead(429, { 'retry-after': '3600' }).end();
    await finish().then(finish);
    expect(await flush()).toHaveLength(1);
    expect(await timeUntilDue(store.db, await getWebhook(store.db, id))).toBeGreaterThan(3_000_000);
  });

  it('stops for good at a 410, until a test gets through', async () => {
    const { store, hook, finish, deliveries } = await setUp();
    const { id, receiver, flush } = await hook();
    receiver.answer = (response) => response.writeHead(410).end();
    await finish().then(finish).then(flush).then(finish);
    expect(await flush()).toHaveLength(1);
    expect(await deliveries()).toMatchObject([{ status: 'failed' }, { status: 'failed' }]);
    receiver.answer = (response) => response.end();
    expect(await testWebhook(store, id, 60_000)).toEqual({ kind: 'delivered' });
    await finish();
    expect((await flush()).map(({ type }) => type)).toEqual([
      'turn.finished',
      'webhook.test',
      'turn.finished',
    ]);
  });

  it('goes with its session', async () => {
    const { store, hook, finish, deliveries } = await setUp();
    const { read } = await hook();
    await finish().then(read);
    expect(await deliveries()).toHaveLength(1);
    await store.write(({ db }) => db.deleteFrom('sessions').execute());
    expect(await deliveries()).toEqual([]);
  });
});

describe('the notifier', () => {
  it('lets no silent receiver delay another', async () => {
    const { hook, finish, notifier } = await setUp();
    const [silent, live] = [await hook(), await hook()];
    silent.receiver.answer = () => {};
    notifier();
    await finish();
    await expect.poll(() => silent.receiver.received).toHaveLength(1);
    await finish().then(finish);
    await expect.poll(() => live.receiver.received).toHaveLength(3);
    silent.receiver.close();
  });

  it('neither listens nor writes until there is a webhook', async () => {
    const { store, hook, notifier } = await setUp();
    const spies = [vi.spyOn(store, 'write'), vi.spyOn(store.changeFeed, 'listen')];
    const reads = vi.spyOn(store.db, 'selectFrom');
    const { trigger } = notifier();
    trigger();
    // The second look begins only when the first is over.
    await expect.poll(() => reads.mock.calls).toEqual([['webhooks'], ['webhooks']]);
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    await hook().then(trigger);
    await expect.poll(() => spies[1]?.mock.calls).toHaveLength(1);
  });

  it.skipIf(missingPostgres())(
    'sends each once though several share a PostgreSQL, and needs none of them',
    async () => {
      const { hook, ask, finish, open, notifier, deliveries } = await setUp(createDatabase());
      const { receiver } = await hook();
      const notifiers = [notifier(await open()), notifier(await open()), notifier(await open())];
      const delivered = async () => (await deliveries()).filter(({ status }) => status === 'delivered');
      for (let n = 0; n < 20; n++) await ask(2).then(finish);
      await expect.poll(delivered).toHaveLength(21);
      await Promise.all(notifiers.slice(0, 2).map((it) => it.stop()));
      await finish();
      await expect.poll(delivered).toHaveLength(22);
      expect(receiver.received).toHaveLength(22);
    },
  );
});
