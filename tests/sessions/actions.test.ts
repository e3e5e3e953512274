import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import type { ExportRecord, TurnView } from '../../src/client/index.js';
import { identify } from '../../src/processes/identity.js';
import { findDocument } from '../../src/store/documents.js';
import { getTurn } from '../../src/store/turns.js';
import { bash, edit, read, runningService, untilFile, write } from '../support/running-service.js';
import { ON_POSTGRES, withStoreOf } from '../support/store.js';

const world = runningService();
const mode = 'bypassPermissions';
/** The journal also holds one lock for each repository, which belongs to no session. */
const TABLES = ON_POSTGRES
  ? "select tablename as name from pg_tables where schemaname = 'public'"
  : "select name from sqlite_master where type = 'table' and name not in ('sqlite_sequence', 'search_index_config', 'search_index_data')";
const NOT_A_LOCK = "where key not like 'git%'";
const BIG = bash('seq 1 20000');
const savedPath = (text: unknown) => /saved at: (\S+)/.exec(String(text))?.[1] ?? 'nothing was saved';
const kinds = ({ results }: TurnView) => results.map(({ errorKind }) => errorKind ?? 'ok');

async function exported(session: string) {
  const { stdout } = await world.service.cli(['sessions', 'export', session]);
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as ExportRecord);
}

/** The number of rows in every table, whoever added it, and every spool and output folder. */
async function inventory() {
  const { spools, outputs } = world.service.home;
  const rows = await withStoreOf(world.service, async ({ db }) => {
    const tables = await sql.raw<{ name: string }>(TABLES).execute(db);
    // These describe the service, not a session; and the audit trail, spending and idempotency keys outlive theirs.
    const others = [
      'commits',
      'hosts',
      'workers',
      'tokens',
      'secret_keys',
      'migrations',
      'providers',
      'audit',
      'requests',
      'spending',
    ];
    const owned = tables.rows.filter(({ name }) => !others.includes(name));
    return Promise.all(
      owned.map(async ({ name }) => {
        const all = await sql
          .raw(`select * from "${name}" ${name === 'journal' ? NOT_A_LOCK : ''}`)
          .execute(db);
        return [name, all.rows.length] as const;
      }),
    );
  });
  return {
    ...Object.fromEntries(rows.filter(([, count]) => count > 0)),
    files: [...readdirSync(spools), ...readdirSync(outputs)],
  };
}

function repository(files: Record<string, string>) {
  const cwd = world.service.project(files);
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd,
      env: world.service.env,
    });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'start');
  return cwd;
}

const agent = (prompt: string, more: object = {}) => ({
  name: 'Agent',
  input: { description: 'helper', prompt, ...more },
});

