import { execFileSync } from 'node:child_process';

export function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8' }).trim();
}

/** Makes a repository of the folder, with all its files in one commit. */
export function commitAll(folder: string) {
  git(folder, 'init', '-q', '-b', 'main');
  git(folder, 'add', '.');
  git(folder, 'commit', '-q', '-m', 'First');
  return folder;
}

export const branchesOf = (folder: string) => git(folder, 'branch', '--format=%(refname:short)').split('\n');
