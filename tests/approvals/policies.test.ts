import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  HoldfastClient,
  type DecisionRequest,
  type TokenRequest,
  type TurnRequest,
} from '../../src/client/index.js';
import { bash, finishItem, runningService } from '../support/running-service.js';

const world = runningService();
const allow = { behavior: 'allow' } as const;
const DEPLOY = { match: 'Bash(touch deployed*)', from: 'platform', quorum: 2 };

const PEOPLE = {
  'platform-1': { role: 'approver', groups: ['platform'] },
  'platform-2': { role: 'approver', groups: ['platform'] },
  'platform-op': { role: 'operator', groups: ['platform'] },
  'security-1': { role: 'approver', groups: ['security'] },
  'lead-1': { role: 'approver', groups: ['leads'] },
  // As a pattern of SQL, its group would match `platform`.
  lookalike: { role: 'approver', groups: ['plat_orm'] },
  anyone: { role: 'approver' },
} satisfies Record<string, Omit<TokenRequest, 'name'>>;
const tokens = new Map<string, string>();
let url: string;

async function addPerson(request: TokenRequest) {
  tokens.set(request.name, (await world.client.tokens.create(request)).token);
}
beforeAll(async () => {
  ({ url } = await world.service.endpoint());
  for (const [name, rights] of Object.entries(PEOPLE)) await addPerson({ name, ...rights });
});

const as = (name: string) =>
  name === 'local' ? world.client : new HoldfastClient({ url, token: tokens.get(name)! });
const vote = (name: string, id: string, more: Partial<DecisionRequest> = {}) =>
  as(name).approvals.decide(id, { ...allow, ...more });
const cliAs = (name: string, ...args: string[]) =>
  world.service.cli(args, { env: { HOLDFAST_URL: url, HOLDFAST_TOKEN: tokens.get(name) } });
const refused = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });
const typesOf = async (session: string) =>
  (await world.events(session)).map(({ type }) => type).filter((type) => type.startsWith('approval.'));

function projectWith(approvalPolicies: object[], settings: object = {}, files: Record<string, string> = {}) {
  return world.service.project({
    '.claude/settings.json': JSON.stringify({ approvalPolicies, ...settings }),
    ...files,
  });
}

async function park(cwd: string, request: Partial<TurnRequest> = {}, submitter = 'local') {
  const { session, turn } = await as(submitter).turns.submit({
    calls: [bash('touch deployed')],
    cwd,
    ...request,
  });
  const [approval] = await world.approvals(session);
  return {
    session,
    approval: approval!,
    id: approval!.id,
    end: () => world.client.turns.wait(turn),
    has: (name: string) => existsSync(join(cwd, name)),
  };
}

