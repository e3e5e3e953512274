import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  addWorktree,
  findCheckout,
  findUnmergedWork,
  removeWorktree,
  workspaceIn,
} from '../../src/git/worktree.js';
import { missing } from '../support/programs.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { branchesOf, commitAll, git } from './repository.js';

const repository = () => commitAll(scratch({ 'a.txt': 'a', 'lib/b.txt': 'b', '.gitignore': '*.local' }));

async function plan(origin: string, name = 'one') {
  return {
    from: await findCheckout(origin),
    origin,
    path: join(scratch(), name),
    branch: `holdfast/${name}`,
  };
}

describe.skipIf(missing('git'))('a worktree', () => {
  test('stands in for a subfolder, runs no hook, and leaves nothing when removed', async () => {
    const top = repository();
    writeFileSync(join(top, '.git/hooks/post-checkout'), `#!/bin/sh\ntouch ${top}/hooked\n`, { mode: 0o755 });
    const one = await plan(join(top, 'lib'));
    await addWorktree(one);
    expect(readFileSync(join(workspaceIn(one), 'b.txt'), 'utf8')).toBe('b');
    expect(existsSync(join(top, 'hooked'))).toBe(false);
    expect(await findUnmergedWork(one)).toBeUndefined();
    await removeWorktree(one);
    await removeWorktree(one);
    expect(branchesOf(top)).toEqual(['main']);
    expect(git(top, 'worktree', 'list').split('\n')).toHaveLength(1);
  });

  test('is made over what a crash left', async () => {
    const top = repository();
    const one = await plan(top);
    writeFiles(top, { '.git/worktrees/one/locked': 'initializing', '.git/refs/heads/holdfast/one.lock': '' });
    mkdirSync(join(one.path, 'half'), { recursive: true });
    await addWorktree(one);
    expect(git(one.path, 'status', '--porcelain', '--branch')).toBe('## holdfast/one');
  });

  test.each(['a.txt', 'new.txt', 'notes.local'])('holds unmerged work once %s is written', async (name) => {
    const one = await plan(repository());
    await addWorktree(one);
    writeFiles(one.path, { [name]: 'work' });
    expect(await findUnmergedWork(one)).toEqual({ files: 1, commits: 0 });
  });

  test("holds a commit until a user's branch has it, whatever other worktrees start from it", async () => {
    const top = repository();
    const one = await plan(top);
    await addWorktree(one);
    git(one.path, 'commit', '--allow-empty', '-m', 'Work');
    await addWorktree(await plan(one.path, 'two'));
    git(one.path, 'checkout', '-q', '--detach', 'main');
    expect(await findUnmergedWork(one)).toEqual({ files: 0, commits: 1 });
    git(top, 'merge', '-q', one.branch);
    expect(await findUnmergedWork(one)).toBeUndefined();
  });

  test('leaves its branch behind if that has unmerged commits, or the user has checked it out', async () => {
    const top = repository();
    const one = await plan(top);
    await addWorktree(one);
    git(one.path, 'commit', '--allow-empty', '-m', 'Work');
    await removeWorktree(one);
    git(top, 'checkout', '-q', one.branch);
    await removeWorktree(one, { discardCommits: true });
    expect(git(top, 'log', '-1', '--format=%s')).toBe('Work');
    git(top, 'checkout', '-q', 'main');
    await removeWorktree(one, { discardCommits: true });
    expect(branchesOf(top)).toEqual(['main']);
  });

  test('needs a repository', async () => {
    await expect(findCheckout(scratch())).rejects.toThrow(/needs a git repository with a commit/);
  });
});
