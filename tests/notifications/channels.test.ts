// Deciding by Slack's buttons and by links, on a real service. A local receiver plays Slack, from its published formats.
import { createHmac } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { TurnRequest, WebhookRequest } from '../../src/client/index.js';
import { logPath } from '../../src/engine/log-files.js';
import { filesWith } from '../support/files-with.js';
import { startReceiver } from '../support/receiver.js';
import { bash, runningService } from '../support/running-service.js';

const SIGNING_SECRET = 'a-signing-secret-of-this-test';
const world = runningService({ env: { HOLDFAST_WEBHOOK_GRACE_MS: '1', HOLDFAST_WEBHOOK_RETRY_MS: '10' } });
const addApprover = (name: string, group: string) =>
  world.client.tokens.create({ name, role: 'approver', groups: [group] });

beforeAll(async () => {
  for (const [user, approver, group] of [
    ['U001', 'approver-1', 'finance'],
    ['U002', 'approver-2', 'finance'],
    ['U003', 'lead-1', 'leads'],
  ] as const) {
    await addApprover(approver, group);
    await world.client.slackUsers.add({ user, approver });
  }
});

async function ask(command: string, policy: object | null = {}, more: TurnRequest = {}) {
  const approvalPolicies = policy ? [{ match: 'Bash(touch *)', from: 'finance', quorum: 2, ...policy }] : [];
  const cwd =
    more.cwd ?? world.service.project({ '.claude/settings.json': JSON.stringify({ approvalPolicies }) });
  const { session, turn } = await world.submit({ cwd, trust: true, calls: [bash(command)], ...more });
  const { id } = (await world.approvals(session))[0]!;
  const result = async () => (await world.client.turns.wait(turn)).results[0];
  return { id, cwd, session, result, now: () => world.client.approvals.get(id) };
}

async function hook(request: Omit<WebhookRequest, 'url'>) {
  const receiver = await startReceiver();
  const { id } = await world.client.webhooks.add({ ...request, url: `${receiver.url}/hook` });
  onTestFinished(() => world.client.webhooks.remove(id).then(receiver.close));
  const sentTo = (path: string) =>
    receiver.received.filter((it) => it.path === path).map(({ body }) => JSON.parse(String(body)));
  async function next(count: number, path = '/hook') {
    await expect.poll(() => sentTo(path).length).toBeGreaterThanOrEqual(count);
    return sentTo(path);
  }
  return { receiver, next };
}

