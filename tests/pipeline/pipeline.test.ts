import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { TurnRequest, TurnView } from '../../src/client/index.js';
import { textOf } from '../../src/models/messages.js';
import { bash, edit, read, runningService, untilFile, write } from '../support/running-service.js';

const world = runningService({ env: { HOLDFAST_HISTORY_EVENTS: '60' } });
const exec = (cwd: string, calls: unknown, more: Partial<TurnRequest> = {}) =>
  world.turn({ cwd, calls, mode: 'bypassPermissions', ...more });
const kinds = (turn: TurnView) => turn.results.map(({ errorKind }) => errorKind ?? 'ok');
const savedPath = (content: unknown) => /saved at: (\S+)/.exec(String(content))![1]!;

/** How many calls were running at the busiest moment, by the event log. */
async function peak(session: string) {
  let [running, most] = [0, 0];
  for (const { type } of await world.events(session)) {
    if (type === 'call.started') most = Math.max(most, (running += 1));
    if (type === 'call.finished') running -= 1;
  }
  return most;
}

describe('scheduling', () => {
  // These only read, and each ends when its file is written.
  const waiter = (name: string) => bash(`grep -q -m1 go <(tail -n +1 -f ${name}); echo ${name}`);

  it('runs safe calls together, up to the limit, and keeps the order asked', async () => {
    const names = ['a', 'b', 'c', 'd'];
    const cwd = world.service.project({
      ...Object.fromEntries(names.map((name) => [name, ''])),
      'options.json': '{"maxParallelCalls": 3}',
    });
    const { turn, session } = await world.submit({
      cwd,
      calls: names.map(waiter),
      mode: 'bypassPermissions',
      settingsFile: join(cwd, 'options.json'),
    });
    await expect.poll(() => peak(session)).toBe(3);
    for (const name of names.toReversed()) writeFileSync(join(cwd, name), 'go\n');
    expect((await world.client.turns.wait(turn)).results.map(({ content }) => content)).toEqual([
      'a\n',
      'b\n',
      'c\n',
      'd\n',
    ]);
    expect(await peak(session)).toBe(3);
  });

  it('runs a call that writes alone, between the reads around it', async () => {
    const cwd = world.service.project({ f: 'old\n' });
    const turn = await exec(cwd, [read('f'), edit('f', 'old', 'new'), bash('cat f')]);
    expect(turn.results.map(({ content }) => content)).toEqual([
      expect.stringContaining('old'),
      expect.any(String),
      'new\n',
    ]);
    expect(await peak(turn.session)).toBe(1);
  });

  it("cancels a failed command's running and queued siblings, and no other call", async () => {
    const cwd = world.service.project({ a: '', f: 'text' });
    const turn = await exec(cwd, [
      waiter('a'),
      bash('cat missing'),
      bash('touch never'),
      read('f'),
      write('g', 'x'),
    ]);
    expect(kinds(turn)).toEqual(['cancelled', 'failed', 'cancelled', 'ok', 'ok']);
    expect(turn.results[2]?.content).toContain('Bash call c2');
    expect(turn.status).toBe('completed');
    expect(existsSync(join(cwd, 'never'))).toBe(false);
  });

  it('cancels nothing with keepGoing, or when another tool fails or a command is denied', async () => {
    const cwd = world.service.project();
    expect(kinds(await exec(cwd, [bash('exit 3'), bash('echo on')], { keepGoing: true }))).toEqual([
      'failed',
      'ok',
    ]);
    expect(
      kinds(
        await exec(cwd, [read('missing'), bash('touch x'), bash('echo on')], { deny: ['Bash(touch *)'] }),
      ),
    ).toEqual(['failed', 'denied', 'ok']);
  });

  it('does not run a failed command again', async () => {
    const cwd = world.service.project();
    const turn = await exec(cwd, bash('echo ran >> runs; echo why >&2; exit 7'));
    expect(turn.results).toMatchObject([
      { isError: true, errorKind: 'failed', content: 'Exit code 7\nwhy\n' },
    ]);
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  });

  it('emits progress while the call still runs', async () => {
    const cwd = world.service.project();
    const { turn, session } = await world.submit({
      cwd,
      calls: bash(`echo early; ${untilFile('go')}`),
      mode: 'bypassPermissions',
    });
    await expect
      .poll(() => world.events(session))
      .toContainEqual(expect.objectContaining({ type: 'call.progress', update: { text: 'early\n' } }));
    writeFileSync(join(cwd, 'go'), '');
    expect(kinds(await world.client.turns.wait(turn))).toEqual(['ok']);
  });
});

