import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';
import { builtFile } from '../../src/config/installation.js';
import { bash, runningService, untilFile } from '../support/running-service.js';

const world = runningService();
const mode = 'bypassPermissions';
const answering = (text = 'Done.') => world.model(() => ({ text }));
const sentTo = (model: string) => world.requestsTo(model).map(({ body }) => JSON.stringify(body.messages));
const ids = ({ sessions }: { sessions: { id: string }[] }) => sessions.map(({ id }) => id);

test('sessions are listed by their latest activity, a page at a time, and found by title and transcript', async () => {
  const { sessions } = world.client;
  const cwd = world.service.project();
  const model = answering('The culprit is a narwhal.');
  for (const session of ['one', 'two', 'three'])
    await world.turn({ session, cwd, model, prompt: `Look into case ${session}\n\nDetails.` });
  await world.turn({ session: 'one', calls: [bash('echo again')] });
  const first = await sessions.page({ cwd, order: 'active', limit: 2 });
  const second = await sessions.page({ cwd: `${cwd}/`, order: 'active', after: first.next });
  expect([ids(first), ids(second)]).toEqual([['one', 'three'], ['two']]);
  expect(first.sessions[0]).toMatchObject({ title: 'Look into case one', costIsPartial: true });

  await sessions.rename('two', ' Quarterly figures ');
  for (const title of [' ', 'a\nb', '\u001b[2J', 'x'.repeat(201)])
    await expect(sessions.rename('two', title)).rejects.toMatchObject({ status: 400 });
  await expect(sessions.rename('nobody', 'x')).rejects.toMatchObject({ status: 404 });
  await expect(sessions.page({ search: 'a '.repeat(17) })).rejects.toThrow('at most 16 words');
  await sessions.fork('two', { name: 'copy' });
  expect(await sessions.list({ search: 'quarter NARWHAL' })).toMatchObject(
    ['copy', 'two'].map((id) => ({ id, title: 'Quarterly figures', match: { text: 'narwhal' } })),
  );

  const { stdout, stderr } = await world.service.cli(['sessions', '--search', 'narwhal', '--limit', '1']);
  expect(stdout).toMatch(/\ncopy +idle .* Quarterly figures\n +The culprit is a narwhal.\n$/);
  expect(stderr).toMatch(/--after \d+\.copy/);
});

test("an agent's token finds only its own sessions, and nobody continues another's", async () => {
  const cwd = world.service.project();
  const model = answering();
  const { token } = await world.client.tokens.create({
    name: 'bot',
    role: 'operator',
    mayApprove: false,
    folders: [cwd],
  });
  const bot = new HoldfastClient({ ...(await world.service.endpoint()), token });
  await world.turn({ session: 'persons', cwd, model, prompt: 'About the axolotl' });
  await bot.turns.wait((await bot.turns.submit({ session: 'bots', cwd, model, prompt: 'Axolotl too' })).turn);
  expect(ids(await bot.sessions.page({ search: 'axolotl' }))).toEqual(['bots']);
  expect(ids(await world.client.sessions.page({ search: 'axolotl' }))).toEqual(['bots', 'persons']);
  await expect(bot.sessions.rename('persons', 'Mine')).rejects.toMatchObject({ status: 404 });
  expect((await world.client.sessions.latest(cwd))?.id).toBe('persons');
});

test('a session whose task still runs is not idle', async () => {
  const cwd = world.service.project();
  const calls = [bash(untilFile('go'), { run_in_background: true })];
  const { session } = await world.turn({ cwd, mode, calls });
  expect(await world.client.sessions.get(session)).toMatchObject({
    status: 'background',
    background: { tasks: 1, agents: 0 },
  });
  expect((await world.service.cli(['sessions', '--cwd', cwd])).stdout).toMatch(/ background .* 1 task\n$/);
  writeFileSync(join(cwd, 'go'), '');
  await expect.poll(() => world.client.sessions.get(session)).toMatchObject({ status: 'idle' });
});

