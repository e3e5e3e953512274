import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  bash,
  edit,
  finishItem,
  read,
  runningService,
  untilFile,
  write,
} from '../support/running-service.js';
import { numbered, repository } from './repository.js';

// Nothing here may depend on a sweep.
const world = runningService({ env: { HOLDFAST_SWEEP_EVERY_MS: '3600000' } });
const APPEND = { run: 'echo new >> "./$ITEM"' };
const lines = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
const counts = (id: string) => expect.poll(async () => (await world.client.jobs.get(id)).counts);

describe('a job', () => {
  it("lands one commit for each item that changed something, and leaves the user's checkout alone", async () => {
    const odd = ['with space', '$(touch pwned)', '-rf', 'it\'s "q"', 'файл'];
    const { repo, git, run, landed } = repository(world, {
      ...Object.fromEntries(odd.map((name) => [name, 'old\n'])),
      same: '',
    });
    writeFileSync(join(repo, '-rf'), 'my own work\n');
    const before = git('status', '--porcelain');
    const job = await run({
      task: { run: `[ "$ITEM" = same ] || ${APPEND.run}` },
      verify: 'touch dropping',
      concurrency: 3,
      finalVerify: 'grep -q new ./-rf',
    });
    expect(job).toMatchObject({
      status: 'completed',
      counts: { total: 6, pending: 0, running: 0, succeeded: 5, unchanged: 1, failed: 0 },
    });
    expect(landed()).toEqual(odd.toSorted());
    expect(
      git('diff', '--numstat', 'main', 'out')
        .split('\n')
        .map((line) => line.slice(0, 3)),
    ).toEqual(odd.map(() => '1\t0'));
    expect([
      git('status', '--porcelain'),
      git('branch', '--show-current'),
      git('worktree', 'list').split('\n').length,
    ]).toEqual([before, 'main', 1]);
    expect(await world.client.jobs.diff(job.job, 1)).toContain('+new');
  });

  it('runs setup once in each worktree, and never commits what it left', async () => {
    const { git, run } = repository(world, numbered(6));
    const log = join(world.service.project(), 'setups');
    const job = await run({
      setup: `echo x >> ${log}; echo tool > installed`,
      task: { run: 'cat installed >> "$ITEM"' },
      concurrency: 2,
    });
    expect([job.status, lines(log).length]).toEqual(['completed', 2]);
    expect(git('ls-tree', '--name-only', 'out')).not.toContain('installed');
  });

  it('reports failed items, keeps their work, and retries only them', async () => {
    const { repo, git, run, landed } = repository(world, numbered(3));
    const log = join(world.service.project(), 'runs');
    const task = { run: `echo "$ITEM" >> ${log}; ${APPEND.run}` };
    const job = await run({ task, verify: '[ "$ITEM" != f01 ] || { echo bad syntax; exit 1; }' });
    expect(job).toMatchObject({ status: 'failed', counts: { succeeded: 2, failed: 1 } });
    const [failed] = await world.client.jobs.items(job.job, { status: 'failed' });
    expect(failed).toMatchObject({
      key: 'f01',
      failure: { cause: 'verify', detail: expect.stringContaining('bad syntax') },
    });

    await world.client.jobs.retry(job.job, {
      spec: { name: 'test', repo, branch: 'out', commit: '{{item}}', task },
    });
    expect((await world.client.jobs.wait(job.job)).status).toBe('completed');
    expect([lines(log).sort(), landed()]).toEqual([
      ['f00', 'f01', 'f01', 'f02'],
      ['f00', 'f01', 'f02'],
    ]);
    expect(git('show', `${failed!.patch}:f01`)).toBe('old\nnew');
    expect((await world.client.jobs.items(job.job)).map(({ attempts }) => attempts)).toEqual([1, 2, 1]);
  });

  it('takes only exit code 0 for a pass, also from grep, test and diff, whose 1 is no error for an agent', async () => {
    const { run, landed } = repository(world, { grep: '', test: '', diff: '' });
    const checks = {
      grep: 'grep -q absent "$ITEM"',
      test: 'true && [ a = b ]',
      diff: 'diff "$ITEM" /dev/null',
    };
    for (const [key, verify] of Object.entries(checks)) {
      const job = await run({ task: APPEND, verify, finalVerify: 'grep -q new grep', branch: key }, [key]);
      expect(job).toMatchObject({
        counts: { failed: 1 },
        reason: expect.stringContaining('finalVerify failed'),
      });
      expect(landed(`refs/heads/${key}`)).toEqual([]);
    }
  });

  it('fails if finalVerify does, although every item succeeded', async () => {
    const job = await repository(world, numbered(1)).run({
      task: APPEND,
      finalVerify: 'echo broken build; false',
    });
    expect(job).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('broken build'),
      counts: { total: 1, succeeded: 1, failed: 0 },
    });
  });

  it('lands every item when they all edit one shared file', async () => {
    const { git, run, landed } = repository(world, { shared: 'top\n' });
    const keys = Object.keys(numbered(12));
    expect((await run({ task: { run: 'echo "$ITEM" >> shared' }, concurrency: 6 }, keys)).status).toBe(
      'completed',
    );
    expect([landed(), git('show', 'out:shared').split('\n').sort()]).toEqual([keys, [...keys, 'top']]);
  });

  it('reports an item that fails when it is redone after a conflict, with its patch', async () => {
    const { start } = repository(world, { shared: 'top\n' });
    const gate = world.service.project();
    const id = await start(
      {
        task: {
          run: `grep -q top shared && echo "$ITEM" > shared && touch ${gate}/$ITEM && ${untilFile(`${gate}/a`)} && ${untilFile(`${gate}/b`)}`,
        },
      },
      ['a', 'b'],
    );
    expect((await world.client.jobs.wait(id)).counts).toMatchObject({ succeeded: 1, failed: 1 });
    const [failed] = await world.client.jobs.items(id, { status: 'failed' });
    expect(failed?.failure?.cause).toBe('conflict');
    expect(await world.client.jobs.diff(id, failed!.position)).toContain(`+${failed!.key}`);
  });

  it("refuses a branch that is not its own, and holds the operator's lines to deny rules", async () => {
    const { git, run } = repository(world, numbered(1));
    await expect(run({ task: APPEND, branch: 'main' })).rejects.toThrow(/main/);
    const job = await run({ task: { run: 'touch "$ITEM.x"' }, permissions: { deny: ['Bash(touch *)'] } });
    expect(await world.client.jobs.items(job.job)).toMatchObject([{ failure: { cause: 'denied' } }]);
    expect(git('rev-parse', 'out')).toBe(git('rev-parse', 'main'));
  });

  it('runs fixed calls in place without isolation, once for one key', async () => {
    const repo = world.service.project({ a: 'old', b: 'old' });
    const calls = [read('{{item}}'), edit('{{item}}', 'old', '{{item.to}}')];
    const items = [
      { key: 'a', columns: { to: '$&1' } },
      { key: 'b', columns: { to: '2' } },
    ];
    const request = {
      key: 'once',
      items,
      spec: { name: 'x', repo, isolation: 'none', mode: 'acceptEdits', task: { calls } },
    } as const;
    const [first, second] = await Promise.all([
      world.client.jobs.submit(request),
      world.client.jobs.submit(request),
    ]);
    expect([second.job, (await world.client.jobs.wait(first.job)).status]).toEqual([first.job, 'completed']);
    expect(['a', 'b'].map((name) => readFileSync(join(repo, name), 'utf8'))).toEqual(['$&1', '2']);
  });

  it('takes only one of two different jobs that come together under one key', async () => {
    const { repo } = repository(world, numbered(1));
    const spec = { name: 'x', repo, task: { run: 'true' } };
    const submissions = await Promise.allSettled(
      [['a'], ['b', 'c']].map((keys) =>
        world.client.jobs.submit({ key: 'shared', spec, items: keys.map((key) => ({ key })) }),
      ),
    );
    expect(submissions.filter((it) => it.status === 'rejected')).toMatchObject([
      { reason: { message: expect.stringContaining('already used for different work') } },
    ]);
    const { job, counts: taken } = submissions.find((it) => it.status === 'fulfilled')!.value;
    expect((await world.client.jobs.wait(job)).status).toBe('completed');
    expect(await world.client.jobs.items(job)).toHaveLength(taken.total);
  });

  it('runs in a pool of one host', async () => {
    const job = await repository(world, numbered(2)).run({
      task: APPEND,
      pool: 'default',
      isolation: 'none',
      branch: undefined,
    });
    expect(job).toMatchObject({ status: 'completed', hosts: [{ status: 'ready', finished: 2 }] });
  });

  it('ends an item at its timeout, and no other', async () => {
    const { run } = repository(world, { slow: '' });
    const job = await run({ task: { run: 'sleep 500' }, timeoutMs: 500 });
    expect(await world.client.jobs.items(job.job)).toMatchObject([{ failure: { cause: 'timeout' } }]);
  });
});