describe('a quorum', () => {
  test('is of different members of the group, and each vote is on record', async () => {
    const it = await park(projectWith([DEPLOY]), { mode: 'bypassPermissions' });
    expect(it.approval).toMatchObject({ suggestions: [], stillNeeded: '2 approvals from platform' });
    for (const outsider of ['local', 'anyone'])
      await expect(vote(outsider, it.id, { by: 'platform-1' })).rejects.toMatchObject({ code: 'forbidden' });
    await expect(vote('platform-op', it.id, { always: ['Bash'] })).rejects.toThrow('no rule can be granted');

    expect((await cliAs('platform-1', 'approve', it.id)).stdout).toBe(
      `Your approval is counted. ${it.id} still needs 1 more approval from platform.\n`,
    );
    await expect(vote('platform-1', it.id)).rejects.toMatchObject(refused('conflict', 'already approved'));
    const browser = await new HoldfastClient({
      url,
      token: (await as('platform-1').auth.createCode()).code,
    }).auth.signIn();
    await expect(
      new HoldfastClient({ url, token: browser.token }).approvals.decide(it.id, allow),
    ).rejects.toThrow('already approved');
    expect((await cliAs('platform-2', 'approvals')).stdout).toContain(
      'Approvals from platform: 1 of 2 (platform-1)',
    );
    expect(it.has('deployed')).toBe(false);

    expect(await vote('platform-2', it.id)).toMatchObject({ decided: [it.id], waiting: [] });
    await it.end();
    expect(it.has('deployed')).toBe(true);
    expect(await typesOf(it.session)).toEqual(['approval.opened', 'approval.voted', 'approval.settled']);
    expect(
      (await world.client.audit.list({ session: it.session })).map(({ action, by }) => `${action} ${by}`),
    ).toEqual(['approval.voted platform-1', 'approval.voted platform-2', 'approval.approved platform-2']);
  });

  test('counts votes that come at once, and needs every policy that matches', async () => {
    const it = await park(projectWith([DEPLOY, { match: 'Bash(touch *)', from: 'security' }]));
    await Promise.allSettled(['platform-1', 'platform-1', 'platform-2'].map((name) => vote(name, it.id)));
    expect(await world.client.approvals.get(it.id)).toMatchObject({
      policies: [{ needed: 0, approvedBy: { length: 2 } }, { needed: 1 }],
      stillNeeded: '1 approval from security',
    });
    expect((await vote('security-1', it.id)).decided).toEqual([it.id]);
  });

  test('ends with one denial, which an outsider may give', async () => {
    const it = await park(projectWith([DEPLOY]), { mode: 'dontAsk' });
    await vote('platform-1', it.id);
    await vote('anyone', it.id, { behavior: 'deny', reason: 'Not on a Friday' });
    expect((await it.end()).results[0]).toMatchObject({
      errorKind: 'denied',
      content: expect.stringContaining('Friday'),
    });
    await expect(vote('platform-2', it.id)).rejects.toMatchObject(refused('conflict', 'denied by anyone'));
  });

  test('leaves out whoever submitted the root turn, or steered it', async () => {
    const agent = { name: 'Agent', input: { description: 'Deploy', prompt: 'Deploy.' } };
    const model = world.model(({ body }) => ({
      calls: [JSON.stringify(body).includes('Delegate.') ? agent : bash('touch deployed')],
    }));
    const delegated = await park(
      projectWith([DEPLOY]),
      { calls: undefined, prompt: 'Delegate.', model },
      'platform-op',
    );
    expect(delegated.approval.lineage).toHaveLength(2);
    await expect(vote('platform-op', delegated.id)).rejects.toMatchObject(
      refused('forbidden', 'submitted this work'),
    );
    await world.client.sessions.interrupt(delegated.session);

    const steered = await park(projectWith([DEPLOY]));
    await as('platform-op').sessions.send(steered.session, 'Hurry.');
    await expect(vote('platform-op', steered.id)).rejects.toThrow('submitted this work');
  });

  test('loses the vote of a token that is revoked', async () => {
    await addPerson({ name: 'stolen', role: 'approver', groups: ['platform'] });
    const it = await park(projectWith([DEPLOY]));
    await vote('stolen', it.id);
    await world.client.tokens.revoke('stolen');
    expect(await vote('platform-1', it.id)).toMatchObject({
      decided: [],
      waiting: [{ policies: [{ approvedBy: ['platform-1'] }] }],
    });
  });

  test('is counted for each of a group of copies, but for those that the voter submitted', async () => {
    const cwd = projectWith([DEPLOY]);
    const [others, own] = [await park(cwd), await park(cwd, {}, 'platform-op')];
    expect(await vote('platform-op', others.approval.group)).toMatchObject({
      waiting: [{ approval: others.id }],
      notices: [expect.stringContaining(`cannot approve ${own.id}`)],
    });
    expect(await vote('platform-1', others.approval.group)).toMatchObject({
      decided: [others.id],
      waiting: [{ approval: own.id }],
    });
  });

  test('that nobody can reach is said at once', async () => {
    const it = await park(projectWith([{ ...DEPLOY, from: 'platfrom' }]));
    expect(await world.events(it.session)).toContainEqual(
      expect.objectContaining({
        type: 'notice',
        text: expect.stringContaining('from platfrom, and nobody in that group'),
      }),
    );
  });

  test('must agree on the mode that a plan goes on in', async () => {
    const calls = [{ name: 'ExitPlanMode', input: { plan: 'Do it.' } }];
    const it = await park(projectWith([{ ...DEPLOY, match: 'ExitPlanMode' }]), { calls, mode: 'plan' });
    await vote('platform-1', it.id);
    await expect(vote('platform-2', it.id, { mode: 'acceptEdits' })).rejects.toThrow('same answers');
    expect((await vote('platform-2', it.id)).decided).toEqual([it.id]);
  });
});

