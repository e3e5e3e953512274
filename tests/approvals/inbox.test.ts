import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HoldfastClient, type TurnRequest } from '../../src/client/index.js';
import { bash, edit, read, runningService, write } from '../support/running-service.js';

const world = runningService();
const allow = { behavior: 'allow' } as const;
const decide = (...args: Parameters<typeof world.client.approvals.decide>) =>
  world.client.approvals.decide(...args);

/** Submits calls in a new project, and waits until this many of them are in the inbox. */
async function park(
  calls: object[],
  more: Partial<TurnRequest> & { files?: Record<string, string> } = {},
  count = 1,
) {
  const { files, ...request } = more;
  const cwd = request.cwd ?? world.service.project(files);
  const { session, turn } = await world.submit({ calls, ...request, cwd });
  const approvals = await world.approvals(session, count);
  return {
    cwd,
    session,
    turn,
    approvals,
    approval: approvals[0]!,
    id: approvals[0]!.id,
    results: async () => (await world.client.turns.wait(turn)).results,
    text: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    has: (name: string) => existsSync(join(cwd, name)),
  };
}

/** Reads that run in parallel, each of which needs a person. */
const reads = (...names: string[]) => names.map((name) => bash(`echo ${name}`));
const askEcho = { ask: ['Bash(echo *)'] };

function denyFromNowOn(cwd: string, rule: string) {
  mkdirSync(join(cwd, '.claude'), { recursive: true });
  writeFileSync(join(cwd, '.claude/settings.json'), JSON.stringify({ permissions: { deny: [rule] } }));
}