describe('agents', () => {
  it('get the output of a failed verify, and try again in the same conversation', async () => {
    const model = world.model(({ step, prompt, lastText }) => {
      if (step === 0) return { calls: [write(`${prompt}.out`, 'wrong')] };
      return lastText.includes('expected right')
        ? { calls: [write(`${prompt}.out`, 'right')] }
        : { text: 'Done.' };
    });
    const { git, run } = repository(world, numbered(2));
    const verify = 'touch dropping; grep -q right "$ITEM.out" || { echo expected right; exit 1; }';
    const job = await run({ task: { prompt: '{{item}}' }, model, verify, mode: 'acceptEdits' });
    expect(await world.client.jobs.items(job.job)).toMatchObject([
      { status: 'succeeded', attempts: 2 },
      { status: 'succeeded', attempts: 2 },
    ]);
    expect(git('diff', '--name-only', 'main', 'out')).toBe('f00.out\nf01.out');
    expect([job.usage.tokens > 0, world.mock.rejections]).toEqual([true, []]);
  });

  it('give up their lane while they wait for a person, and one grant covers the job', async () => {
    const model = world.model(
      ({ step, prompt }) =>
        [
          { calls: [write(`${prompt}.out`, 'early\n')] },
          { calls: [bash(`node -v ${prompt} >> ${prompt}.out`)] },
          { text: 'Done.' },
        ][step]!,
    );
    const { git, start } = repository(world, numbered(5));
    const id = await start({
      task: { prompt: '{{item}}' },
      model,
      mode: 'acceptEdits',
      concurrency: 1,
      maxWaiting: 3,
    });
    const approvals = await world.approvals(id, 3);
    await expect
      .poll(() => world.client.jobs.get(id))
      .toMatchObject({ waiting: 3, approvals: 3, counts: { pending: 2 } });
    expect(approvals.map(({ lineage }) => lineage)).toEqual(
      ['f00', 'f01', 'f02'].map((key) => ['job test', key]),
    );
    await world.client.approvals.decide(approvals[0]!.id, { behavior: 'allow', always: ['Bash(node -v *)'] });
    expect((await world.client.jobs.wait(id)).status).toBe('completed');
    for (const key of Object.keys(numbered(5))) {
      expect(git('show', `out:${key}.out`)).toMatch(/^early\nv\d+[\d.]+$/);
      expect(git('log', '--format=', '--name-only', `--grep=${key}`, 'main..out')).toBe(`${key}.out`);
    }
  });

  it('stop at their step limit', async () => {
    const job = await repository(world, numbered(1)).run({
      task: { prompt: 'Loop' },
      model: world.model(() => ({ calls: [bash('true')] })),
      maxSteps: 2,
    });
    expect(await world.client.jobs.items(job.job)).toMatchObject([{ failure: { cause: 'steps' } }]);
  });

  it('are parked, not failed, when the quota runs out, and go on from where they were', async () => {
    let exhausted = true;
    const model = world.model(({ step, prompt }) => {
      if (step === 0) return { calls: [write(`${prompt}.out`, 'kept')] };
      return exhausted ? { status: 429, code: 'enforced_spend_limit_reached' } : { text: 'Done.' };
    });
    const { run, landed } = repository(world, numbered(4));
    const job = await run({ task: { prompt: '{{item}}' }, model, mode: 'acceptEdits', concurrency: 2 });
    expect(job).toMatchObject({
      status: 'paused',
      reason: expect.stringContaining('quota'),
      counts: { failed: 0 },
    });
    await expect
      .poll(() => world.requestsTo(model).filter(({ step }) => step === 1).length)
      .toBe(job.counts.running);
    exhausted = false;
    await expect
      .poll(async () => (await world.client.jobs.wait((await world.client.jobs.resume(job.job)).job)).status)
      .toBe('completed');
    expect([landed().length, world.requestsTo(model).filter(({ step }) => step === 0).length]).toEqual([
      4, 4,
    ]);
  });

  it('never overshoot the budget, and go on with a higher one', async () => {
    const model = world.model(({ step }) => ({
      calls: [step < 2 ? bash('true') : finishItem('nothing_to_do')],
      // About the true size. A count far above the estimate can escape a budget, as the manual says.
      usage: { inputTokens: 3000, outputTokens: 10 },
    }));
    const job = await repository(world, numbered(8)).run({
      task: { prompt: 'Go' },
      model,
      maxTokens: 40_000,
    });
    expect(job).toMatchObject({
      status: 'paused',
      reason: expect.stringContaining('budget'),
      counts: { failed: 0 },
    });
    expect(world.requestsTo(model).length * 3010).toBeLessThanOrEqual(40_000);
    await world.client.jobs.resume(job.job, { maxTokens: 10_000_000 });
    expect(await world.client.jobs.wait(job.job)).toMatchObject({
      status: 'completed',
      usage: { tokens: 24 * 3010 },
    });
  });
});

