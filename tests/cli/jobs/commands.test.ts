import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import type { JobView } from '../../../src/client/index.js';
import { commitAll, git } from '../../git/repository.js';
import { runningService, untilFile } from '../../support/running-service.js';
import { writeFiles } from '../../support/scratch.js';

const world = runningService();
const job = <Json = JobView>(cwd: string, ...args: string[]) =>
  world.service.cli<Json>(['job', ...args], { cwd });

function repository(files: Record<string, string>) {
  const folder = commitAll(world.service.project(files));
  git(folder, 'config', 'user.name', 'Test');
  git(folder, 'config', 'user.email', 'test@example.com');
  return folder;
}

it('writes a starter once, and shows it in a dry run without a service', async () => {
  const cwd = repository({ 'a.js': '' });
  expect((await job(cwd, 'init')).exitCode).toBe(0);
  const starter = readFileSync(join(cwd, 'job.yaml'), 'utf8');
  writeFiles(cwd, { 'job.yaml': `${starter}commit: Fix {{item}}\n` });
  expect(await job(cwd, 'init')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('already exists'),
  });

  const home = join(cwd, 'no-home');
  const args = ['job', 'run', 'job.yaml', '--dry-run', '--json', '--concurrency', '3'];
  expect((await world.service.cli(args, { cwd, env: { HOLDFAST_HOME: home } })).json).toMatchObject({
    spec: { concurrency: 3 },
    items: [{ key: 'a.js' }],
    first: { commit: 'Fix a.js', env: { ITEM: 'a.js' } },
  });
  expect(existsSync(home)).toBe(false);
});

it('runs a job, explains its failure, and retries it with an edited file', async () => {
  const odd = '-$(x) é.txt';
  const file = `items: { glob: '*.txt' }\ntask:\n  run: echo new >> "./$ITEM"\nbranch: fix\nconcurrency: 2\n`;
  const verify = `verify: |\n  grep -q good "./$ITEM" || { echo "Error: $ITEM is bad"; exit 1; }\n`;
  const cwd = repository({
    'job.yaml': file + verify,
    'edited.yaml': file,
    'a.txt': 'good\n',
    [odd]: 'bad\n',
  });

  const run = await job(cwd, 'run', 'job.yaml');
  expect(run.exitCode).toBe(1);
  expect(run.stdout).toMatch(
    /failed: 1 of 2 succeeded, 1 failed[^]*Branch fix[^]*\(verify\): Error: ITEM is bad/,
  );
  const id = /job report (\S+)/.exec(run.stdout)![1]!;

  const [report, diff, landed, log] = await Promise.all([
    job(cwd, 'report', id, '--format', 'csv'),
    job(cwd, 'diff', id, '--', odd),
    job(cwd, 'diff', id, '2'),
    job(cwd, 'log', id, '1'),
  ]);
  expect(parse(report.stdout, { bom: true, columns: true })).toMatchObject([
    { key: `'${odd}`, cause: 'verify' },
    { key: 'a.txt', status: 'succeeded' },
  ]);
  expect(diff.stdout).toContain(' bad\n+new\n');
  expect(landed.stdout).toContain(' good\n+new\n');
  expect(log.stdout).toContain(`Error: ${odd} is bad`);

  const retry = await job(cwd, 'retry', id, 'edited.yaml', '--json');
  expect([retry.exitCode, retry.json.status, retry.json.counts.succeeded]).toEqual([0, 'completed', 2]);
  expect(git(cwd, 'rev-list', '--count', 'main..fix')).toBe('2');
});

it('leaves a job running on Ctrl-C, and can then pause, resume and cancel it', async () => {
  const file = {
    isolation: 'none',
    concurrency: 1,
    items: { list: ['a', 'b', 'c'] },
    task: { run: untilFile('go') },
  };
  const cwd = world.service.project({ 'job.json': JSON.stringify(file) });
  const run = world.service.spawnCli<JobView>(['job', 'run', 'job.json', '--json'], { cwd });
  await expect.poll(() => run.output.stderr).toContain('3 items to do');
  run.child.kill('SIGINT');
  const left = await run.done;
  const id = left.json.job;
  expect([left.exitCode, left.json.status]).toEqual([130, 'running']);
  expect(left.stderr).toContain(`holdfast job cancel ${id}`);

  await job(cwd, 'pause', id);
  expect(await job(cwd, 'wait', id)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(`job resume ${id}`),
  });
  const resumed = await job(cwd, 'resume', id, '--concurrency', '2', '--json');
  expect(resumed.json).toMatchObject({ status: 'running', concurrency: 2 });
  const cancelled = await job(cwd, 'cancel', id, '--json');
  expect(cancelled.json).toMatchObject({ status: 'cancelled', counts: { running: 0, succeeded: 0 } });
});