describe('cancelling', () => {
  it('reaches the calls of that turn and of no other', async () => {
    const cwd = world.service.project();
    const start = (name: string) =>
      world.submit({
        cwd,
        calls: [bash(`echo so far; touch ${name}; ${untilFile('go')}`), write(`${name}.txt`, '')],
        mode: 'bypassPermissions',
      });
    const [doomed, spared] = [await start('doomed'), await start('spared')];
    await expect.poll(() => existsSync(join(cwd, 'doomed')) && existsSync(join(cwd, 'spared'))).toBe(true);
    const { json } = await world.service.cli<TurnView>(['cancel', doomed.turn, '--json']);
    expect(json).toMatchObject({
      status: 'cancelled',
      results: [
        { errorKind: 'cancelled', content: expect.stringContaining('so far') },
        { errorKind: 'cancelled' },
      ],
    });
    writeFileSync(join(cwd, 'go'), '');
    expect(kinds(await world.client.turns.wait(spared.turn))).toEqual(['ok', 'ok']);
    expect(existsSync(join(cwd, 'doomed.txt'))).toBe(false);
  });

  it('is what Ctrl-C does', async () => {
    const cwd = world.service.project();
    const input = JSON.stringify(bash(`touch began; ${untilFile('go')}`));
    const live = world.service.spawnCli<TurnView>(['exec', '--json', '--mode', 'bypassPermissions'], {
      cwd,
      input,
    });
    await expect.poll(() => existsSync(join(cwd, 'began'))).toBe(true);
    live.child.kill('SIGINT');
    const { exitCode, json } = await live.done;
    expect([exitCode, json.status, kinds(json)]).toEqual([1, 'cancelled', ['cancelled']]);
  });
});

describe('budgets', () => {
  it('saves a long output whole, where Read may open it without asking', async () => {
    const cwd = world.service.project();
    const { results } = await exec(cwd, bash('seq 1 20000'), { session: 'long' });
    expect(results[0]?.content).toMatch(
      /^<persisted-output>\n[^]*\n1\n2\n[^]*\n20000\n[^]*<\/persisted-output>$/,
    );
    expect(results[0]?.content.length).toBeLessThan(3000);
    const path = savedPath(results[0]?.content);
    expect(readFileSync(path, 'utf8').split('\n')).toHaveLength(20_001);
    const opening = { name: 'Read', input: { file_path: path, offset: 19_999 } };
    expect((await exec(cwd, opening, { session: 'long', mode: 'dontAsk' })).results[0]?.content).toContain(
      '20000',
    );
    expect(kinds(await exec(cwd, opening, { session: 'another' }))).toEqual(['denied']);
  });

  it('returns an output that is exactly at its limit as it is', async () => {
    const { results } = await exec(world.service.project(), [
      bash("printf '%030000d' 0"),
      bash("printf '%030001d' 0"),
    ]);
    expect(results.map(({ content }) => textOf(content).startsWith('<persisted-output>'))).toEqual([
      false,
      true,
    ]);
  });

  it('keeps all results of one response under 200,000 characters, and never saves a Read', async () => {
    const cwd = world.service.project({ big: `${'x'.repeat(99)}\n`.repeat(400) });
    const { results } = await exec(cwd, [
      read('big'),
      ...Array.from({ length: 9 }, (_, n) => bash(`printf '%029000d' ${n}`)),
    ]);
    expect(results.reduce((sum, { content }) => sum + content.length, 0)).toBeLessThanOrEqual(200_000);
    expect(results[0]?.content).not.toContain('<persisted-output>');
    const saved = results.filter(({ content }) => textOf(content).startsWith('<persisted-output>'));
    expect(saved.map(({ content }) => readFileSync(savedPath(content), 'utf8').length)).toEqual([
      29_000, 29_000, 29_000, 29_000,
    ]);
  });
});

describe('sessions', () => {
  it('keep their directory, mode and known files from turn to turn', async () => {
    const cwd = world.service.project({ 'sub/f': 'old' });
    await world.turn({ cwd, session: 'kept', mode: 'acceptEdits', calls: [bash('cd sub'), read('f')] });
    const { results } = await world.turn({
      cwd,
      session: 'kept',
      calls: [bash('pwd'), edit('f', 'old', 'new')],
    });
    expect(results).toMatchObject([{ content: `${cwd}/sub\n` }, { isError: false }]);
    expect((await exec(cwd, edit('sub/f', 'new', 'newer'))).results[0]?.content).toMatch(/read/i);
  });

  it('queue their turns, and a cancelled one gives up its place', async () => {
    const cwd = world.service.project();
    const submit = (command: string) =>
      world.submit({ cwd, session: 'queue', calls: bash(command), mode: 'bypassPermissions' });
    await submit(`${untilFile('go')}; echo 1 >> order`);
    const [, dropped, last] = [
      await submit('echo 2 >> order'),
      await submit('echo 3 >> order'),
      await submit('echo 4 >> order'),
    ];
    expect(await world.client.turns.cancel(dropped.turn)).toMatchObject({
      status: 'cancelled',
      results: [{ errorKind: 'cancelled' }],
    });
    writeFileSync(join(cwd, 'go'), '');
    await world.client.turns.wait(last.turn);
    expect(readFileSync(join(cwd, 'order'), 'utf8')).toBe('1\n2\n4\n');
  });

  it.each(['../../escape', 'with spaces & "quotes"', 'сессия/一'])('may be named %s', async (session) => {
    const { results } = await exec(world.service.project(), bash('seq 1 20000'), { session });
    expect(savedPath(results[0]?.content).startsWith(`${world.service.home.outputs}/_`)).toBe(true);
    expect((await world.events(session)).at(-1)).toMatchObject({ session, type: 'turn.finished' });
  });
});