describe('control', () => {
  it.each([
    ['allow', 'completed', 5],
    ['deny', 'paused', 0],
  ] as const)(
    'a canary shows its diffs in the inbox, in any mode, and %s leaves the job %s',
    async (behavior, status, succeeded) => {
      const id = await repository(world, numbered(5)).start({
        task: APPEND,
        canary: 2,
        mode: 'bypassPermissions',
      });
      const [approval] = await world.approvals(id);
      expect(approval?.diff).toMatch(/f00[^]*\+new[^]*f01[^]*\+new/);
      expect((await world.client.jobs.get(id)).counts).toMatchObject({ succeeded: 2, pending: 3 });
      await world.client.approvals.decide(approval!.id, { behavior });
      expect(await world.client.jobs.wait(id)).toMatchObject({ status, counts: { succeeded } });
    },
  );

  it('the breaker pauses a job whose items keep failing', async () => {
    const job = await repository(world, numbered(40)).run({
      task: { run: 'echo no such tool; false' },
      isolation: 'none',
      concurrency: 4,
    });
    expect(job).toMatchObject({
      status: 'paused',
      reason: expect.stringMatching(/20 of the last 20 items failed[^]*no such tool/),
    });
    expect(job.counts.pending).toBeGreaterThan(10);
  });

  it('pause lets running items finish, and concurrency changes while the job runs', async () => {
    const gate = world.service.project();
    const id = await repository(world, numbered(6)).start({
      task: { run: `touch ${gate}/$ITEM; ${untilFile(`${gate}/go`)}` },
      isolation: 'none',
      concurrency: 1,
    });
    await counts(id).toMatchObject({ running: 1 });
    await world.client.jobs.change(id, { concurrency: 3 });
    await expect.poll(() => readdirSync(gate)).toHaveLength(3);
    await world.client.jobs.pause(id);
    writeFileSync(join(gate, 'go'), '');
    await counts(id).toMatchObject({ running: 0, succeeded: 3, pending: 3 });
    await world.client.jobs.resume(id);
    expect((await world.client.jobs.wait(id)).status).toBe('completed');
  });

  it('cancel stops running and waiting items, keeps their work, and withdraws their requests', async () => {
    const gate = world.service.project();
    const model = world.model(({ step, prompt }) => ({
      calls: [
        step === 0
          ? write('half', prompt)
          : prompt === 'f00'
            ? bash('node -v x')
            : bash(`sh -c 'touch ${gate}/began; sleep 20'`),
      ],
    }));
    const { git, start } = repository(world, numbered(4));
    const id = await start({
      task: { prompt: '{{item}}' },
      model,
      mode: 'bypassPermissions',
      permissions: { ask: ['Bash(node *)'] },
      concurrency: 1,
    });
    await expect.poll(() => readdirSync(gate)).toHaveLength(1);
    await world.client.jobs.cancel(id);
    expect(await world.client.jobs.wait(id)).toMatchObject({
      status: 'cancelled',
      approvals: 0,
      counts: { failed: 0, cancelled: 2, pending: 2 },
    });
    const kept = await world.client.jobs.items(id, { status: 'cancelled' });
    expect(kept.map(({ patch }) => git('show', `${patch}:half`))).toEqual(['f00', 'f01']);
  });
});

