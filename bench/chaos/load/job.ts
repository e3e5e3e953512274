// A worktree job, judged by its branch: one commit for each item, with what that item's one command printed.
import { execa } from 'execa';
import type { JobRequest } from '../../../src/client/index.js';
import { command, recordResult, type Batch } from './calls.js';
import { anyModel } from './turns.js';
import { insist, type Scenario } from './world.js';

const ITEMS = 6;

export async function git(repo: string, ...args: string[]): Promise<string> {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return (await execa('git', args, { cwd: repo, env, extendEnv: false })).stdout;
}

export async function createRepo(repo: string): Promise<void> {
  await git(repo, 'init', '-q', '-b', 'main');
  await git(repo, 'config', 'user.name', 'chaos');
  await git(repo, 'config', 'user.email', 'chaos@example.com');
  await git(repo, 'commit', '-q', '--allow-empty', '-m', 'Begin');
}

export const job: Scenario = async ({ run, client, model, repo, settingsFiles }, given, id) => {
  const setting = { ...given, isHooked: false };
  const isPrompted = setting.random.chance(0.5);
  const keys = Array.from({ length: ITEMS }, (_, position) => {
    if (!isPrompted) return command(setting, 'free').id;
    const step: Batch = (it) => {
      const call = command(it, 'free');
      call.input.command = `${String(call.input.command)} | tee -a ${key}`;
      return [call];
    };
    const key: string = model.open({ ...setting, random: setting.random.fork(position) }, [step]).id;
    return key;
  });
  const request: JobRequest = {
    key: id,
    settingsFile: settingsFiles.plain,
    items: keys.map((key) => ({ key })),
    spec: {
      name: id,
      repo,
      branch: id,
      commit: '{{item}}',
      concurrency: 3,
      attempts: 1,
      mode: 'acceptEdits',
      permissions: { allow: ['Bash(tee *)'] },
      verify: 'test -s "$ITEM"',
      ...(isPrompted
        ? { task: { prompt: '{{item}}' }, model: anyModel(setting) }
        : { task: { run: 'effect free "$ITEM" 0.3 >> "$ITEM"' } }),
    },
  };
  const accepted = await insist(run, () => client.jobs.submit(request));
  const { status, reason } = await client.jobs.wait(accepted.job, run.signal);
  if (status !== 'completed') {
    const failed = await insist(run, () => client.jobs.items(accepted.job, { status: 'failed' }));
    const why = JSON.stringify(reason ?? failed.map(({ key, failure }) => [key, failure]));
    run.report('unexpected answer', `${accepted.job} is ${status}: ${why}`);
  }

  const subjects = (await git(repo, 'log', '--format=%s', `main..${id}`)).split('\n').filter(Boolean);
  const files = (await git(repo, 'ls-tree', '--name-only', id)).split('\n').filter(Boolean);
  run.count('Commits landed', isPrompted ? 'by a model' : 'by a command', subjects.length);
  for (const found of [subjects, files]) {
    if (found.toSorted().join() !== keys.toSorted().join())
      run.report('wrong git history', `the branch ${id} has ${found.join()} for the items ${keys.join()}`);
  }
  for (const file of files) {
    const text = await git(repo, 'show', `${id}:${file}`);
    if (!/^\w+ ran as \d+\.$/.test(text))
      run.report('wrong git history', `${id}:${file} holds ${JSON.stringify(text)}`);
    if (!isPrompted) recordResult(run, file, text, false);
  }
};
