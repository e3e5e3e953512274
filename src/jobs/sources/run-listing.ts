import { execa } from 'execa';
import { tooLarge } from '../../config/json-text.js';
import { LONGEST_TIMER_MS } from '../../config/longest-timer.js';
import type { Tuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { REPORT_FD } from '../../processes/launch.js';
import { maskFor } from '../../processes/mask.js';
import { bashPath } from '../../processes/programs.js';
import { endOf } from '../../text/clip.js';
import { formatDuration } from '../../text/duration.js';
import { renderScreen } from '../../text/screen.js';
import { describeStop, PRELUDE } from '../../tools/builtin/bash/fail-fast/prelude.js';
import { rewrite } from '../../tools/builtin/bash/fail-fast/rewrite.js';
import { NoItemsError } from './rows.js';

export const ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const SHELL = `exec ${REPORT_FD}>&3 3>&-; ${PRELUDE}; eval "set --; $1"`;

export interface Launch {
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
}

export interface Printed {
  stdout: Buffer;
  stderr: string;
}

interface Ending {
  stdout: Buffer;
  stderr: Buffer;
  /** Where the command stopped, as the prelude wrote it. */
  report: Buffer;
  exitCode?: number;
  signal?: string;
  /** Why it was not let run to its end. */
  stopped?: string;
}

export function tookLongerThan(timeoutMs: number): string {
  return `took longer than the timeout of ${formatDuration(timeoutMs)}`;
}

export async function runListing(
  command: string,
  { cwd, env, timeoutMs }: Launch,
  tuning: Tuning,
): Promise<Printed> {
  // In a group of its own, so that the whole of a pipeline can be stopped.
  const child = execa(bashPath(), ['-c', SHELL, 'bash', rewrite(command, 'listing')], {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: tuning.maxRequestBytes,
    reject: false,
  });
  let stopped: string | undefined;
  const stop = (why: string): void => {
    stopped = why;
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has just ended.
    }
  };
  const interrupt = (signal: string): void => stop(`was interrupted by ${signal}`);
  const timer = setTimeout(stop, Math.min(timeoutMs, LONGEST_TIMER_MS), tookLongerThan(timeoutMs));
  for (const signal of ENDINGS) process.once(signal, interrupt);
  const result = await child;
  clearTimeout(timer);
  for (const signal of ENDINGS) process.off(signal, interrupt);

  if (result.isMaxBuffer) throw new InputError(tooLarge('The output of `items.command`', tuning));
  return judgeListing(command, env, {
    stdout: Buffer.from(result.stdout),
    stderr: Buffer.from(result.stderr),
    report: Buffer.from(result.stdio[3]),
    exitCode: result.exitCode,
    signal: result.signal,
    stopped,
  });
}

/** @throws {InputError} with the command's own words, if it failed. */
export function judgeListing(command: string, env: Record<string, string>, ending: Ending): Printed {
  const { stdout, exitCode, signal, stopped } = ending;
  const stderr = endOf(maskFor(env).text(renderScreen(ending.stderr.toString())).trim(), 2000);
  if (exitCode === 0 && !stopped) return { stdout, stderr };
  const how = stopped ?? `failed with ${signal ?? `exit code ${exitCode}`}`;
  const isSilent = stdout.length === 0 && !stopped && !stderr;
  const said = stderr ? `:\n${stderr}` : isSilent ? ', and printed nothing, so there are no items.' : '.';
  const line = describeStop(command, ending.report.toString());
  // That is how grep and its kin say that nothing matched.
  const Fault = isSilent && exitCode === 1 ? NoItemsError : InputError;
  throw new Fault(`\`items.command\` ${how}${said}${line ? `\n${line}` : ''}`);
}