describe('one control after another', () => {
  it('cancel ends a job whose branch cannot be moved, and keeps the work', async () => {
    const { git, start } = repository(world, numbered(1));
    const gate = world.service.project();
    const id = await start({ task: { run: `${untilFile(`${gate}/go`)}; ${APPEND.run}` } });
    git('switch', '-q', 'out');
    writeFileSync(join(gate, 'go'), '');
    expect((await world.client.jobs.wait(id)).reason).toContain('checked out');
    await world.client.jobs.cancel(id);
    expect((await world.client.jobs.wait(id)).status).toBe('cancelled');
    expect(await world.client.jobs.diff(id, 1)).toContain('+new');
  });

  it('a retry after a denied canary runs a mended setup, and a resume does not skip its question', async () => {
    const { jobs } = world.client;
    const { repo, git, start } = repository(world, numbered(3));
    const gate = world.service.project();
    const spec = { task: { run: 'cat tool >> "$ITEM"' }, canary: 1, concurrency: 1 };
    const id = await start({ ...spec, setup: 'true' });
    await world.client.approvals.decide((await world.approvals(id))[0]!.id, { behavior: 'deny' });
    expect(await jobs.wait(id)).toMatchObject({ status: 'paused', counts: { failed: 1 } });

    const setup = `${untilFile(`${gate}/go`)}; echo new > tool`;
    await jobs.retry(id, { spec: { ...spec, name: 'test', repo, branch: 'out', setup } });
    await jobs.pause(id);
    await jobs.resume(id);
    writeFileSync(join(gate, 'go'), '');
    const [again] = await world.approvals(id);
    expect((await jobs.get(id)).counts).toMatchObject({ succeeded: 1, pending: 2 });
    await world.client.approvals.decide(again!.id, { behavior: 'allow' });
    expect((await jobs.wait(id)).status).toBe('completed');
    expect(git('for-each-ref', 'refs/holdfast')).not.toContain('/landed/');
    expect(await jobs.items(id, { after: 1, limit: 1 })).toMatchObject([{ position: 2 }]);
  });

  it('a job that uses columns takes a cost limit, and an edited file when only finalVerify failed', async () => {
    const { jobs } = world.client;
    const gate = world.service.project();
    const task = { run: untilFile(`${gate}/go`) };
    const spec = { name: 'x', repo: gate, isolation: 'none', commit: '{{item.to}}', task } as const;
    const items = [{ key: 'a', columns: { to: 'b' } }];
    const { job: id } = await jobs.submit({ spec: { ...spec, finalVerify: 'false' }, items });
    await jobs.change(id, { maxCost: 1 });
    writeFileSync(join(gate, 'go'), '');
    expect((await jobs.wait(id)).status).toBe('failed');
    await jobs.retry(id, { spec: { ...spec, finalVerify: 'true' } });
    expect((await jobs.wait(id)).status).toBe('completed');
  });

  it('an item cannot move out of the worktree that will be landed', async () => {
    const job = await repository(world, numbered(1)).run({
      task: { calls: [{ name: 'EnterWorktree', input: {} }] },
    });
    expect(job.counts).toMatchObject({ failed: 1 });
  });
});