describe('one request', () => {
  test('shows its diff, reason and lineage, and runs when approved', async () => {
    const it = await park([read('a.txt'), edit('a.txt', 'old', 'new')], { files: { 'a.txt': 'old\n' } });
    expect(it.approval).toMatchObject({
      kind: 'permission',
      tool: 'Edit',
      lineage: [it.session],
      cwd: it.cwd,
    });
    const { stdout } = await world.service.cli(['approvals', '--session', it.session]);
    for (const shown of ['-old', '+new', 'Why: No rule allows', it.session]) expect(stdout).toContain(shown);
    expect((await world.service.cli(['approve', it.id])).stdout).toBe(`Approved ${it.id}.\n`);
    await it.results();
    expect(it.text('a.txt')).toBe('new\n');
  });

  test('waits through kill -9 of everything, and down and up, then runs once', async () => {
    const it = await park([bash('echo ran >> log')]);
    for (const part of ['worker', 'api', 'engine'] as const) await world.service.kill(part);
    await world.revive();
    expect((await world.service.cli(['down'])).exitCode).toBe(0);
    expect((await world.service.cli(['up'])).exitCode).toBe(0);
    await world.revive();
    expect(await world.approvals(it.session)).toEqual([it.approval]);
    await world.service.kill('worker');
    await decide(it.id, allow);
    await world.service.kill('api');
    await world.revive();
    expect(await it.results()).toMatchObject([{ isError: false }]);
    expect(it.text('log')).toBe('ran\n');
  }, 180_000);

  test('is denied when it expires', async () => {
    const cwd = world.service.project({ '.claude/settings.json': '{"approvalExpiryMs": 200}' });
    const { results, session } = await world.turn({ cwd, trust: true, calls: [bash('touch made')] });
    expect(results).toMatchObject([{ errorKind: 'denied', content: expect.stringContaining('in time') }]);
    expect(existsSync(join(cwd, 'made'))).toBe(false);
    const [id] = (await world.events(session)).flatMap((event) =>
      event.type === 'approval.opened' ? event.approval : [],
    );
    await expect(decide(id!, allow)).rejects.toThrow(/expired at/);
  });

  test('has one winner among people who decide at once, and the others hear who', async () => {
    const it = await park([bash('touch made')]);
    const people = ['ann', 'bob', 'cy', 'di'];
    const outcomes = await Promise.allSettled(
      people.map((by, at) => decide(it.id, { behavior: at % 2 ? 'allow' : 'deny', by })),
    );
    const winner = outcomes.findIndex(({ status }) => status === 'fulfilled');
    const loser = {
      reason: { code: 'conflict', message: expect.stringContaining(`by local (${people[winner]}) at`) },
    };
    expect(outcomes.filter((_, at) => at !== winner)).toMatchObject([loser, loser, loser]);
    await it.results();
    expect(it.has('made')).toBe(winner % 2 === 1);
  });

  test('is refused if it never existed', async () => {
    const { exitCode, stderr } = await world.service.cli(['approve', 'a_nothing']);
    expect(exitCode).not.toBe(0);
    expect(stderr).toContain('no approval');
  });

  test('is withdrawn with its turn', async () => {
    const it = await park([bash('touch made')]);
    await world.client.turns.cancel(it.turn);
    await expect(decide(it.id, allow)).rejects.toThrow(/withdrawn.*cancelled/);
    expect(await it.results()).toMatchObject([{ errorKind: 'cancelled' }]);
  });

  test('takes a changed input only if it is valid and no rule denies it', async () => {
    const it = await park([bash('touch first')], { deny: ['Bash(mkdir *)'] });
    await expect(decide(it.id, { ...allow, input: { cmd: 'x' } })).rejects.toThrow(/not valid/);
    await expect(decide(it.id, { ...allow, input: { command: 'mkdir x' } })).rejects.toThrow(/is denied/);
    await world.service.cli(['approve', it.id, '--input', '{"command":"touch second"}']);
    expect((await world.client.turns.wait(it.turn)).messages).toEqual([
      expect.stringContaining('touch second'),
    ]);
    expect([it.has('first'), it.has('second')]).toEqual([false, true]);
  });

  test("tells the model a denial's reason", async () => {
    const model = world.model([{ calls: [bash('touch made')] }, { text: 'Fine.' }]);
    const { session, turn } = await world.submit({ cwd: world.service.project(), prompt: 'Go', model });
    await world.service.cli([
      'deny',
      (await world.approvals(session))[0]!.id,
      '--reason',
      'use the Makefile',
    ]);
    await world.client.turns.wait(turn);
    expect(world.requestsTo(model)[1]!.lastResults[0]!.text).toContain('denied it: use the Makefile.');
  });

  test('obeys a deny rule that was added while it waited', async () => {
    const it = await park([bash('touch made')]);
    denyFromNowOn(it.cwd, 'Bash(touch *)');
    expect((await decide(it.id, allow)).notices).toEqual([expect.stringContaining('denied all the same')]);
    expect(await it.results()).toMatchObject([{ errorKind: 'denied' }]);
    expect(it.has('made')).toBe(false);
  });

  test.each([edit('a.txt', 'old', 'new'), write('a.txt', 'new\n'), bash('sed -i s/old/new/ a.txt')])(
    'writes nothing if the file changed meanwhile: $name',
    async (call) => {
      const it = await park([read('a.txt'), call], { files: { 'a.txt': 'old\n' } });
      expect(it.approval.diff).toContain('+new');
      expect(it.approval.outdated).toBeUndefined();
      writeFileSync(join(it.cwd, 'a.txt'), 'old\nmore\n');
      const outdated = expect.stringMatching(/a\.txt$/);
      expect(await world.client.approvals.list({ session: it.session })).toMatchObject([{ outdated }]);
      expect(await decide(it.id, allow)).toMatchObject({
        outdated: [it.id],
        notices: [expect.stringContaining('Out of date')],
      });
      expect((await it.results())[1]).toMatchObject({
        isError: true,
        content: expect.stringContaining('has changed'),
      });
      expect(it.text('a.txt')).toBe('old\nmore\n');
      expect(await world.client.approvals.get(it.id)).toMatchObject({ outdated, outcome: 'failed' });
    },
  );

  test('keeps its own decision when a later parallel call is answered first', async () => {
    const it = await park(reads('one', 'two'), askEcho, 2);
    const [one, two] = ['echo one', 'echo two'].map(
      (text) => it.approvals.find(({ summary }) => summary === text)!.id,
    );
    await decide(two!, allow);
    await expect.poll(async () => (await world.client.turns.get(it.turn)).results).toHaveLength(1);
    await decide(one!, { behavior: 'deny' });
    expect(await it.results()).toMatchObject([{ errorKind: 'denied' }, { content: 'two\n' }]);
  });

  test('is not approved by a signal sent straight to Temporal', async () => {
    const it = await park([bash('touch made')]);
    const workflow = (await world.service.temporal()).workflow.getHandle(it.turn);
    const looks = async () =>
      (await workflow.fetchHistory()).events!.filter((event) => event.markerRecordedEventAttributes).length;
    await expect.poll(looks).toBeGreaterThan(0);
    const before = await looks();
    await workflow.signal('approve', { id: it.id, ...allow });
    await workflow.signal('wake', `${it.turn}.0.0`);
    await expect.poll(looks).toBeGreaterThan(before);
    await decide(it.id, { behavior: 'deny' });
    expect(await it.results()).toMatchObject([{ errorKind: 'denied' }]);
    expect(it.has('made')).toBe(false);
  });
});