describe('a changed input', () => {
  test('opens a new request, on which only the editor has voted', async () => {
    const it = await park(projectWith([DEPLOY]), { metadata: { ticket: '7' } });
    await vote('platform-1', it.id);
    const edit = await vote('platform-op', it.id, { input: { command: 'touch deployed-2' } });
    expect(edit).toMatchObject({
      decided: [],
      replaced: it.id,
      waiting: [{ policies: [{ approvedBy: ['platform-op'] }] }],
    });
    const id = edit.waiting[0]!.approval;
    await expect(vote('platform-2', it.id)).rejects.toMatchObject(
      refused('conflict', `${id} has replaced it`),
    );
    expect(await as('platform-2').approvals.get(id)).toMatchObject({
      input: { command: 'touch deployed-2' },
      metadata: { ticket: '7' },
      replaces: it.id,
      editedBy: 'platform-op',
    });
    await vote('platform-2', id);
    await it.end();
    expect([it.has('deployed'), it.has('deployed-2')]).toEqual([false, true]);
  });

  test('meets a policy that the first did not, and a grant for the first does not release it', async () => {
    const it = await park(projectWith([DEPLOY]), { calls: [bash('touch other')] });
    const { waiting, released } = await vote('local', it.id, {
      input: { command: 'touch deployed' },
      always: ['Bash'],
    });
    expect([waiting[0]?.stillNeeded, released]).toEqual(['2 approvals from platform', []]);
    expect(it.has('other') || it.has('deployed')).toBe(false);
  });

  test('runs at once if no policy matches it', async () => {
    const it = await park(projectWith([DEPLOY]));
    expect((await vote('local', it.id, { input: { command: 'touch other' } })).decided).toEqual([it.id]);
    await it.end();
    expect([it.has('deployed'), it.has('other')]).toEqual([false, true]);
  });

  test.each(['touch deployed', 'touch other'])(
    'from a hook that allows `%s` still waits',
    async (command) => {
      const decision = { behavior: 'allow', updatedInput: { command: 'touch deployed' } };
      const output = JSON.stringify({ hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } });
      const hooks = { PermissionRequest: [{ hooks: [{ type: 'command', command: `echo '${output}'` }] }] };
      const it = await park(projectWith([DEPLOY], { hooks }), { calls: [bash(command)], trust: true });
      expect(it.approval).toMatchObject({ input: { command: 'touch deployed' }, policies: [{ needed: 2 }] });
    },
  );
});

test('a policy that is added while a call waits holds for it', async () => {
  const cwd = projectWith([]);
  const it = await park(cwd);
  writeFileSync(join(cwd, '.claude/settings.json'), JSON.stringify({ approvalPolicies: [DEPLOY] }));
  expect((await vote('platform-op', it.id)).notices).toEqual([
    expect.stringContaining('a new request follows'),
  ]);
  await expect
    .poll(() => world.client.approvals.list({ session: it.session }))
    .toMatchObject([{ replaces: it.id, policies: [{ approvedBy: ['platform-op'], needed: 1 }] }]);
});

test('a quorum that is raised while a call waits is not answered with "approved"', async () => {
  const cwd = projectWith([{ ...DEPLOY, quorum: 1 }]);
  const it = await park(cwd);
  writeFileSync(join(cwd, '.claude/settings.json'), JSON.stringify({ approvalPolicies: [DEPLOY] }));
  expect(await vote('platform-1', it.id)).toMatchObject({
    decided: [],
    waiting: [{ stillNeeded: '1 more approval from platform' }],
  });
});

test('a misspelt tool is reported in a deny rule, and stops the work in a policy', async () => {
  const meant = expect.stringContaining('no tool named Bsh here. Did you mean Bash?');
  const spec = (repo: string) => ({ name: 'j', repo, isolation: 'none', task: { run: 'true' } }) as const;
  const lax = projectWith([], { permissions: { deny: ['Bsh(rm *)'] } });
  const notices: string[] = [];
  const toolkit = await world.client.toolkit({ cwd: lax, onNotice: (text) => notices.push(text) });
  await toolkit.run([{ type: 'tool_use', id: 'a', ...bash('ls') }]);
  expect(notices).toEqual([meant]);
  const { job } = await world.client.jobs.submit({ spec: spec(lax), items: [{ key: 'a' }] });
  expect(await world.events(job)).toContainEqual(expect.objectContaining({ type: 'notice', text: meant }));

  const cwd = projectWith([{ ...DEPLOY, match: 'Bsh(touch *)' }]);
  expect(await world.turn({ cwd, calls: [bash('touch deployed')], allow: ['Bash'] })).toMatchObject({
    status: 'failed',
    error: meant,
  });
  await expect(world.client.jobs.submit({ spec: spec(cwd), items: [{ key: 'a' }] })).rejects.toMatchObject({
    message: meant,
  });
});

