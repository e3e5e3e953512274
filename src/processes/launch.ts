import { randomUUID } from 'node:crypto';
import { renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { builtFile } from '../config/installation.js';
import { forkSupervisor, type SupervisorEnd } from './fork-server.js';
import type { PerlGuard } from './guard/system-calls.js';
import { bootId } from './identity.js';
import { launch } from './launcher.js';
import { outputPath, reportPath } from './output.js';
import { bashPath, systemPath } from './programs.js';
import { appendState, readState } from './state.js';

export interface CommandSpec {
  /** The command's own folder. Whoever names the same one means the same run. */
  spool: string;
  /** The program is looked up on the PATH of `env`. If it is missing, the exit code is 127. */
  argv: string[];
  /** If it is missing, the exit code is 126 and the output says why. */
  cwd: string;
  env: Record<string, string>;
  stdin?: string;
  timeoutMs: number;
  /** The deadline for what the command leaves running, also counted from its start. By default `timeoutMs`. */
  lingerMs?: number;
  /** For each stream. It is rounded down to whole KiB, and is at least one. */
  maxOutputBytes: number;
  separateStderr?: boolean;
  /** Text of any length to read on `SCRIPT_FD`. With it comes `REPORT_FD`, for `readReport`. */
  script?: string;
  /** A program that runs the command given after it, such as a sandbox. `env` has no effect on it. */
  wrapper?: string[];
  /** The same confinement as `wrapper`, for a supervisor that can enter it without starting a program. */
  perlGuard?: PerlGuard;
  /** Variables for the wrapper. The command does not get them. */
  wrapperEnv?: Record<string, string>;
  /** A program that runs the supervisor as a subreaper, so that no daemon of the command escapes it. */
  reaper?: string[];
}

// High enough to be out of the way of a command's own redirections. The supervisor opens them.
export const SCRIPT_FD = 198;
export const REPORT_FD = 199;

const SUPERVISOR = builtFile('src/processes/supervisor.sh');

/** The longest wait that `read -t` takes everywhere: about three years. */
const MAX_TIMEOUT_MS = 1e11;

/** Starts a supervisor, which contends for the claim. Resolves, with the reason, when that process is gone. */
export async function launchSupervisor(spec: CommandSpec): Promise<string> {
  const { argv, wrapper = [], env, cwd } = spec;
  if ([cwd, ...argv, ...wrapper, ...Object.entries(env).flat()].some((text) => text.includes('\0')))
    return refuse(spec, 'an argument or an environment variable holds a NUL character');
  spoolInputs(spec);
  const { failure, exitCode, signal } = (await superviseInPerl(spec)) ?? (await superviseInBash(spec));
  if (failure === 'E2BIG')
    return refuse(spec, 'its arguments or environment are longer than the system allows');
  return failure ?? signal ?? (exitCode === 74 ? 'its spool cannot be written' : `exit code ${exitCode}`);
}

function superviseInPerl(spec: CommandSpec): Promise<SupervisorEnd | undefined> {
  const { perlGuard } = spec;
  const { argv, env } = spec.wrapper && !perlGuard ? wrapped(spec) : spec;
  const variables = Object.entries(env).flat();
  const spool = resolve(spec.spool);
  return forkSupervisor([
    dirname(spool),
    basename(spool),
    ...termsOf(spec),
    spec.reaper ? '1' : '',
    perlGuard?.script ?? '',
    String(variables.length),
    ...variables,
    ...(perlGuard?.args ?? []),
    ...argv,
  ]);
}

function superviseInBash(spec: CommandSpec): Promise<SupervisorEnd> {
  const { argv, env } = wrapped(spec);
  const [file, ...before] = [...(spec.reaper ?? []), bashPath(), SUPERVISOR];
  const args = [...before, resolve(spec.spool), ...termsOf(spec), ...argv];
  return launch({ file, args, cwd: '/', env: { ...env, SUBREAPER: spec.reaper ? '1' : '' } });
}

function termsOf(spec: CommandSpec): string[] {
  return [
    bootId(),
    resolve(spec.cwd),
    wholeMs(spec.timeoutMs),
    wholeMs(spec.lingerMs ?? spec.timeoutMs),
    String(Math.max(1, Math.floor(spec.maxOutputBytes / 1024))),
    spec.separateStderr ? 'separate' : 'merged',
  ];
}

/** The command behind its wrapper, if it has one, with an environment that is safe for whatever comes before it. */
function wrapped(spec: CommandSpec): Pick<CommandSpec, 'argv' | 'env'> {
  const { argv, carriers } = withEnvironment(spec);
  // Without SHELL, bash looks its user up at every start, which may ask a directory server.
  const env = { PATH: systemPath(), SHELL: bashPath(), ...spec.wrapperEnv, ...carriers };
  return { argv: [...(spec.wrapper ?? []), ...argv], env };
}

function wholeMs(ms: number): string {
  return String(Math.min(MAX_TIMEOUT_MS, Math.max(1, Math.ceil(ms))));
}

/** When a command with a script began. The script is written just before the launch, and never after the claim. */
export function launchedAt(spool: string): number | undefined {
  return statSync(join(spool, 'script'), { throwIfNoEntry: false })?.mtimeMs;
}

/**
 * Values travel under neutral names, so they mean nothing to the supervisor or a wrapper, and reach no argv and
 * no file. `env -S` gives them their own names back, which a shell could not do for `a.b` or `SHELLOPTS`.
 */
function withEnvironment({ argv, env }: CommandSpec): { argv: string[]; carriers: Record<string, string> } {
  const carriers: Record<string, string> = {};
  const assignments = Object.entries(env).map(([name, value], index) => {
    carriers[`HF${index}`] = value;
    return `'${name.replace(/['\\]/g, '\\$&')}='\${HF${index}}`;
  });
  // `env` would take a program with "=" in its path for one more variable.
  const program = argv[0]?.includes('=') ? ['/usr/bin/nice', '-n', '0', ...argv] : argv;
  return { argv: ['/usr/bin/env', '-S', ['-i', '--', ...assignments].join(' '), ...program], carriers };
}

function spoolInputs({ spool, stdin, script }: CommandSpec): void {
  if (stdin !== undefined) publish(join(spool, 'stdin'), stdin);
  if (script === undefined) return;
  writeFileSync(reportPath(spool), '', { flag: 'a' });
  publish(join(spool, 'script'), script);
}

/** An overlapping attempt writes the same file while the command may be reading it. */
function publish(path: string, content: string): void {
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, content);
  renameSync(draft, path);
}

/** Ends a command that no retry could start, as a shell would. */
function refuse({ spool, separateStderr }: CommandSpec, reason: string): string {
  if (!readState(spool).claimed) {
    publish(
      outputPath(spool, separateStderr ? 'stderr' : 'stdout'),
      `The command did not start: ${reason}.\n`,
    );
    appendState(spool, 'end exited 126');
  }
  return reason;
}