describe('an edit that is bound to fail', () => {
  test('fails without asking anyone', async () => {
    const calls = [
      edit('a.txt', 'old', 'new'),
      read('a.txt'),
      edit('a.txt', 'absent', 'new'),
      edit('b.txt', 'x', 'y'),
    ];
    const { results } = await world.turn({ cwd: world.service.project({ 'a.txt': 'old\n' }), calls });
    expect(results.map(({ errorKind }) => errorKind)).toEqual(['failed', undefined, 'failed', 'failed']);
    expect(results[0]!.content).toContain('has not been read');
    expect(results[2]!.content).toContain('old_string');
    expect(results[3]!.content).toContain('does not exist');
  });

  test('still asks where the failure would tell of a file that the caller may not read', async () => {
    const it = await park([edit(join(world.service.project({ 'b.txt': 'secret' }), 'b.txt'), 'guess', 'x')]);
    expect(it.approval.text).toContain('will fail');
  });
});

describe('grants', () => {
  test('the suggested rule covers later calls until it is revoked', async () => {
    const it = await park([bash('touch a'), bash('touch b')]);
    expect((await world.service.cli(['approve', it.id, '--always'])).stdout).toContain(
      'Granted Bash(touch *)',
    );
    expect(await it.results()).toMatchObject([{ isError: false }, { isError: false }]);
    const { grants } = (
      await world.service.cli<{ grants: { id: string }[] }>(['grants', '--session', it.session, '--json'])
    ).json;
    expect(grants).toMatchObject([{ rule: 'Bash(touch *)' }]);
    await world.service.cli(['grants', 'revoke', grants[0]!.id]);
    expect((await park([bash('touch c')], { cwd: it.cwd, session: it.session })).approval.summary).toBe(
      'touch c',
    );
  });

  test('a saved rule serves other sessions', async () => {
    const it = await park([bash('touch a')]);
    await expect(decide(it.id, { ...allow, always: ['Bash(touch'] })).rejects.toThrow(/not a valid rule/);
    const { stdout } = await world.service.cli(['approve', it.id, '--always', 'Bash(touch *)', '--save']);
    expect(stdout).toContain('Saved to');
    expect((await world.turn({ cwd: it.cwd, trust: true, calls: [bash('touch b')] })).results).toMatchObject([
      { isError: false },
    ]);
  });

  test('one releases every match, also those being opened at that moment', async () => {
    const names = Array.from({ length: 40 }, (_, at) => `n${at}`);
    const { session, turn } = await world.submit({
      cwd: world.service.project(),
      calls: reads(...names),
      ...askEcho,
    });
    for await (const event of world.client.events({ turn, types: ['approval.opened'] })) {
      if (event.type === 'approval.opened')
        await decide(event.approval, { ...allow, always: ['Bash(echo *)'] });
      break;
    }
    expect((await world.client.turns.wait(turn)).results.map(({ content }) => content)).toEqual(
      names.map((name) => `${name}\n`),
    );
    expect(await world.client.approvals.list({ session })).toEqual([]);
  });

  test('none beats a deny rule, old or new', async () => {
    const calls = [...reads('a', 'b'), bash('touch made')];
    const it = await park(calls, { ...askEcho, deny: ['Bash(touch *)'] }, 2);
    denyFromNowOn(it.cwd, 'Bash(echo b)');
    await decide(it.approvals.find(({ summary }) => summary === 'echo a')!.id, {
      ...allow,
      always: ['Bash'],
    });
    expect((await it.results()).map(({ errorKind }) => errorKind)).toEqual([undefined, 'denied', 'denied']);
  });
});