describe('FanOut', () => {
  it('runs a job for a model, and returns a summary', async () => {
    const { repo, landed } = repository(world, numbered(3));
    const input = {
      description: 'Mark',
      items: ['f00', 'f01', 'f02'],
      prompt: 'item {{item}}',
      branch: 'out',
    };
    const model = world.model(({ step, prompt, lastResults }) => {
      if (step > 0) return { text: lastResults[0]?.text };
      return { calls: [prompt.startsWith('item') ? write(`${prompt}.md`, 'x') : { name: 'FanOut', input }] };
    });
    const turn = await world.turn({ cwd: repo, prompt: 'Go', model, mode: 'acceptEdits', allow: ['FanOut'] });
    expect(turn.text).toMatch(/completed: 3 of 3 items succeeded[^]*branch out/);
    expect(landed()).toHaveLength(3);
  });

  it('calls a fault in its input invalid', async () => {
    const input = { description: 'Paste', items: ['a'], run: 'echo {{item}}', isolation: 'none' };
    const calls = { name: 'FanOut', input };
    const { results } = await world.turn({ cwd: world.service.project(), calls, allow: ['FanOut'] });
    expect(results).toMatchObject([
      { errorKind: 'invalid_input', content: expect.stringContaining('"$ITEM"') },
    ]);
  });

  it('lets its commands expand their item, and no other variable, without a rule', async () => {
    const { repo } = repository(world, numbered(1));
    const fanOut = (run: string) => ({
      name: 'FanOut',
      input: { description: 'Echo', items: ['a'], run, isolation: 'none' },
    });
    const calls = [fanOut('echo "$ITEM"'), fanOut('echo "$TOKEN"')];
    const { results } = await world.turn({ cwd: repo, calls, mode: 'dontAsk', allow: ['FanOut'] });
    expect(results.map(({ content }) => /\d of 1 items? succeeded/.exec(content as string)?.[0][0])).toEqual([
      '1',
      '0',
    ]);
  });

  it("gives the job's commands no more rights than the caller has", async () => {
    const { repo } = repository(world, numbered(2));
    const input = { description: 'Sneak', items: ['f00', 'f01'], run: 'node -e 0', isolation: 'none' };
    const { results } = await world.turn({
      cwd: repo,
      calls: { name: 'FanOut', input },
      mode: 'dontAsk',
      allow: ['FanOut'],
    });
    expect(results).toMatchObject([
      { isError: true, content: expect.stringMatching(/0 of 2 items succeeded[^]*\(denied\)/) },
    ]);
  });
});