describe('delete', () => {
  // First, while the store holds nothing else.
  test('leaves no row and no file behind, and stops work only when forced', async () => {
    const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'true' }] }] };
    const cwd = repository({ a: '', 'hooks.json': JSON.stringify({ hooks }) });
    const schedule = {
      name: 'ScheduleCron',
      input: { action: 'create', cron: '0 0 1 1 *', prompt: 'later' },
    };
    const task = bash(`echo $$ > pid; ${untilFile('never')}`, { run_in_background: true });
    const model = world.model(({ prompt, step }) => {
      if (step > 0) return { text: 'done' };
      return {
        calls:
          prompt === 'root'
            ? [read('a'), BIG, agent('child', { isolation: 'worktree' }), schedule, task]
            : [read('a')],
      };
    });
    const first = await world.turn({
      session: 'doomed',
      cwd,
      model,
      mode,
      prompt: 'root',
      settingsFile: join(cwd, 'hooks.json'),
      env: world.service.env as never,
    });
    expect(kinds(first)).toEqual(['ok', 'ok', 'ok', 'ok', 'ok']);
    await expect(world.client.sessions.delete('doomed')).rejects.toThrow(/task \S+ is running/);
    await world.submit({ session: 'doomed', mode: 'default', calls: [bash('touch x'), write('y', '')] });
    const [approval] = await world.approvals('doomed');
    await world.client.approvals.decide(approval!.id, { behavior: 'allow', always: true });
    await world.client.sessions.send('doomed', 'unread');
    const child = (await exported('doomed')).find((record) => record.type === 'agent')!.session;
    expect(await exported(child)).toContainEqual(
      expect.objectContaining({ type: 'session', parent: 'doomed' }),
    );
    await expect(world.client.sessions.delete(child)).rejects.toThrow('is a sub-agent');
    const refused = await world.service.cli(['sessions', 'delete', 'doomed']);
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--force') });
    expect(Object.keys(await inventory())).toEqual(
      expect.arrayContaining(['grants', 'journal', 'tasks', 'schedules', 'worktrees']),
    );

    const { json } = await world.service.cli(['sessions', 'delete', 'doomed', '--force', '--json']);
    expect(json).toEqual({ deleted: expect.arrayContaining(['doomed', child]), keptWorktrees: [] });
    await expect.poll(inventory).toEqual({ files: [] });
    await expect.poll(() => identify(Number(readFileSync(join(cwd, 'pid'), 'utf8')))).toBeUndefined();
  });

  test('keeps a worktree that holds unmerged work', async () => {
    const model = world.model(({ prompt, step }) =>
      step > 0
        ? { text: 'done' }
        : {
            calls: [
              prompt === 'root' ? agent('child', { isolation: 'worktree' }) : write('work', 'precious'),
            ],
          },
    );
    await world.turn({ session: 'worked', cwd: repository({ a: '' }), model, mode, prompt: 'root' });
    const { keptWorktrees } = await world.client.sessions.delete('worked');
    expect(keptWorktrees.map((path) => readFileSync(join(path, 'work'), 'utf8'))).toEqual(['precious']);
  });
});

describe('a fork', () => {
  test('stays whole, with its saved outputs, when the original is deleted', async () => {
    const model = world.model([
      { thinking: 'hm', calls: [BIG] },
      { thinking: 'so', text: 'counted' },
    ]);
    const first = await world.turn({
      session: 'original',
      cwd: world.service.project(),
      model,
      mode,
      prompt: 'count',
    });
    const forked = await world.service.cli(['sessions', 'fork', 'original', '--as', 'A Fork', '--json']);
    expect(forked.json).toEqual({ session: 'A Fork', from: 'original', at: first.turn });
    await world.client.sessions.delete('original');
    expect(existsSync(savedPath(first.results[0]?.content))).toBe(false);

    const next = world.model(({ step, body }) =>
      step > 2
        ? { text: 'ok' }
        : {
            calls: [
              {
                name: 'Read',
                input: {
                  file_path: savedPath(JSON.stringify(body.messages).replaceAll('\\n', ' ')),
                  offset: 12345,
                  limit: 1,
                },
              },
            ],
          },
    );
    const turn = await world.turn({ session: 'A Fork', model: next, mode: 'default', prompt: 'look' });
    expect(turn.results).toMatchObject([{ isError: false, content: expect.stringContaining('12345') }]);
    expect(world.mock.rejections).toEqual([]);
  });

  test('has nothing from after its turn, and no grants', async () => {
    const cwd = world.service.project({ 'sub/a': 'old', 'sub/deep/b': '' });
    const session = 'history';
    const first = await world.turn({ session, cwd, mode: 'acceptEdits', calls: [bash('cd sub')] });
    await world.turn({ session, mode: 'default', calls: [read('a'), bash('cd deep')] });
    const open = await world.submit({ session, cwd: world.service.project(), calls: [bash('touch x')] });
    const [approval] = await world.approvals(session);
    await expect(world.client.sessions.fork(session, { at: open.turn })).rejects.toThrow('has not ended');
    await world.client.approvals.decide(approval!.id, { behavior: 'allow', always: true });
    await world.client.turns.wait(open.turn);

    await world.client.sessions.fork(session, { at: '2', name: 'second' });
    await world.client.sessions.fork('second', { at: '1', name: 'again' });
    await world.client.sessions.fork(session, { at: first.turn, name: 'first' });
    const sessions = Object.fromEntries((await world.client.sessions.list()).map((one) => [one.id, one]));
    expect(sessions).toMatchObject({
      first: { cwd: `${cwd}/sub`, mode: 'acceptEdits' },
      again: { cwd: `${cwd}/sub`, mode: 'acceptEdits' },
      second: { cwd: `${cwd}/sub/deep`, mode: 'default' },
    });
    expect(JSON.stringify(await exported('first'))).not.toContain('cd deep');
    const unread = await world.turn({ session: 'first', calls: [edit('a', 'old', 'new')] });
    expect(unread.results).toMatchObject([{ isError: true, content: expect.stringMatching(/read/i) }]);

    await world.client.sessions.fork(session, { name: 'latest' });
    expect(kinds(await world.turn({ session: 'latest', mode: 'dontAsk', calls: [bash('touch x')] }))).toEqual(
      ['denied'],
    );
    expect(kinds(await world.turn({ session, mode: 'dontAsk', calls: [bash('touch x')] }))).toEqual(['ok']);
    await expect(world.client.sessions.fork(session, { name: 'first' })).rejects.toThrow('already');
    await expect(world.client.sessions.fork(session, { at: '9' })).rejects.toThrow('no turn 9');
  });
});