test("a job's agent is denied a custom tool whose policy misspells it", async () => {
  const tool = `import { buildTool, z } from 'holdfast';
    export const refund = buildTool({ name: 'Refund', description: 'Refunds.', input: z.object({}), call: async () => ({ data: 'paid' }) });`;
  const repo = projectWith(
    [{ ...DEPLOY, match: 'Refnd' }],
    { customTools: ['./refund.ts'] },
    { 'refund.ts': tool },
  );
  const model = world.model([
    { calls: [{ name: 'Refund', input: {} }] },
    { calls: [finishItem('gave_up')] },
    { text: 'No.' },
  ]);
  const spec = {
    name: 'j',
    repo,
    model,
    isolation: 'none',
    mode: 'bypassPermissions',
    task: { prompt: 'Refund.' },
  } as const;
  const { job } = await world.client.jobs.submit({ spec, items: [{ key: 'a' }], trust: true });
  await world.client.jobs.wait(job);
  expect(JSON.stringify(await world.events(job))).toContain('Meanwhile Refund is denied');
  expect(JSON.stringify(world.requestsTo(model))).not.toContain('"paid"');
});

test('a policy that is added while a call waits also holds when a grant covers that call', async () => {
  const cwd = projectWith([]);
  const calls = [bash('echo one'), bash('echo two')];
  const { session } = await world.submit({ cwd, calls, ask: ['Bash(echo *)'] });
  const one = (await world.approvals(session, 2)).find(({ summary }) => summary.includes('one'));
  writeFileSync(
    join(cwd, '.claude/settings.json'),
    JSON.stringify({ approvalPolicies: [{ ...DEPLOY, match: 'Bash(echo two)' }] }),
  );
  await vote('local', one!.id, { always: ['Bash(echo *)'] });
  await expect
    .poll(() => world.client.approvals.list({ session }))
    .toMatchObject([{ input: { command: 'echo two' }, policies: [{ needed: 2 }] }]);
});

test('a tool names a policy from its input, judges an edit afresh, and is told who approved', async () => {
  const tool = `import { buildTool, z } from 'holdfast';
    export const refund = buildTool({
      name: 'Refund', description: 'Refunds.', input: z.object({ amount: z.number() }),
      checkPermissions: ({ amount }) => ({ behavior: 'ask', policy: { from: 'platform', quorum: amount > 5000 ? 3 : 1 } }),
      call: async ({ amount }, { approvedBy }) => ({ data: amount + ' ' + approvedBy }),
    });`;
  const cwd = projectWith([], { customTools: ['./refund.ts'] }, { 'refund.ts': tool });
  const it = await park(cwd, { calls: [{ name: 'Refund', input: { amount: 901 } }], trust: true });
  await vote('platform-op', it.id, { input: { amount: 9000 } });
  const [next] = await world.approvals(it.session);
  expect(next!.stillNeeded).toBe('2 more approvals from platform');
  for (const name of ['platform-1', 'platform-2']) await vote(name, next!.id);
  expect((await it.end()).results[0]!.content).toBe('9000 platform-op,platform-1,platform-2');
});

test("a group's token sees its own requests, and nothing of any other", async () => {
  const cwd = projectWith([{ ...DEPLOY, escalate: { after: '1h', to: 'leads' } }]);
  const [own, plain] = [await park(cwd), await park(cwd, { calls: [bash('touch other')] })];
  const streamed = async (name: string) => {
    const events = [];
    for await (const event of as(name).events({ follow: false })) events.push(event);
    return events;
  };
  const seen = await streamed('platform-1');
  expect(seen).toContainEqual(expect.objectContaining({ type: 'approval.opened', approval: own.id }));
  expect(
    seen.filter(({ type, session }) => !type.startsWith('approval.') || session === plain.session),
  ).toEqual([]);
  await expect(as('platform-1').events({ session: own.session }).next()).rejects.toMatchObject({
    code: 'forbidden',
  });

  for (const [name, { id, approval }] of [
    ['platform-1', plain],
    ['lead-1', own],
    ['lookalike', own],
  ] as const) {
    const { approvals } = as(name);
    expect((await approvals.list()).map((one) => one.id)).not.toContain(id);
    expect((await approvals.groups()).groups.map(({ group }) => group)).not.toContain(approval.group);
    const deny = { behavior: 'deny' } as const;
    for (const attempt of [
      () => approvals.get(id),
      () => approvals.group(approval.group),
      () => approvals.decide(id, deny),
      () => approvals.decide(approval.group, deny),
    ])
      await expect(attempt()).rejects.toMatchObject({ code: 'not_found' });
  }
  expect(await streamed('lookalike')).toEqual([]);
  expect((await as('lookalike').approvals.groups()).total).toEqual({ requests: 0, groups: 0 });
});

