// One migration from its canary to its last merge, over 20 repositories of a real Gitea.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { ActionView, JobView, PullRequestsView } from '../../../src/client/index.js';
import { hasGitea, startGitea, type Gitea } from '../../support/gitea.js';
import { runningService } from '../../support/running-service.js';
import { until } from '../../support/until.js';
import { pushTo } from './publishing.js';
import { remotes } from './remotes.js';

interface Pull {
  number: number;
  state: string;
  head: { sha: string };
}

const OTHERS = Array.from({ length: 17 }, (_, index) => `service${index + 1}`);
const NAMES = ['api', 'web', ...OTHERS, 'last'];
const forAll = <T>(value: T) => Object.fromEntries(NAMES.map((name) => [name, value]));
const inEach = async <T>(look: (name: string) => T | Promise<T>) =>
  Object.fromEntries(await Promise.all(NAMES.map(async (name) => [name, await look(name)] as const)));

describe.skipIf(!hasGitea)('on Gitea', () => {
  const world = runningService({
    env: { HOLDFAST_FOLLOW_EVERY_MS: '5000' },
  });
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea.stop());

  const at = (name: string) => `/repos/${gitea.user}/${name}`;
  const urlOf = (name: string) => `${gitea.url}/${gitea.user}/${name}.git`;
  const pullsOf = (name: string) => gitea.api<Pull[]>('GET', `${at(name)}/pulls?state=all`);
  const statesOf = async (name: string) => (await pullsOf(name)).map(({ state }) => state);
  /** Gitea refuses until it has worked out that the pull request has no conflict. */
  const merge = (name: string, style: string) =>
    expect
      .poll(() => gitea.api('POST', `${at(name)}/pulls/1/merge`, { Do: style }).then(() => true, String), {
        interval: 250,
        timeout: 180_000,
      })
      .toBe(true);

  it('takes a migration through its whole life, with the worker killed while it publishes', async () => {
    const { folder, git, write, openClones } = remotes(world);
    const { jobs } = world.client;
    const cli = async <Json = ActionView>(...args: string[]) => {
      const ran = await world.service.cli<Json>(['job', ...args, '--json'], { cwd: folder, env: gitea.env });
      expect(ran.exitCode, ran.stdout + ran.stderr).toBe(0);
      return ran.json;
    };
    const status = async () => (await cli<{ pullRequests: PullRequestsView }>('status', job)).pullRequests;
    const codeIn = (name: string, branch: string) =>
      git(gitea.folderOf(name), 'grep', '', branch, '--', '*.js').replaceAll(`${branch}:`, '').split('\n');

    const seed = world.service.project({ 'a.js': 'var a = 1;\n' });
    git(seed, 'init', '-q', '-b', 'main');
    git(seed, 'add', '-A');
    git(seed, 'commit', '-qm', 'Start');
    for (const name of NAMES) await gitea.createRepo(name);
    const shell = { cwd: seed, env: world.service.env, extendEnv: false };
    await inEach((name) => execa('git', ['push', '-q', gitea.withLogin(urlOf(name)), 'main'], shell));
    const commit = (name: string, files: Record<string, string>) =>
      pushTo(world, gitea.withLogin(urlOf(name)), 'main', files);
    commit('api', { 'vendor.js': 'var theirs = 1;\n' });

    // The canary shows that the codemod is wrong, so it is tuned and redone.
    const [hold, held] = [join(folder, 'hold'), join(folder, 'held')];
    const file = (keyword: string) =>
      write({
        repos: { list: NAMES.map(urlOf) },
        items: { glob: '*.js' },
        task: { run: `sed -i.old 's/^var /${keyword} /' "$ITEM" && rm "$ITEM.old"` },
        verify: `while [ "$REPO" = last ] && [ -e ${hold} ]; do touch ${held}; sleep 0.05; done
          test -n "$REPO"; ! grep '^var ' "$ITEM"`,
        mend: { run: `grep -q 'needs a licence' "$MEND_FEEDBACK_FILE" && echo '// MIT' >> a.js` },
        canary: 3,
      });
    const { job } = await cli<JobView>('run', file('let'), '--detach');
    expect(JSON.stringify(await world.approvals(job))).toContain('+let a = 1;');
    const redone = await cli('retry', job, file('const'), '--canary');
    expect(redone.result).toMatchObject({ redone: { count: 3 } });
    const [canary] = await world.approvals(job);
    expect(JSON.stringify(canary)).toContain('+const a = 1;');
    await world.client.approvals.decide(canary!.id, { behavior: 'allow' });
    expect(await cli<JobView>('wait', job)).toMatchObject({ counts: { succeeded: 21 } });
    await cli('revert', job, 'api:vendor.js');
    expect(await inEach(statesOf)).toEqual(forAll([]));

    // The last repository's check is held up, so the kill comes after one pull request and before another.
    writeFileSync(hold, '');
    const publishing = cli('publish', job);
    await Promise.race([publishing, until(() => existsSync(held), { timeoutMs: 300_000 })]);
    await expect.poll(() => statesOf('api')).toEqual(['open']);
    await world.service.crash('worker', 'SIGKILL');
    expect(await statesOf('last')).toEqual([]);
    rmSync(hold);
    expect((await publishing).result?.parts).toMatchObject(NAMES.map(() => ({ outcome: 'created' })));
    expect(await inEach(statesOf)).toEqual(forAll(['open']));
    expect(await inEach((name) => git(gitea.folderOf(name), 'rev-list', '--count', 'main..out-all'))).toEqual(
      forAll('1'),
    );

    const [{ head }] = (await pullsOf('web')) as [Pull];
    const check = { context: 'lint', state: 'failure', description: 'a.js needs a licence' };
    await gitea.api('POST', `${at('web')}/statuses/${head.sha}`, check);
    await expect.poll(async () => (await status()).open.failing).toBe(1);
    await gitea.api('POST', `${at('api')}/issues/1/comments`, { body: 'This needs a licence.' });
    for (const name of ['api', 'web']) await cli('mend', job, `${gitea.url}/${gitea.user}/${name}/pulls/1`);
    expect(git(gitea.folderOf('web'), 'rev-parse', 'out-all^')).toBe(head.sha);

    // Most teams merge. In api, main gets a conflicting change and a new file.
    await Promise.all([...OTHERS, 'last'].map((name, index) => merge(name, index % 2 ? 'squash' : 'merge')));
    commit('api', { 'a.js': 'var a = 2;\n', 'new.js': 'var b = 3;\n' });
    await expect.poll(status).toMatchObject({ counts: { merged: 18, open: 2 }, open: { conflicting: 1 } });
    const synced = await cli('sync', job);
    expect(synced.summary).toContain(`To update its 1 open pull request: holdfast job publish ${job}`);
    expect(synced.result).toMatchObject({
      merged: { count: 18 },
      redone: { keys: ['api:a.js'] },
      new: { keys: ['api:new.js'] },
      isAllMerged: false,
    });
    // The fix in api was made for the old a.js, so its comment is mended again.
    const { summary } = await cli('publish', job);
    expect(summary).toMatch(/api:\n.*\n.*updated.*\n.*Left out the fix.*\n.*In no part: 1 reverted item\./);
    expect((await cli('mend', job)).result?.parts).toMatchObject([{ repo: 'api', outcome: 'mended' }]);
    await merge('api', 'merge');
    await merge('web', 'squash');

    // The squash in web has an item that was redone, under a fix. It must not be done once more.
    expect((await cli('sync', job)).result).toMatchObject({ merged: { count: 3 }, isAllMerged: true });
    await expect.poll(status).toMatchObject({ counts: { merged: 20, open: 0, closed: 0 } });
    expect(await inEach(statesOf)).toEqual(forAll(['closed']));
    expect(await inEach((name) => codeIn(name, 'main'))).toEqual({
      ...forAll(['a.js:const a = 1;']),
      api: ['a.js:const a = 2;', 'a.js:// MIT', 'new.js:const b = 3;', 'vendor.js:var theirs = 1;'],
      web: ['a.js:const a = 1;', 'a.js:// MIT'],
    });
    const idle = await cli('retry', job, '--only', 'web:a.js');
    expect(idle.result).toMatchObject({ merged: { keys: ['web:a.js'] } });
    expect((await world.service.cli(['job', 'diff', job, 'web:a.js'])).stderr).toContain('has been merged');
    expect(await jobs.wait(job)).toMatchObject({
      status: 'completed',
      counts: { total: 22, succeeded: 21, reverted: 1 },
    });
    expect(openClones()).toEqual([]);
  }, 900_000);
});