describe("Slack's buttons", () => {
  const buttonsOf = (message: { blocks: { type: string; elements: { text: { text: string } }[] }[] }) =>
    message.blocks.find(({ type }) => type === 'actions')?.elements ?? [];
  const labelsOf = (message: never) => buttonsOf(message).map(({ text }) => text.text);

  async function slack() {
    const { receiver, next } = await hook({ format: 'slack', slackSigningSecret: `${SIGNING_SECRET}\r\n` });
    let presses = 0;
    async function send(
      user: string,
      button: object,
      { secret = SIGNING_SECRET, age = 0, host = receiver.url } = {},
    ) {
      const payload = {
        type: 'block_actions',
        team: { id: 'T001', domain: 'test' },
        user: { id: user, username: 'approver-2', team_id: 'T001' },
        response_url: `${host}/reply/${++presses}`,
        actions: [{ ...button, block_id: 'b', action_ts: '1.0' }],
      };
      const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
      const timestamp = String(Math.floor(Date.now() / 1000) - age);
      const headers = {
        'content-type': 'application/x-www-form-urlencoded',
        'x-slack-request-timestamp': timestamp,
        'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
      };
      const { url } = await world.service.endpoint();
      return (await fetch(`${url}/slack/actions`, { method: 'POST', headers, body })).status;
    }
    async function press(user: string, button: object, replies = 1) {
      expect(await send(user, button)).toBe(200);
      return next(replies, `/reply/${presses}`);
    }
    return { next, send, press };
  }

  it('count each mapped person once, keep the message current, and run the call at the quorum', async () => {
    const { next, press } = await slack();
    const asked = await ask('touch paid');
    const [message] = await next(1);
    expect(JSON.stringify(message)).toMatch(/command.*touch paid.*finance: 0 of 2 approved/);
    expect(labelsOf(message)).toEqual(['Approve', 'Deny']);
    const [approve] = buttonsOf(message);

    const [counted] = await press('U001', approve!);
    expect(counted).toMatchObject({ replace_original: true, text: 'A request waits for you' });
    expect(JSON.stringify(counted)).toContain('finance: 1 of 2 approved (approver-1)');
    const [, again] = await press('U001', approve!, 2);
    expect(again).toMatchObject({ response_type: 'ephemeral', replace_original: false });
    expect(await asked.now()).toMatchObject({ status: 'pending', policies: [{ needed: 1 }] });

    const [done] = await press('U002', approve!);
    expect(labelsOf(done)).toEqual([]);
    expect(JSON.stringify(done)).toContain('Approved by approver-1, approver-2.');
    expect(await asked.result()).toMatchObject({ isError: false });
    expect(existsSync(join(asked.cwd, 'paid'))).toBe(true);
    expect((await next(2))[1].text).toBe('Request approved');
  });

  it('decide nothing for a bad signature, a stranger, another group, or a token that was revoked', async () => {
    const { next, send, press } = await slack();
    const asked = await ask('touch never');
    const [, deny] = buttonsOf((await next(1))[0]);
    expect(await send('U001', deny!, { secret: 'the-secret-of-another-app' })).toBe(401);
    expect(await send('U001', deny!, { age: 400 })).toBe(401);
    await addApprover('leaver', 'finance');
    await world.client.slackUsers.add({ user: 'U004', approver: 'leaver' });
    await world.client.tokens.revoke('leaver');
    await addApprover('leaver', 'finance');
    onTestFinished(async () => {
      await world.client.tokens.revoke('leaver');
    });
    for (const user of ['U999', 'U003', 'U004']) {
      const replies = await press(user, deny!);
      expect(replies).toMatchObject([{ response_type: 'ephemeral' }]);
      expect(JSON.stringify(replies)).not.toContain('touch');
    }
    expect((await asked.now()).status).toBe('pending');
  });

  it("offer no Approve for an input that is cut, and reply only to the webhook's own host", async () => {
    const { next, send } = await slack();
    const asked = await ask(`touch ${'long '.repeat(600)}`);
    const [message] = await next(1);
    expect(labelsOf(message)).toEqual(['Deny']);
    expect(JSON.stringify(message)).toMatch(/The input is cut: \d+ more characters/);

    const other = await startReceiver();
    onTestFinished(other.close);
    await send('U001', buttonsOf(message)[0]!, { host: other.url });
    expect(await asked.result()).toMatchObject({ isError: true });
    await expect
      .poll(() => readFileSync(logPath(world.service.home, 'api'), 'utf8'))
      .toContain("webhook's host");
    expect(other.received).toEqual([]);
  });
});

describe('links', () => {
  async function submit(link: string, form: object) {
    const body = new URLSearchParams({ key: new URL(link).searchParams.get('key')!, ...form });
    const response = await fetch(new URL('decide', link), {
      method: 'POST',
      body,
      headers: { origin: 'null' },
    });
    return { status: response.status, text: await response.text() };
  }

  it('come to a mailer, the same at each attempt; they decide nothing on a GET, and only once', async () => {
    const { receiver, next } = await hook({ links: true });
    receiver.answer = (response) => response.writeHead(receiver.received.length > 1 ? 200 : 503).end();
    const asked = await ask('touch "<b>mailed\u202e"');
    const [failed, wanted] = await next(2);
    expect(wanted).toEqual(failed);
    expect(wanted.data.links).toMatchObject([{ approver: 'approver-1' }, { approver: 'approver-2' }]);
    const [first, second] = wanted.data.links.map(({ url }: { url: string }) => url);

    const page = await fetch(`${first}&behavior=allow`);
    expect(await page.text()).toContain('touch &quot;&lt;b&gt;mailed<mark>U+202E</mark>');
    expect(page.headers.get('referrer-policy')).toBe('no-referrer');
    expect((await submit(first, {})).status).toBe(400);
    expect((await submit(first, { behavior: 'deny', reason: 'x'.repeat(10_001) })).status).toBe(413);
    expect(await asked.now()).toMatchObject({ policies: [{ needed: 2 }] });

    const [spare] = await world.client.approvalLinks.create(asked.id, { approver: 'approver-1' });
    const twice = await Promise.all([1, 2].map(() => submit(first, { behavior: 'allow' })));
    expect(twice.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409]);
    expect(twice.find(({ status }) => status === 200)?.text).toContain(
      'Still needed: 1 more approval from finance',
    );
    for (const link of [first, spare!.url])
      expect((await submit(link, { behavior: 'deny' })).status).toBe(409);

    await submit(second, { behavior: 'deny', reason: 'Wrong order' });
    expect(await asked.result()).toMatchObject({ content: expect.stringContaining('Wrong order') });
    expect((await next(3))[2]).toMatchObject({
      type: 'approval.settled',
      data: { approval: asked.id, status: 'denied', decision: { by: 'approver-2', reason: 'Wrong order' } },
    });
    const trail = await world.client.audit.list({ session: asked.session });
    expect(trail.filter(({ action }) => action.startsWith('link.'))).toMatchObject([
      { action: 'link.made', by: 'local', summary: 'for approver-1' },
      { action: 'link.used', by: 'approver-1' },
      { action: 'link.used', by: 'approver-2' },
    ]);
    expect(
      filesWith(world.service.home.root, [new URL(first).searchParams.get('key')!, SIGNING_SECRET]),
    ).toEqual([]);
  });

  it('to a request under no policy are for approvers of no group, and one of them is enough', async () => {
    await world.client.tokens.create({ name: 'on-call', role: 'approver' });
    const asked = await ask('touch plain', null);
    const links = await world.client.approvalLinks.create(asked.id);
    expect(links).toMatchObject([{ approver: 'on-call' }]);
    expect((await submit(links[0]!.url, { behavior: 'allow' })).text).toContain('Approved by on-call.');
    await expect(world.client.approvalLinks.create(asked.id)).rejects.toThrow(
      /no longer waits: it is approved/,
    );
  });

  it('end with their time, their token, and an edit of their request', async () => {
    const asked = await ask('touch seen');
    const linkFor = async (approver: string, expiresInMs?: number) =>
      (await world.client.approvalLinks.create(asked.id, { approver, expiresInMs }))[0]!.url;
    await expect(linkFor('lead-1')).rejects.toThrow(/approver-1, approver-2/);
    await addApprover('temp', 'finance');
    const [brief, revoked, stale] = [
      await linkFor('approver-1', 1),
      await linkFor('temp'),
      await linkFor('approver-2'),
    ];
    await world.client.tokens.revoke('temp');
    await expect.poll(async () => (await fetch(brief)).status).toBe(404);
    for (const link of [brief, revoked]) expect((await submit(link, { behavior: 'allow' })).status).toBe(404);

    await world.client.approvals.decide(asked.id, { behavior: 'allow', input: { command: 'touch unseen' } });
    expect(await submit(stale, { behavior: 'allow' })).toMatchObject({
      status: 409,
      text: expect.stringContaining('Edited by'),
    });
    expect(await world.approvals(asked.session)).toMatchObject([{ policies: [{ needed: 2 }] }]);
  });
});

