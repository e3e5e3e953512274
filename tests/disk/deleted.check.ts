import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';
import { builtFile } from '../../src/config/installation.js';
import { callsOf, startWorld } from './world.js';

test('in a shell whose directory is gone, only the commands that need it fail', () => {
  const { service, cwd } = startWorld();
  const holdfast = (...args: string[]) =>
    spawnSync(
      'sh',
      ['-c', 'rmdir "$PWD" && exec "$@"', 'sh', process.execPath, builtFile('src/cli/main.js'), ...args],
      {
        cwd: service.project(),
        env: service.env,
        input: callsOf('pwd'),
        encoding: 'utf8',
      },
    );
  const gone = { status: 2, stderr: expect.stringContaining('The current directory no longer exists') };
  for (const command of ['exec', 'check', 'tools']) expect(holdfast(command), command).toMatchObject(gone);
  expect(holdfast('exec', '--cwd', cwd, '--session', 's')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(cwd),
  });
  for (const args of [['logs', 's'], ['approvals'], ['status'], ['down']])
    expect(holdfast(...args), args[0]).toMatchObject({ status: 0 });
});

test("calls whose session's directory is deleted under them say so, and work again once it is back", async () => {
  const { service } = startWorld();
  const { turns, approvals } = new HoldfastClient(await service.endpoint());
  const cwd = service.project({ 'a.txt': 'apple\n' });
  const calls = [
    { name: 'Bash', input: { command: 'touch b.txt' } },
    { name: 'Read', input: { file_path: 'a.txt' } },
    { name: 'Glob', input: { pattern: '*' } },
    { name: 'Grep', input: { pattern: 'apple' } },
    { name: 'Write', input: { file_path: 'c.txt', content: 'cherry' } },
  ];
  const { turn } = await turns.submit({ cwd, session: 's', allow: ['Write'], calls, keepGoing: true });
  await expect.poll(() => approvals.list()).toHaveLength(1);
  renameSync(cwd, `${cwd}.away`);
  await approvals.decide((await approvals.list())[0]!.id, { behavior: 'allow' });
  const { results } = await turns.wait(turn);
  const gone = expect.stringMatching(/no longer exists/);
  expect(results.map(({ content }) => content)).toEqual(calls.map(() => gone));
  expect(existsSync(cwd)).toBe(false);

  const again = () => turns.submit({ session: 's', allow: ['Write', 'Bash'], calls });
  await expect(again()).rejects.toThrow(`${cwd} does not exist`);
  renameSync(`${cwd}.away`, cwd);
  expect((await turns.wait((await again()).turn)).results.filter(({ isError }) => isError)).toEqual([]);
});

test('a job whose repository is deleted under it says so, and lands each item once when it is back', async () => {
  const { service, cwd, git, commitAll } = startWorld();
  const { jobs } = new HoldfastClient(await service.endpoint());
  const files = { 'a.txt': '', 'b.txt': '' };
  const repo = service.project(files);
  commitAll(repo);
  const run = `echo done >> "$ITEM"; touch ${cwd}/"$ITEM"; until [ -e ${cwd}/go ]; do sleep 0.05; done`;
  const { job } = await jobs.submit({
    spec: { name: 'fruit', repo, task: { run }, branch: 'fruit', concurrency: 1 },
    items: Object.keys(files).map((key) => ({ key })),
  });
  await expect.poll(() => readdirSync(cwd)).toHaveLength(1);
  renameSync(repo, `${repo}.away`);
  writeFileSync(join(cwd, 'go'), '');
  const waiting = service.spawnCli(['job', 'wait', job]);
  await expect.poll(() => waiting.output.stdout + waiting.output.stderr).toMatch(`${repo} does not exist`);
  await waiting.done;

  renameSync(`${repo}.away`, repo);
  await ((await jobs.get(job)).status === 'paused' ? jobs.resume(job) : jobs.retry(job));
  expect(await jobs.wait(job)).toMatchObject({ status: 'completed' });
  expect(git(repo, 'git rev-list --count HEAD..fruit; git grep -hc done fruit')).toBe('2\n1\n1\n');
});