test('run names its session, and --continue takes the latest conversation in the folder', async () => {
  const [cwd, elsewhere] = [world.service.project(), world.service.project()];
  const model = answering();
  const run = (...args: string[]) => world.service.cli(['run', '--model', model, ...args], { cwd });
  expect(await run('Hello', '--continue')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no session to continue'),
  });
  await world.turn({ cwd, model, prompt: 'Older' });
  expect((await run('First', '--session', 'my work')).stderr).toMatch(
    /^Starting a new session, my work\.\n[^]*holdfast run --session 'my work' PROMPT\n$/,
  );
  await world.turn({ cwd: elsewhere, model, prompt: 'Elsewhere' });
  await world.turn({ cwd, calls: [bash('echo no conversation')] });
  expect((await run('Second', '-c')).stderr).toMatch(/^Continuing session my work: First\n/);
  expect(sentTo(model).at(-1)).toMatch(/First.*Second/);
});

test('a session that has entered a worktree is still the latest of its folder', async () => {
  const cwd = world.service.project();
  const git =
    'git init -q && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first';
  await promisify(execFile)('sh', ['-c', git], { cwd, env: world.service.env });
  const model = world.model([{ calls: [{ name: 'EnterWorktree', input: {} }] }, { text: 'In.' }]);
  const { session } = await world.turn({ cwd, model, mode, prompt: 'Go' });
  const latest = await world.client.sessions.latest(cwd);
  expect([latest?.id, latest?.workspace === cwd]).toEqual([session, false]);
});

// Together, since several of them sit out the wait for a first byte.
describe.concurrent('piped input', () => {
  const start = (model: string) => world.service.spawnCli(['run', 'Explain this', '--model', model]);
  const shell = (script: string, model: string, files = {}) =>
    promisify(execFile)(
      'bash',
      [
        '-c',
        `run() { "$0" "${builtFile('src/cli/main.js')}" run --model ${model} "$@"; }; ${script}`,
        process.execPath,
      ],
      { cwd: world.service.project(files), env: world.service.env },
    );

  test('reaches the model, stray bytes and all, with the prompt, which alone gives the title', async () => {
    const model = answering();
    const { stdout } = await shell(
      String.raw`printf '\033[31mCONTEXT\033[0m: caf\351 failed\n' | run "Explain the okapi"`,
      model,
    );
    expect([stdout, sentTo(model)]).toEqual([
      'Done.\n',
      [expect.stringMatching(/CONTEXT.*Explain the okapi/)],
    ]);
    expect(await world.client.sessions.list({ search: 'okapi' })).toMatchObject([
      { title: 'Explain the okapi' },
    ]);
  });

  test('that never comes does not hang the command', async ({ expect }) => {
    expect(await start(answering()).done).toMatchObject({
      exitCode: 0,
      stdout: 'Done.\n',
      stderr: expect.stringContaining('Nothing came on stdin'),
    });
  });

  test('that has begun is awaited to its end', async ({ expect }) => {
    const model = answering();
    const { child, output, done } = start(model);
    child.stdin.write('EARLY ');
    await expect.poll(() => output.stderr).toContain('Waiting for the input');
    child.stdin.end('LATER');
    await done;
    expect(sentTo(model)).toEqual([expect.stringContaining('EARLY LATER')]);
  });

  test('that begins during the turn is answered in another', async ({ expect }) => {
    let release = () => {};
    const pause = new Promise<void>((resolve) => (release = resolve));
    const model = world.model(() =>
      sentTo(model).length > 1 ? { text: 'Seen.' } : { text: 'What?', pause },
    );
    const { child, done } = start(model);
    await expect.poll(() => sentTo(model)).toHaveLength(1);
    await new Promise((resolve) => child.stdin.end('SLOW OUTPUT', () => resolve(undefined)));
    release();
    expect(await done).toMatchObject({ exitCode: 0, stdout: 'Seen.\n' });
    expect(sentTo(model)[1]).toMatch(/Explain this.*SLOW OUTPUT/);
  });

  test.skipIf(process.platform !== 'linux')(
    'is not taken from a file that a loop reads',
    async ({ expect }) => {
      const model = answering();
      await shell('while read -r line; do run "$line"; done < list', model, { list: 'ALPHA\nBETA\n' });
      expect(sentTo(model).map((sent) => sent.match(/ALPHA|BETA/g))).toEqual([['ALPHA'], ['BETA']]);
    },
  );
});