describe('a webhook', () => {
  it("for a group hears of each of that group's requests, of its reminders, and of an escalation to it", async () => {
    const [finance, leads] = [
      await hook({ group: 'finance' }),
      await hook({ group: 'leads', links: true, events: ['approval.wanted', 'approval.escalated'] }),
    ];
    await ask('touch unrelated', null);
    const one = await ask('touch a');
    const like = await ask('touch b', {}, { cwd: one.cwd });
    const late = await ask('touch c', { remindAfter: '1s', escalate: { after: '2s', to: 'leads' } });
    const [escalated] = await leads.next(1);
    expect(escalated).toMatchObject({
      type: 'approval.escalated',
      data: { approval: late.id, policies: [{ escalatedTo: 'leads' }], links: [{ approver: 'lead-1' }] },
    });
    const heard = (await finance.next(5)).map(({ type, data }) => `${type} ${data.approval}`);
    expect(heard.sort()).toEqual(
      [
        ...[one, like, late].map(({ id }) => `approval.wanted ${id}`),
        `approval.reminder ${late.id}`,
        `approval.escalated ${late.id}`,
      ].sort(),
    );
  });

  it("for some metadata hears of its own work, even behind another's like request", async () => {
    const { next } = await hook({ metadata: { shop: 'eu' } });
    const { cwd } = await ask('touch us', null, { metadata: { shop: 'us' } });
    const metadata = { shop: 'eu', order: 'A-17' };
    const { id } = await ask('touch eu', null, { cwd, metadata });
    await next(1);
    await world.client.approvals.decide(id, { behavior: 'allow' });
    expect(await next(2)).toMatchObject([
      { type: 'approval.wanted', data: { approval: id, waiting: 1, metadata } },
      { type: 'turn.finished', data: { metadata } },
    ]);
  });

  it.each([
    [{ links: true, format: 'slack' }, /anyone could use/],
    [{ slackSigningSecret: SIGNING_SECRET }, /format `slack`/],
    [{ slackSigningSecret: SIGNING_SECRET, format: 'slack', input: false }, /cannot see/],
    [{ slackSigningSecret: 'hush', format: 'slack' }, /^Slack's signing secret must be/],
    [{ group: 'finance', events: ['turn.finished'] }, /cannot have turn\.finished/],
  ])('is refused with %j', async (request, cause) => {
    const { url } = await world.service.endpoint();
    await expect(world.client.webhooks.add({ url, ...(request as object) })).rejects.toThrow(cause);
  });
});
