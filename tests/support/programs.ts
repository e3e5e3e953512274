import { spawnSync } from 'node:child_process';

/** For `describe.skipIf(missing('bwrap'))`. Says loudly what is skipped, and fails in CI instead. */
export function missing(program: string) {
  if (spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0) return false;
  if (process.env.CI) throw new Error(`${program} is not installed, and CI may not skip tests`);
  process.stderr.write(`\n*** SKIPPING tests that need ${program}: it is not installed ***\n\n`);
  return true;
}
