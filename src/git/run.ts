// Every git step of Holdfast's own runs through here.
import { LRUCache } from 'lru-cache';
import type { Environment } from '../config/home.js';
import { launch } from '../processes/launcher.js';
import { maskFor } from '../processes/mask.js';
import { findProgram } from '../processes/programs.js';
import { renderScreen } from '../text/screen.js';
import { forGit, serviceEnvironment } from './environment.js';

/** Git refused, and would again. Any other error, such as a killed git or someone else's lock, is worth a retry. */
export class GitError extends Error {
  override readonly name: string = 'GitError';
}

/** Git or its launcher was ended from outside, which says nothing of the repository or its remote. */
export class GitKilled extends Error {
  override readonly name: string = 'GitKilled';
}

/** As a shell reports SIGKILL and SIGTERM. */
export const KILLED_EXIT_CODES: readonly number[] = [137, 143];

/** Where and how git runs. */
export interface Place {
  cwd: string;
  env: Record<string, string>;
  /** Each is given to `git -c`. They become part of a script, so they must be constants. */
  settings?: string[];
  /** Set by a lock. Told of each process before it may act, and again when it ends, unless it was killed. */
  recorder?: { started(pid: number): void; ended(): void };
}

interface RunOptions {
  input?: string | Buffer;
  /** Stop once more than this much has been printed. */
  maxBytes?: number;
  /** Kill it, and all that it started, after this long. */
  timeoutMs?: number;
}

/** Nobody approved these steps, so they run none of the repository's hooks, and leave nothing running. */
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];

const TRANSIENT =
  /\.lock': File exists|but expected|No space left|Cannot allocate memory|[Cc]annot fork|Too many open files|Resource temporarily unavailable/;

/** For each PATH. A search costs as much as the rest of a start. */
const programs = new LRUCache<string, string>({
  max: 1,
  ttl: 2000,
  memoMethod: () => findProgram('git') ?? '',
});

export function placeAt(cwd: string, env: Environment = serviceEnvironment(process.env)): Place {
  return { cwd, env: forGit(env) };
}

export function withEnv(place: Place, env: Record<string, string>): Place {
  return { ...place, env: { ...place.env, ...env } };
}

/** Runs one git command, and returns what it printed without the last newline. */
export async function git(place: Place, args: string[], options?: RunOptions): Promise<string> {
  return (await run(place, 'git "$@"', args, options)).toString().replace(/\n$/, '');
}

/** Runs one git command for a caller that does not retry, so every failure is a {@link GitError}. */
export function gitOnce(cwd: string, args: string[]): Promise<string> {
  return git(placeAt(cwd), args).catch(giveUp);
}

/** Makes any failure final. */
export function giveUp(cause: Error): never {
  throw new GitError(cause.message, { cause });
}

/**
 * Runs git commands in one shell, until one fails: a spawn costs more than most of them take.
 * The script is a constant. Data goes in `args`, which it reads as "$1" and so on, or on its input.
 */
export async function run(
  place: Place,
  script: string,
  args: string[] = [],
  options: RunOptions = {},
): Promise<Buffer> {
  const { input = '', maxBytes = Infinity, timeoutMs } = options;
  const { cwd, env, recorder } = place;
  const program = programs.memo(process.env.PATH ?? '');
  if (!program) throw new GitError("git is not on the worker's PATH. Install it, and restart Holdfast.");
  const shell = {
    file: '/bin/sh',
    args: ['-c', preludeOf(place) + script, 'sh', program, ...args],
    cwd,
    env,
    maxBytes,
  };
  let timer: NodeJS.Timeout | undefined;
  let isLate = false;
  const { failure, exitCode, stdout, stderr } = await launch(shell, (pid) => {
    recorder?.started(pid);
    if (timeoutMs) timer = setTimeout(() => (isLate = signalGroup(pid, 'SIGKILL')), timeoutMs);
    return Buffer.concat([Buffer.from('\n'), Buffer.from(input)]);
  }).finally(() => clearTimeout(timer));
  if (isLate) throw new Error(`git did not finish within ${timeoutMs} ms.`);
  if (failure === 'ENOENT' || failure === 'EACCES')
    throw new GitError(`Cannot run git in ${cwd}: the folder is missing or closed.`);
  const wasKilled = exitCode === undefined || exitCode > 129;
  if (!wasKilled) recorder?.ended();
  if (exitCode === 0 || stdout.length > maxBytes) return stdout;
  const said = renderScreen(maskFor(env).text(stderr));
  const interruption = `git was interrupted. ${failure ?? said}`.trim();
  if (exitCode === undefined || KILLED_EXIT_CODES.includes(exitCode)) throw new GitKilled(interruption);
  if (wasKilled || TRANSIENT.test(said)) throw new Error(interruption);
  throw new GitError(said.trim() || `git exited with ${exitCode}.`);
}

/** Waits for a first line, so that a process whose parent died before recording it never does anything. */
function preludeOf({ settings = [] }: Place): string {
  return `read -r _ || exit 1
set -e
program=$1; shift
git() { "$program" -c ${[...SETTINGS, ...settings].join(' -c ')} "$@"; }
`;
}

export function signalGroup(pid: number, signal: 'SIGKILL' | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch (error) {
    if (/^(ESRCH|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}