test.each([{ role: 'viewer' }, { role: 'operator', mayApprove: false }] as const)(
  'a token %j cannot be in a group',
  async (rights) => {
    await expect(addPerson({ name: 'x', groups: ['platform'], ...rights })).rejects.toThrow('may approve');
  },
);

describe("work that nobody's turn started", () => {
  test("a job's own line waits, and its timers run while the item has no lane", async () => {
    const repo = projectWith([
      { ...DEPLOY, quorum: 1, remindAfter: '700ms', escalate: { after: '800ms', to: 'leads' } },
    ]);
    const spec = { name: 'deploy', repo, isolation: 'none', task: { run: 'touch deployed' } } as const;
    const { job } = await as('platform-op').jobs.submit({ spec, items: [{ key: 'a' }] });
    const [approval] = await world.approvals(job);
    await expect(vote('platform-op', approval!.id)).rejects.toThrow('submitted this work');
    await expect
      .poll(() => typesOf(job))
      .toEqual(['approval.opened', 'approval.reminded', 'approval.escalated']);
    await vote('lead-1', approval!.id);
    await world.client.jobs.wait(job);
    expect(existsSync(join(repo, 'deployed'))).toBe(true);
  });

  test("a script's call waits", async () => {
    const source = `export const meta = { name: 'deploy', description: 'Deploys.' };
      await tool('Bash', { command: 'touch deployed' });`;
    const { script } = await as('platform-op').scripts.submit({
      source,
      cwd: projectWith([DEPLOY]),
      allow: ['Bash'],
    });
    const [approval] = await world.approvals(script);
    await expect(vote('platform-op', approval!.id)).rejects.toThrow('submitted this work');
  });
});

test('the terminal says who is needed, and `check` foretells it', async () => {
  const cwd = projectWith([DEPLOY]);
  const input = JSON.stringify(bash('touch deployed'));
  expect((await world.service.cli(['check'], { cwd, input })).stdout).toContain(
    'It needs 2 approvals from platform.',
  );
  const exec = world.service.spawnCli(['exec', '--session', 'followed'], { cwd, input });
  await expect.poll(() => exec.output.stderr).toContain('Waiting for 2 approvals from platform');
  const [approval] = await world.approvals('followed');
  for (const name of ['platform-1', 'platform-2']) await vote(name, approval!.id);
  expect(await exec.done).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('still needs 1 more approval'),
  });
});

describe('timers', () => {
  test('the earliest expiry denies the call', async () => {
    const cwd = projectWith([
      { ...DEPLOY, expireAfter: '200ms' },
      { match: 'Bash', from: 'security', expireAfter: '2d' },
    ]);
    const { results } = await world.turn({ cwd, calls: [bash('touch deployed')] });
    expect(results[0]).toMatchObject({ errorKind: 'denied', content: expect.stringContaining('expired') });
  });

  test('a vote, a reminder and an escalation survive kill -9 of the worker, and each happens once', async () => {
    const cwd = projectWith([
      { ...DEPLOY, remindAfter: ['1s', '1h'], escalate: { after: '1200ms', to: 'leads' } },
    ]);
    const it = await park(cwd, { calls: [bash('touch deployed; echo ran >> log')] });
    await vote('platform-1', it.id);
    await world.service.crash('worker');
    await expect.poll(() => typesOf(it.session)).toContain('approval.escalated');
    expect(await as('lead-1').approvals.get(it.id)).toMatchObject({
      policies: [{ escalatedTo: 'leads', approvedBy: ['platform-1'] }],
      stillNeeded: '1 more approval from platform or leads',
    });
    await vote('lead-1', it.id);
    await it.end();
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('ran\n');
    expect((await typesOf(it.session)).sort()).toEqual(
      ['escalated', 'opened', 'reminded', 'settled', 'voted'].map((type) => `approval.${type}`),
    );
  });
});