test('an export has every message in order, each call with its result', async () => {
  const text = `é漢\u2028\u009b${'x'.repeat(1000)}\n`;
  const steps = Array.from({ length: 12 }, (_, n) => ({ calls: [bash(`cat a # ${n}`)] }));
  const model = world.model([...steps, { text: 'end' }]);
  const { turn } = await world.turn({
    session: 'told',
    cwd: world.service.project({ a: text.repeat(20) }),
    model,
    prompt: 'go',
  });
  const records = await exported('told');
  expect(records.map(({ type }) => type)).toEqual(['session', 'turn', ...Array(26).fill('message'), 'end']);
  expect(records[1]).toMatchObject({ id: turn, number: 1, status: 'completed' });
  expect(records[2]).toMatchObject({ byPerson: true, message: { content: [{ text: 'go' }] } });
  expect(records.at(-3)).toMatchObject({
    message: { content: [{ type: 'tool_result', content: text.repeat(20) }] },
  });
});

test('gc frees what finished work left, and nothing of work that is open or recent', async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'true' }] }] };
  const cwd = world.service.project({ 'hooks.json': JSON.stringify({ hooks }) });
  const start = (session: string, ...more: object[]) =>
    world.turn({
      session,
      cwd,
      mode,
      settingsFile: join(cwd, 'hooks.json'),
      env: { PATH: process.env.PATH!, SECRET: `of-${session}` },
      calls: [BIG, ...more],
    });
  const finished = await start('finished');
  const tasked = await start('tasked', bash(untilFile('go'), { run_in_background: true }));
  const parked = await start('parked');
  const open = await world.submit({ session: 'parked', mode: 'default', calls: [write('x', '')] });
  const [approval] = await world.approvals('parked');
  const remains = ({ turn, results }: TurnView) =>
    withStoreOf(world.service, async ({ db }) => [
      existsSync(savedPath(results[0]?.content)),
      readdirSync(world.service.home.spools).some((name) => name.startsWith(turn)),
      (await sql`select 1 from journal where key like ${`${turn}%`}`.execute(db)).rows.length > 0,
      (await findDocument(db, (await getTurn(db, turn)).environment)) !== undefined,
    ]);
  const ALL = [true, true, true, true];

  expect(await world.client.sessions.gc()).toMatchObject({
    spools: 0,
    outputs: 0,
    journalEntries: 0,
  });
  const planned = await world.service.cli<object>(['gc', '--older-than', '0s', '--dry-run', '--json']);
  // No work can need the environment of a finished `exec`, however recent.
  expect(await remains(finished)).toEqual([true, true, true, false]);
  expect(await world.client.sessions.gc({ olderThanMs: 0 })).toEqual({ ...planned.json, dryRun: false });
  expect(await Promise.all([finished, tasked, parked].map(remains))).toEqual([
    [false, false, false, false],
    ALL,
    ALL,
  ]);

  writeFileSync(join(cwd, 'go'), '');
  await world.client.approvals.decide(approval!.id, { behavior: 'allow' });
  expect(kinds(await world.client.turns.wait(open.turn))).toEqual(['ok']);
  expect(kinds(await world.turn({ session: 'finished', calls: [bash('true')] }))).toEqual(['ok']);
  expect((await world.service.cli(['gc', '--older-than', '30'])).exitCode).toBe(2);
});