describe('a grant to many', () => {
  test('is refused if its rule could allow nothing, and warned of if it misses the call', async () => {
    const it = await park([bash('touch a')]);
    for (const rule of ['bash(touch *)', 'Bsh(touch *)'])
      await expect(decide(it.id, { ...allow, always: [rule] })).rejects.toThrow(
        /no tool named.*Did you mean Bash\?/,
      );
    for (const rule of ['*', 'Write(src/**)', 'mcp__absent'])
      await expect(decide(it.id, { ...allow, always: [rule] })).rejects.toThrow('cannot be granted');
    await expect(decide(it.id, { ...allow, dryRun: true })).rejects.toThrow('Give a rule');
    expect(await world.client.grants.list({ session: it.session })).toEqual([]);
    expect((await decide(it.id, { ...allow, always: ['Bash(tuch *)'] })).notices).toEqual([
      expect.stringContaining('does not cover this call'),
    ]);
  });

  test('says beforehand how many will run, and is revoked in one step', async () => {
    const first = await park(reads('a', 'b'), askEcho, 2);
    const second = await park([bash(first.approval.summary)], { ...askEcho, cwd: first.cwd });
    const grant = { ...allow, always: ['Bash(echo *)'] };
    const { stdout } = await world.service.cli([
      'approve',
      first.id,
      '--always',
      'Bash(echo *)',
      '--dry-run',
    ]);
    expect(stdout).toContain('2 waiting calls would run now: 1 that you approve, and 1 more');
    expect(await world.approvals(first.session, 2)).toHaveLength(2);
    const forecast = await decide(first.id, { ...grant, group: true, dryRun: true });
    const { decided, released } = await decide(first.id, { ...grant, group: true });
    expect(forecast).toMatchObject({ decided, released });

    const sessions = [first.session, second.session];
    const inForce = async () =>
      (await world.client.grants.list()).filter(({ session }) => sessions.includes(session));
    const [{ batch } = {}, other] = await inForce();
    expect(other).toMatchObject({ batch: expect.stringMatching(/^gb_/) });
    expect((await world.service.cli(['grants'])).stdout).toMatch(new RegExp(`${batch} +2 sessions +Bash`));
    await world.client.grants.revoke(batch!);
    expect(await inForce()).toEqual([]);
  });
});

