import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Webhook as Verifier } from 'standardwebhooks';
import { expect, it, onTestFinished } from 'vitest';
import type { NewWebhookView } from '../../src/client/index.js';
import { logPath } from '../../src/engine/log-files.js';
import { startReceiver } from '../support/receiver.js';
import { bash, runningService } from '../support/running-service.js';

const world = runningService({
  env: {
    HOLDFAST_WEBHOOK_GRACE_MS: '1',
    HOLDFAST_WEBHOOK_RETRY_MS: '100',
    HOLDFAST_WEBHOOK_TIMEOUT_MS: '1500',
  },
});

async function hook(...flags: string[]) {
  const receiver = await startReceiver();
  const { json: webhook } = await world.service.cli<NewWebhookView>(
    ['webhooks', 'add', '-', '--json', ...flags],
    {
      input: `${receiver.url}/services/hush-hush\r\n`,
    },
  );
  onTestFinished(() => world.client.webhooks.remove(webhook.id).then(receiver.close));
  /** Each message once, as a receiver would keep them. */
  const messages = () => [
    ...new Map(
      receiver.received.map(({ body, headers }) => [
        headers['webhook-id'],
        new Verifier(webhook.secret).verify(body, headers) as { type: string; data: object },
      ]),
    ).values(),
  ];
  return { receiver, webhook, messages };
}

it("tells of a sub-agent's request, the person's turn and a job, but not of the turns under them", async () => {
  const { messages } = await hook();
  const { url } = await world.service.endpoint();
  const model = world.model([{ calls: [bash('touch a')] }, { text: 'done' }]);
  const calls = [{ name: 'Agent', input: { description: 'do it', prompt: 'Do it.', model } }];
  const { turn, session } = await world.submit({ cwd: world.service.project(), calls });
  const [approval] = await world.approvals(session);
  await expect.poll(messages).toHaveLength(1);
  await world.service.cli(['approve', approval!.id]);
  await world.client.turns.wait(turn);

  const file = {
    name: 'pair',
    items: { list: ['a', 'b'] },
    task: { run: 'until [ -e go ]; do sleep 0.05; done' },
  };
  const cwd = world.service.project({
    'job.json': JSON.stringify({ ...file, isolation: 'none', concurrency: 1 }),
  });
  const run = await world.service.cli<{ job: string }>(['job', 'run', 'job.json', '--detach', '--json'], {
    cwd,
  });
  const { job } = run.json;
  await world.service.cli(['job', 'pause', job]);
  await world.service.cli(['job', 'cancel', job]);
  await expect.poll(messages).toMatchObject([
    { type: 'approval.wanted', data: { tool: 'Bash', url: `${url}/#/decisions/${approval?.id}` } },
    { type: 'turn.finished', data: { turn, url: `${url}/#/sessions/${session}` } },
    { type: 'job.paused', data: { job, name: 'pair' } },
    {
      type: 'job.finished',
      data: { status: 'cancelled', counts: { total: 2 }, url: `${url}/#/jobs/${job}` },
    },
  ]);
});

it('sends again after kill -9 in mid-request, and shows neither URL nor secret anywhere', async () => {
  const { receiver, webhook, messages } = await hook('--events', 'turn.finished', '--format', 'slack');
  receiver.answer = (response) =>
    receiver.received.length === 1 ? response.writeHead(503).end() : undefined;
  await world.turn({ cwd: world.service.project(), calls: [bash('true')] });
  await expect.poll(() => receiver.received.length).toBeGreaterThan(1);
  await Promise.all([world.service.kill('worker'), world.service.kill('api')]);
  receiver.answer = (response) => response.end('ok');
  await world.revive();
  const listed = async () => (await world.client.webhooks.deliveries({ webhook: webhook.id })).deliveries;
  await expect.poll(listed).toMatchObject([{ status: 'delivered' }]);
  expect(messages()).toMatchObject([{ text: 'Turn completed' }]);

  const outputs = await Promise.all(
    [['list'], ['deliveries'], ['test', webhook.id]].map((args) => world.service.cli(['webhooks', ...args])),
  );
  const logs = dirname(logPath(world.service.home, 'api'));
  const logged = readdirSync(logs).map((name) => readFileSync(join(logs, name), 'utf8'));
  const shown = [...outputs.map(({ stdout }) => stdout), ...logged].join('\n');
  expect(shown).toMatch(/active +slack +http:.*turn\.finished.*delivered.*Delivered\..*HTTP 503/s);
  expect(shown).not.toContain('hush');
  expect(shown).not.toContain(webhook.secret);
}, 150_000);

it.each([
  [{ url: 'ftp://127.0.0.1/hush' }, /url.*http\(s\)/],
  [{ url: 'http://127.0.0.1/hush hush' }, /url.*without spaces/],
  [{ url: 'http://127.0.0.1/hush', events: ['job.done'] }, /job\.finished/],
])('refuses %j, and does not repeat the URL', async (request, cause) => {
  const { message } = await world.client.webhooks.add(request as { url: string }).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toContain('hush');
});
