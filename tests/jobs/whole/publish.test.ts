// Publishing to a bare repository: splitting, verifying, `--with`, and crashes.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { filesWith } from '../../support/files-with.js';
import { runningService } from '../../support/running-service.js';
import { signs } from '../signs.js';
import { old, publish, pushTo, withRemote } from './publishing.js';

const world = runningService();

const task = { run: 'echo new > "$ITEM"' };

it('joins parts that fail without each other, leaves out one that fails, and verifies nothing twice', async () => {
  const { folder, lines, give } = signs(world);
  const { run, branches, changedBy, there } = withRemote(world, old('a/1', 'b/1', 'c/1', 'd/1', 'e/1'));
  const { job } = await run({
    task,
    concurrency: 1,
    setup: `test ! -e built; touch built; test ! -e ${folder}/broken || grep -q old e/1 || grep -q new a/1`,
    verify: `echo "$ITEM" >> ${folder}/checks
      case $ITEM in c/1) grep -q new a/1 ;; d/1) test ! -e ${folder}/broken ;; esac`,
  });
  give('broken');
  const first = await publish(world, job, ['--split-by', 'dir']);
  expect(first.outcomes).toEqual({ 'a-c-e': 'created', b: 'created', d: 'failed' });
  expect(first.exitCode).toBe(1);
  expect(first.parts.d?.problem).toMatch(/^verify for d\/1 failed/);
  expect(first.parts['a-c-e']?.notes[0]).toMatch(/c was joined with a, since an item's verify fails/);
  expect(branches()).toEqual(['main', 'out-a-c-e', 'out-b']);
  expect(changedBy('out-a-c-e')).toEqual(['a/1', 'c/1', 'e/1']);
  expect(there('log', '--format=%an %s %(trailers:key=Holdfast-Item,valueonly)', 'main..out-b')).toBe(
    'Test b/1 b/1',
  );
  expect(await world.client.jobs.parts(job)).toMatchObject([
    { name: 'b', state: 'pushed', items: [2], commit: there('rev-parse', 'out-b') },
    { name: 'a-c-e', state: 'pushed', items: [1, 3, 5], files: 3 },
    { name: 'd', state: 'unpublished', problem: first.parts.d?.problem },
  ]);

  rmSync(join(folder, 'broken'));
  const checked = lines('checks').length;
  const second = await publish(world, job);
  expect(second).toMatchObject({
    exitCode: 0,
    outcomes: { 'a-c-e': 'unchanged', b: 'unchanged', d: 'created' },
  });
  expect(lines('checks').slice(checked)).toEqual(['d/1']);
  expect((await world.client.jobs.wait(job)).status).toBe('completed');
}, 120_000);

it("changes nothing in a dry run, and refuses unpushed work and others' branches", async () => {
  const { repo, git, remote, run, branches, there } = withRemote(world, old('a/1', 'a/2', 'a/3', 'b/1'));
  git('commit', '-q', '--allow-empty', '-m', 'Not pushed');
  const { job } = await run({ task, publish: { splitBy: 'dir', maxFiles: 2 }, concurrency: 1 });
  expect(branches()).toEqual(['main']);
  expect((await publish(world, job)).summary).toMatch(/has 1 commit that main at .* lacks/);
  git('push', '-q', 'origin', 'main', 'main:out-b');
  pushTo(world, repo, 'out', { 'a/3': 'newer\n', 'a/x': '', 'a/y': '' }, 'Fixes #1, thanks @all');

  const refs = git('for-each-ref');
  const dry = await world.service.cli(['job', 'publish', job, '--dry-run', '--title', 'Move {{part}}']);
  expect(dry.stdout).toMatch(/3 parts for main at .*: 2 to create, 1 cannot be published/);
  expect(dry.stdout).toContain('a-2: Move a, 2');
  expect(dry.stdout).toContain('It has 3 files, more than the 2');
  expect(dry.stdout).toContain('- `F\u2060ixes #1, thanks @all`');
  expect([branches(), git('for-each-ref'), await world.client.jobs.parts(job)]).toEqual([
    ['main', 'out-b'],
    refs,
    [],
  ]);

  const { outcomes, parts } = await publish(world, job);
  expect(outcomes).toEqual({ a: 'created', 'a-2': 'created', b: 'failed' });
  expect(parts.b?.problem).toContain("out-b exists at the remote and is not this job's");
  expect(there('rev-parse', 'out-b')).toBe(there('rev-parse', 'main'));
  expect(there('log', '--format=%an', 'main..out-a-2').split('\n')).toEqual(['Person', 'Test']);
  expect((await publish(world, job, ['--remote', `${remote}.other`])).summary).toContain(
    'has open parts for main',
  );
}, 60_000);

it('publishes a part whose git is killed after the push has arrived', async () => {
  const { folder, lines } = signs(world);
  const { remote, run } = withRemote(world, old('a/1', 'b/1'));
  const { job } = await run({ task }, ['a/1', 'b/1']);
  // For one part it kills the whole group, as a lost launcher seems to. For the other, only the git that pushes.
  const hook = `#!/bin/sh
    read -r _ _ ref; echo "$ref" >> ${folder}/pushes
    test "$ref" = refs/heads/out-a && kill -9 0
    pid=$$; until ps -o args= -p $pid | grep -q ' push --porcelain '; do pid=$(($(ps -o ppid= -p $pid))); done
    kill -9 $pid`;
  writeFileSync(join(remote, 'hooks/post-receive'), hook, { mode: 0o755 });
  const flags = ['--split-by', 'dir', '--with', `echo $PR_BRANCH >> ${folder}/opened`];
  expect((await publish(world, job, flags)).outcomes).toEqual({ a: 'created', b: 'created' });
  expect(lines('pushes').sort()).toEqual(['refs/heads/out-a', 'refs/heads/out-b']);
  expect(lines('opened').sort()).toEqual(['out-a', 'out-b']);
});

it('runs --with once for each part through crashes, and gives its token to nothing else', async () => {
  const { folder, lines, give, until, see } = signs(world);
  const { remote, run, there } = withRemote(world, { ...old('a/1', 'b/1'), 'open.sh': '' });
  const { job } = await run({ task, verify: `env >> ${folder}/seen`, setup: `env >> ${folder}/seen` }, [
    'a/1',
    'b/1',
  ]);
  // Its environment is erased, so the next comes from the publisher's shell.
  await world.service.cli(['gc', '--older-than', '0s']);
  const script = `#!/bin/sh
    echo "$PR_BRANCH $PR_BASE $PR_TITLE $OTHER_FORGE_TOKEN $(ls) $(git log --format=%s origin/main..)" >> ${folder}/opened
    cp "$PR_BODY_FILE" ${folder}/body; ${until('open')}
    echo "$OTHER_FORGE_TOKEN"; test "$PR_BRANCH" = out-a -o -e ${folder}/mended || exit 3
    echo "See https://forge.example.test/pr/$PR_BRANCH."`;
  writeFileSync(join(folder, 'open.sh'), script, { mode: 0o755 });
  const hook = `#!/bin/sh\necho pushed >> ${folder}/pushes; ${until('push')}`;
  writeFileSync(join(remote, 'hooks/post-receive'), hook, { mode: 0o755 });
  const token = 'dummy-token-0123456789';
  const shell = { cwd: folder, env: { OTHER_FORGE_TOKEN: token } };

  const pasted = await world.service.cli(['job', 'publish', job, '--with', `echo ${token}`], shell);
  expect(pasted).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('single quotes') as string });
  const flags = ['--split-by', 'dir', '--with', './open.sh', '--detach'];
  const action = (await world.service.cli(['job', 'publish', job, ...flags], shell)).stdout.trim();
  for (const [sign, release] of [
    ['pushes', 'push'],
    ['opened', 'open'],
  ] as const) {
    await see(sign);
    await world.service.kill('worker');
    give(release);
    await world.revive();
  }
  const ended = await world.client.jobs.action(job, action, 60_000);
  expect(ended.summary).toMatch(/b: failed.*\n.*command exited with 3.*\n\s+\*{22}/);
  give('mended');
  expect((await publish(world, job, [], shell)).outcomes).toEqual({ a: 'unchanged', b: 'created' });
  expect((await publish(world, job, [], shell)).outcomes).toEqual({ a: 'unchanged', b: 'unchanged' });
  const line = (name: string) => `out-${name} main test (${name}) ${token}  ${name}/1`;
  expect(lines('opened').sort()).toEqual([line('a'), line('b'), line('b')]);
  expect(lines('pushes')).toHaveLength(2);
  expect(readFileSync(join(folder, 'body'), 'utf8')).toContain(
    `These passed on \`${there('rev-parse', '--short=12', 'out-b')}\``,
  );
  expect((await world.client.jobs.parts(job)).map(({ url = '' }) => url).sort()).toEqual(
    ['a', 'b'].map((name) => `https://forge.example.test/pr/out-${name}`),
  );
  expect(readFileSync(join(folder, 'seen'), 'utf8')).toContain('INIT_CWD');
  expect(readFileSync(join(folder, 'seen'), 'utf8')).not.toContain(token);
  expect(filesWith(world.service.home.root, [token])).toEqual([]);

  there('update-ref', 'refs/heads/main', 'out-a');
  there('branch', '-D', 'out-a', 'out-b');
  expect((await publish(world, job, [], shell)).outcomes).toEqual({ a: 'merged', b: 'closed' });
}, 120_000);
