import { execa } from 'execa';

/** With no configuration but the repository's own. */
export async function git(repo: string, ...args: string[]): Promise<string> {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return (await execa('git', args, { cwd: repo, env, extendEnv: false })).stdout;
}
