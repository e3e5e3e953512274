// A worktree job, judged by its branch: one commit for each item, with what that item's one command printed.
import type { JobRequest } from '../../../src/client/index.js';
import { git } from '../../support/git.js';
import type { Run } from '../run.js';
import { command, recordResult, type Batch, type Setting } from './calls.js';
import { anyModel } from './turns.js';
import { insist, type Scenario, type World } from './world.js';

const ITEMS = 6;

interface Shape {
  items: number;
  isPrompted: boolean;
  /** Its items are spread over all hosts, and its branch is at the remote. */
  isPooled?: boolean;
}

export const job: Scenario = async (world, setting, id) => {
  await runJob(world, setting, id, { items: ITEMS, isPrompted: setting.random.chance(0.5) });
};

export const pool: Scenario = async (world, setting, id) => {
  await runJob(world, setting, id, { items: ITEMS, isPrompted: setting.random.chance(0.5), isPooled: true });
};

/** Resolves with the job's id and its items' keys, once it has been judged. */
export async function runJob(
  { run, client, model, repo, remote, settingsFiles }: World,
  given: Setting,
  id: string,
  { items, isPrompted, isPooled }: Shape,
): Promise<{ job: string; keys: string[] }> {
  const setting = { ...given, isHooked: false };
  const keys = Array.from({ length: items }, (_, position) => {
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
      ...(isPooled && { pool: 'default', remote, base: 'main', author: 'chaos <chaos@example.com>' }),
      ...(isPrompted
        ? { task: { prompt: '{{item}}' }, model: anyModel(setting) }
        : { task: { run: 'effect free "$ITEM" 0.3 >> "$ITEM"' } }),
    },
  };
  const accepted = await insist(run, () => client.jobs.submit(request));
  const { status, reason, hosts = [] } = await client.jobs.wait(accepted.job, run.signal);
  if (status !== 'completed') {
    const failed = await insist(run, () => client.jobs.items(accepted.job, { status: 'failed' }));
    const why = JSON.stringify(reason ?? failed.map(({ key, failure }) => [key, failure]));
    run.report('unexpected answer', `${accepted.job} is ${status}: ${why}`);
  }

  for (const { host, finished } of hosts) run.count('Items of a pool', host, finished);

  const outputs = await judgeBranch(run, isPooled ? remote : repo, id, keys);
  run.count('Commits landed', isPrompted ? 'by a model' : 'by a command', outputs.size);
  if (!isPrompted) for (const [key, text] of outputs) recordResult(run, key, text, false);
  return { job: accepted.job, keys };
}

/** It must have one commit and one file for each key. Resolves with what the files hold. */
export async function judgeBranch(
  run: Run,
  repo: string,
  branch: string,
  keys: string[],
): Promise<Map<string, string>> {
  const subjects = (await git(repo, 'log', '--format=%s', `main..${branch}`)).split('\n').filter(Boolean);
  const files = (await git(repo, 'ls-tree', '--name-only', branch)).split('\n').filter(Boolean);
  for (const found of [subjects, files]) {
    if (found.toSorted().join() !== keys.toSorted().join())
      run.report(
        'wrong git history',
        `the branch ${branch} has ${found.join()} for the items ${keys.join()}`,
      );
  }
  const outputs = new Map<string, string>();
  for (const file of files) {
    const text = await git(repo, 'show', `${branch}:${file}`);
    if (!/^\w+ ran as \d+\.$/.test(text))
      run.report('wrong git history', `${branch}:${file} holds ${JSON.stringify(text)}`);
    outputs.set(file, text);
  }
  return outputs;
}
