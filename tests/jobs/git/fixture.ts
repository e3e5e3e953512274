import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { checkOut, land, openBranch, saveWork, type JobRepo } from '../../../src/jobs/git/index.js';
import { scratch, writeFiles } from '../../support/scratch.js';

export const env = { PATH: process.env.PATH!, HOME: process.env.HOME!, GIT_CONFIG_NOSYSTEM: '1' };

export function sh(cwd: string, script: string) {
  return execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

export const IDENTITY = 'git config user.name Ada; git config user.email ada@example.com';

export function repository(files: Record<string, string> = { 'a.txt': 'a\n', 'src/b.txt': 'b\n' }) {
  const top = scratch();
  const root = join(top, 'the repo');
  writeFiles(root, files);
  sh(root, `git init -q -b main; ${IDENTITY}; git add -A; git commit -qm first`);
  return { top, root };
}

export async function open(directory: string, top: string, job = 'job_1') {
  const { root, base } = await openBranch({ job, directory, base: 'HEAD', branch: 'work', env });
  const repo: JobRepo = { job, root, branch: 'work', env };
  const path = join(top, 'pool', '0');
  /** Runs a script as an item's task, and saves what it did. */
  const prepare = async (item: string, script: string, at = path) => {
    const { base: start } = await checkOut(repo, at);
    sh(at, script);
    const saved = await saveWork(repo, at, { item, base: start });
    return { item, base: start, commit: saved!.commit, message: `Do ${item}` };
  };
  const complete = async (item: string, script: string) => land(repo, await prepare(item, script));
  return { top, root, base, repo, path, prepare, complete };
}

export function job(files?: Record<string, string>) {
  const { top, root } = repository(files);
  return open(root, top);
}