describe('the history', () => {
  test('has the call that ran, what became of it, and who decided why, the latest decided first', async () => {
    const it = await park(reads('one', 'two', '100%_sure'), askEcho, 3);
    const [one, two, three] = ['echo one', 'echo two', 'echo 100%_sure'].map(
      (text) => it.approvals.find(({ summary }) => summary === text)!.id,
    );
    const since = new Date().toISOString();
    await decide(three!, { ...allow, by: 'lead-1' });
    await decide(one!, {
      behavior: 'deny',
      by: 'lead-10',
      reason: 'say "Please"',
      input: { command: 'ignored' },
    });
    await decide(two!, { ...allow, by: 'lead-1', input: { command: 'echo changed; exit 3' } });
    await it.results();
    const history = (query: object = {}) => world.client.approvals.history({ session: it.session, ...query });
    const ids = async (query: object) => (await history(query)).approvals.map(({ id }) => id);

    const { approvals, choices } = await history();
    expect(approvals).toMatchObject([
      {
        id: two,
        input: { command: 'echo changed; exit 3' },
        summary: 'echo changed; exit 3',
        original: { input: { command: 'echo two' } },
        editedBy: 'local (lead-1)',
        outcome: 'failed',
      },
      { id: one, input: { command: 'echo one' }, outcome: 'not_run', decision: { reason: 'say "Please"' } },
      { id: three, status: 'approved', outcome: 'succeeded' },
    ]);
    expect(choices.people).toEqual(expect.arrayContaining(['local', 'local (lead-10)']));
    expect(await ids({ status: 'edited' })).toEqual([two]);
    expect(await ids({ status: 'denied', tool: 'Bash', since })).toEqual([one]);
    expect(await ids({ by: 'local (lead-1)' })).toEqual([two, three]);
    expect(await ids({ search: '"please"' })).toEqual([one]);
    expect(await ids({ search: '%_' })).toEqual([three]);
    for (const query of [{ until: since }, { tool: 'Edit' }, { by: 'loc' }])
      expect(await ids(query)).toEqual([]);
    expect(await ids({ after: (await history({ limit: 2 })).next })).toEqual([three]);

    expect((await world.service.cli(['decisions', '--session', it.session, '--since', '1d'])).stdout).toMatch(
      /approved as edited +local \(lead-1\) +ran, and failed +Bash +echo changed/,
    );
    expect((await world.service.cli(['approvals', two!])).stdout).toMatch(
      /command: echo changed.*Edited by local \(lead-1\).*command: echo two.*The call ran, and failed/s,
    );
  });

  test("shows a group's token and an agent's token only their own", async () => {
    const approvalPolicies = [{ match: 'Bash(touch *)', from: 'finance' }];
    const files = { '.claude/settings.json': JSON.stringify({ approvalPolicies }) };
    await decide((await park([bash('touch unrelated')])).id, { behavior: 'deny' });
    const it = await park([bash('touch paid')], { files, trust: true });
    const { url } = await world.service.endpoint();
    const as = async (request: Parameters<typeof world.client.tokens.create>[0]) =>
      new HoldfastClient({ url, token: (await world.client.tokens.create(request)).token }).approvals;
    const member = await as({ name: 'finance-lead', role: 'approver', groups: ['finance'] });
    const edited = (await decide(it.id, { ...allow, input: { command: 'touch less' } })).waiting[0]!.approval;
    await member.decide(edited, allow);
    await it.results();
    expect(await member.history()).toMatchObject({
      approvals: [
        { id: edited, summary: 'touch less', editedBy: 'local', outcome: 'succeeded' },
        { id: it.id, status: 'edited', outcome: 'asked_again', replacedBy: edited },
      ],
      choices: { people: ['finance-lead', 'local'] },
    });
    const agent = await as({ name: 'agent', role: 'operator', mayApprove: false });
    expect(await agent.history()).toEqual({ approvals: [], choices: { tools: [], people: [] } });
  });
});

describe('groups', () => {
  test('the command that the inbox offers approves what it listed, and nothing that came later', async () => {
    const first = await park([bash('touch a')]);
    const { cwd } = first;
    const others = [await park([bash('touch a')], { cwd }), await park([bash('touch b')], { cwd })];
    const { stdout } = await world.service.cli(['approvals', first.approval.group]);
    for (const shown of ['command: touch a', '1 more ask for exactly this', 'command: touch b'])
      expect(stdout).toContain(shown);
    const late = await park([bash('touch late')], { cwd });
    expect(late.approval.group).toBe(first.approval.group);
    const offered = /holdfast (approve --group .*)/.exec(stdout)![1]!.split(' ');
    expect((await world.service.cli(offered)).stdout).toBe('Approved 3 requests.\n');
    for (const it of [first, ...others]) expect(await it.results()).toMatchObject([{ isError: false }]);
    await expect(decide(first.id, { ...allow, group: true })).rejects.toThrow(/already approved/);
    await decide(late.id, { behavior: 'deny', group: true, by: 'ann' });
    await expect(decide(late.approval.group, allow)).rejects.toThrow(/already denied by local \(ann\)/);
  });

  test('a decision can keep to one session', async () => {
    const mine = await park([bash('touch a')]);
    await park([bash('touch b')], { cwd: mine.cwd });
    expect((await decide(mine.approval.group, { ...allow, session: mine.session })).decided).toEqual([
      mine.id,
    ]);
  });

  test('another folder, project or cause, or a destructive command, makes another group', async () => {
    const cwd = world.service.project({ 'sub/a': '' });
    const parked = await Promise.all([
      park([bash('make clean')], { cwd }),
      park([bash('cd sub'), bash('make clean')], { cwd }),
      park([bash('make clean')], { cwd, ask: ['Bash(make *)'] }),
      park([bash('make clean')]),
      park([bash('rm a')], { cwd }),
      park([bash('rm b')], { cwd }),
    ]);
    expect(new Set(parked.map(({ approval }) => approval.group)).size).toBe(parked.length);
  });
});
