// Commands that run once and outlive the worker. Every function here may be called again, from any process,
// at any time: the spool decides.
import {
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { MachineryError } from '../errors/machinery-error.js';
import { messageOf } from '../errors/message-of.js';
import { isAlive, type ProcessIdentity } from './identity.js';
import { launchedAt, launchSupervisor, type CommandSpec } from './launch.js';
import type { Mask } from './mask.js';
import { MAX_BLOCKING_BYTES, outputPath, readOutput } from './output.js';
import { appendState, createSpool, readState, statePath, type CommandEnd } from './state.js';
import { waitBriefly, watchSpool } from './watch.js';

export type { CommandEnd, CommandSpec };

export type CommandState = { kind: 'unstarted' } | { kind: 'running' } | CommandEnd;

export interface WaitOptions {
  /** Ends the wait with its reason. The command goes on. */
  signal?: AbortSignal;
  /**
   * A live view: new output a few times a second, only the last 8 KiB of a burst, and nothing of a command
   * that ends at once. `readOutput` has it all.
   */
  onOutput?: (text: string) => void;
  /** For what `onOutput` gets. */
  mask?: Mask;
}

export interface RunOptions extends Pick<WaitOptions, 'onOutput' | 'mask'> {
  /** Stops the command. */
  signal?: AbortSignal;
  /** The record that the command started may not have reached the disk, so it is never started now. */
  begunBeforeReboot?: boolean;
}

const QUICK_MS = 100;
const OUTPUT_EVERY_MS = 100;
const OUTPUT_BYTES = 8 * 1024;

/** A supervisor that an earlier release started never answers a dismissal. */
const DISMISSAL_MS = 10_000;

/**
 * Starts the command, or attaches to it, and waits for its end.
 * @throws MachineryError if the supervisor or its spool fails. Calling again is safe.
 */
export function runCommand(spec: CommandSpec, options: RunOptions = {}): Promise<CommandEnd> {
  return startThen(spec, options, QUICK_MS, () => waitForCommand(spec.spool, options));
}

/** Like `runCommand`, but leaves the command running once it is `waitMs` old, whoever started it. */
export function runCommandFor(
  spec: CommandSpec,
  waitMs: number,
  options: RunOptions,
): Promise<CommandEnd | { kind: 'running' }> {
  return startThen(spec, options, Math.min(QUICK_MS, waitMs), () => {
    const until = (launchedAt(spec.spool) ?? Date.now()) + waitMs;
    return follow(spec.spool, options, () =>
      Date.now() >= until && !options.signal?.aborted ? { kind: 'running' as const } : undefined,
    );
  });
}

async function startThen<Outcome>(
  spec: CommandSpec,
  options: RunOptions,
  quickMs: number,
  wait: () => Promise<Outcome>,
): Promise<Outcome | CommandEnd> {
  const { signal } = options;
  try {
    if (options.begunBeforeReboot) forbidStart(spec.spool, 'end interrupted');
    else if (!signal?.aborted) await startCommand(spec, quickMs, signal);
    return await wait();
  } catch (error) {
    if (!signal?.aborted) throw asMachineryError(error);
    return stopCommand(spec.spool);
  }
}

/**
 * Resolves once the command is claimed, by this call's supervisor or an earlier one. For `quickMs`, or until the
 * signal, it first waits for the supervisor to end: most do so soon, and then nobody has to watch the spool.
 * @throws MachineryError if no supervisor could start. The command has then not run.
 */
export async function startCommand(
  spec: CommandSpec,
  quickMs: number = 0,
  signal?: AbortSignal,
): Promise<void> {
  const isClaimed = (): boolean => readState(spec.spool).claimed;
  const gone = new AbortController();
  let launched: Promise<void>;
  try {
    if (readState(spec.spool).claimed) return;
    createSpool(spec.spool);
    const leave = (reason: unknown): void => gone.abort(reason);
    launched = launchSupervisor(spec)
      .then((reason) => {
        // If the supervisor was killed, this records it, which wakes whoever waits.
        commandState(spec.spool);
        return reason;
      })
      .then(leave, leave);
  } catch (error) {
    throw asMachineryError(error);
  }
  if (quickMs > 0) await waitBriefly(launched, quickMs, signal);
  await watchSpool(spec.spool, () => isClaimed() || undefined, gone.signal).catch((error: unknown) => {
    if (!isClaimed()) throw asMachineryError(error);
  });
}

/** Waits for the end. A command whose spool is empty or gone counts as `interrupted`. */
export function waitForCommand(spool: string, options: WaitOptions = {}): Promise<CommandEnd> {
  return follow<never>(spool, options, () => undefined);
}

function follow<Early>(
  spool: string,
  { signal, onOutput, mask }: WaitOptions,
  whileRunning: () => Early | undefined,
): Promise<CommandEnd | Early> {
  let offset = 0;
  let readAt = performance.now();
  const command = trackCommand(spool);
  const output = outputPath(spool);
  const hasNews = (): boolean =>
    whileRunning() !== undefined || (onOutput !== undefined && sizeOf(output) > offset);
  return watchSpool<CommandEnd | Early>(
    spool,
    async () => {
      const state = command.state();
      const isDue = performance.now() - readAt >= OUTPUT_EVERY_MS || (state.kind !== 'running' && offset > 0);
      if (onOutput && isDue) {
        offset = await forwardOutput(spool, offset, onOutput, mask);
        readAt = performance.now();
      }
      if (state.kind === 'running') return whileRunning();
      if (state.kind !== 'unstarted') return state;
      signal?.throwIfAborted();
      forbidStart(spool, 'end interrupted');
      return undefined;
    },
    signal,
    { hasNews },
  ).finally(command.close);
}

/** A fault is left for whoever reads the file to report. */
function sizeOf(path: string): number {
  try {
    return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  } catch {
    return Infinity;
  }
}

/**
 * As `commandState`, for whoever watches a command to its end. If its spool is deleted, as with the home, nobody could
 * stop the command later, so it is stopped now. If the spool was only moved, the command goes on for the next worker.
 */
export function trackCommand(spool: string): { state(): CommandState; close(): void } {
  let seen: { file: number; supervisor: ProcessIdentity | undefined; isHeld: boolean } | undefined;
  return {
    state() {
      const state = commandState(spool);
      if (state.kind === 'running' && !seen) {
        const file = openSync(statePath(spool), 'r');
        const isHeld = readFileSync(file, 'utf8').startsWith('hold');
        seen = { file, isHeld, supervisor: readState(spool).supervisor };
      }
      if (state.kind !== 'unstarted' || !seen) return state;
      if (fstatSync(seen.file).nlink > 0) return { kind: 'running' };
      // After `holdSpool` the recorded process is a worker, not a supervisor, and must not be signalled.
      if (!seen.isHeld) signalGroup(seen.supervisor, 'SIGUSR1');
      return { kind: 'interrupted' };
    },
    close: () => seen && closeSync(seen.file),
  };
}

/**
 * Ends the command and all that it started, or keeps it from ever starting. If it had already ended, that end
 * is returned, and what it left running is stopped soon after.
 */
export async function stopCommand(spool: string): Promise<CommandEnd> {
  try {
    createSpool(spool);
    appendState(spool, 'stop');
    return await watchSpool(spool, () => {
      const state = commandState(spool);
      if (state.kind === 'unstarted') return { kind: 'interrupted' };
      if (state.kind !== 'running') return state;
      // On every round, since a shell can miss a signal that comes just as it begins to wait.
      signalGroup(readState(spool).supervisor, 'SIGUSR1');
      return undefined;
    });
  } catch (error) {
    throw asMachineryError(error);
  }
}

/** Ends what a command that has exited left running with `&`, and waits for that. Its daemons go on. */
export async function dismissLeftovers(spool: string): Promise<void> {
  const mayHaveLeftovers = (): boolean => {
    const { end, group, supervisor, dismissed } = readState(spool);
    return Boolean(end?.kind === 'exited' && group && !dismissed && supervisor && isAlive(supervisor));
  };
  if (!mayHaveLeftovers()) return;
  appendState(spool, 'dismiss');
  const until = Date.now() + DISMISSAL_MS;
  await watchSpool(spool, () => !mayHaveLeftovers() || Date.now() > until || undefined);
}

/** If the supervisor has died without an end, this records `interrupted` and kills the orphaned command. */
export function commandState(spool: string): CommandState {
  const { claimed, supervisor, end } = readState(spool);
  if (!claimed) return { kind: 'unstarted' };
  if (end && end.kind !== 'interrupted') return end;
  if (!end && supervisor && isAlive(supervisor)) return { kind: 'running' };
  // If the supervisor wrote its end just before it went, that line comes first and wins.
  if (!end) appendState(spool, 'end interrupted');
  const settled = readState(spool);
  if (settled.end && settled.end.kind !== 'interrupted') return settled.end;
  signalGroup(settled.group, 'SIGKILL');
  return { kind: 'interrupted' };
}

/** Frees the input and output. The state stays, so that a worker that wakes up late cannot run the command again. */
export async function releaseSpool(spool: string): Promise<void> {
  const names = (existsSync(spool) && unlessMissing(() => readdirSync(spool))) || [];
  if (names.length > 0) forbidStart(spool, 'stop');
  for (const name of names.filter((one) => /^(stdin|stdout|stderr|script|report|tree|diff)\b/.test(one))) {
    const path = join(spool, name);
    if (sizeOf(path) > MAX_BLOCKING_BYTES) await rm(path, { force: true });
    else unlessMissing(() => unlinkSync(path));
  }
}

function unlessMissing<Result>(act: () => Result): Result | undefined {
  try {
    return act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return undefined;
  }
}

function forbidStart(spool: string, line: 'stop' | 'end interrupted'): void {
  if (readState(spool).claimed) return;
  createSpool(spool);
  appendState(spool, line);
}

async function forwardOutput(
  spool: string,
  from: number,
  onOutput: (text: string) => void,
  mask?: Mask,
): Promise<number> {
  let slice = await readOutput(spool, { offset: from, maxBytes: OUTPUT_BYTES, mask });
  if (slice.totalBytes - from > OUTPUT_BYTES) {
    slice = await readOutput(spool, {
      offset: slice.totalBytes - OUTPUT_BYTES,
      maxBytes: OUTPUT_BYTES,
      mask,
    });
  }
  if (slice.text) onOutput(slice.text);
  return slice.nextOffset;
}

function signalGroup(leader: ProcessIdentity | undefined, signal: NodeJS.Signals): void {
  if (!leader || !isAlive(leader)) return;
  try {
    process.kill(-leader.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function asMachineryError(cause: unknown): MachineryError {
  if (cause instanceof MachineryError) return cause;
  return new MachineryError(`The command's supervisor failed: ${messageOf(cause)}`, { cause });
}