it('runs a turn once however often its key is submitted, and refuses the key for other work', async () => {
  const cwd = world.service.project();
  const turns = await Promise.all([1, 2, 3].map(() => exec(cwd, bash('echo ran >> runs'), { key: 'once' })));
  expect(new Set(turns.map(({ turn }) => turn)).size).toBe(1);
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  await expect(exec(cwd, bash('echo other'), { key: 'once' })).rejects.toThrow(/already used/);
});

it("gives commands the submitting shell's environment, without secrets", async () => {
  const input = JSON.stringify(
    bash('echo "$MINE/$ANTHROPIC_API_KEY/$OPENAI_API_KEY/$HOLDFAST_TOKEN/$TEMPORAL_API_KEY"'),
  );
  const { stdout } = await world.service.cli(['exec', '--mode', 'bypassPermissions'], {
    input,
    env: { MINE: 'here', HOLDFAST_TOKEN: 'secret' },
  });
  expect(stdout).toBe('here////\n');
});

it('keeps NUL and other odd text whole', async () => {
  const cwd = world.service.project();
  const { results } = await exec(cwd, { id: 'a\0b', ...bash("printf 'x\\0y😀'") });
  expect(results).toMatchObject([{ id: 'a\0b', content: 'x\0y😀' }]);
});

it('continues as new, and lets no content into Temporal', async () => {
  const cwd = world.service.project();
  const calls = Array.from({ length: 30 }, (_, n) => bash(`echo CONFIDENTIAL ${n} | tee -a runs`));
  const turn = await exec(cwd, calls);
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe(
    turn.results.map(({ content }) => textOf(content)).join(''),
  );
  expect(kinds(turn)).toEqual(calls.map(() => 'ok'));
  const { workflow } = await world.service.temporal();
  const { events } = await workflow.getHandle(turn.turn).fetchHistory();
  const earlierRun = events![0]!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId!;
  expect(earlierRun).not.toBe('');
  const history = await workflow.getHandle(turn.turn, earlierRun).fetchHistory();
  const text = JSON.stringify(history, (key, value) =>
    key === 'data' && typeof value === 'string' ? atob(value) : value,
  );
  expect(text).toContain('Bash');
  expect(text).not.toContain('CONFIDENTIAL');
});

describe('a file that an ask rule covers', () => {
  const files = {
    'secrets/key.txt': 'needle hidden',
    'secrets/a.pem': 'needle pem',
    'open.txt': 'needle open',
  };
  const grep = (pattern: string, path = '.') => ({
    name: 'Grep',
    input: { pattern, path, output_mode: 'content' },
  });
  const NOTE = '[Left out: 2 paths under the ask rule Read(secrets/**).';

  it('is left out of a search from above, which says so whether or not it matches', async () => {
    const calls = [
      grep('needle'),
      grep('hidden'),
      grep('absent'),
      { name: 'Glob', input: { pattern: '**/*.{txt,pem}' } },
    ];
    const { results } = await world.turn({
      cwd: world.service.project(files),
      calls,
      ask: ['Read(secrets/**)'],
    });
    for (const { content } of results) {
      expect(content).toContain(NOTE);
      expect(content).not.toMatch(/hidden|key\.txt/);
    }
    expect(results[0]!.content).toContain('needle open');
    expect(results[1]!.content).toBe(results[2]!.content);
  });

  it('is left out of the diff in a Bash result', async () => {
    const cwd = world.service.project({
      ...files,
      '.holdfast/settings.json': '{"bashDiff": true}',
      'edit.sh': 'echo more | tee -a open.txt secrets/*',
    });
    execFileSync('git', ['init', '-q'], { cwd });
    const { results } = await world.turn({
      cwd,
      calls: [bash('sh edit.sh')],
      trust: true,
      allow: ['Bash(sh *)'],
      ask: ['Read(secrets/**)'],
    });
    expect(results[0]!.content).toMatch(/^(?!.*hidden).*Changed open\.txt.*Left out/s);
  });

  it('is searched once a person has approved its folder, unless another rule covers it', async () => {
    const { turn, session } = await world.submit({
      cwd: world.service.project(files),
      calls: [grep('needle', 'secrets')],
      ask: ['Read(secrets/**)', 'Read(*.pem)'],
    });
    const [request] = await world.approvals(session);
    await world.client.approvals.decide(request!.id, { behavior: 'allow' });
    const { results } = await world.client.turns.wait(turn);
    expect(results[0]!.content).toContain('needle hidden');
    expect(results[0]!.content).toContain('1 path under the ask rule Read(*.pem)');
  });
});

it('follows cd as the permission check did, whatever CDPATH says', async () => {
  const elsewhere = world.service.project({ 'src/a': 'outside' });
  const cwd = world.service.project({
    'src/a': 'inside',
    '.holdfast/settings.json': JSON.stringify({ env: { CDPATH: elsewhere } }),
  });
  const { results } = await world.turn({ cwd, calls: [bash('cd src && cat a')], trust: true });
  expect(results[0]!.content).toBe('inside');
});
