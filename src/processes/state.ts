// A spool's `state` file is a log that the supervisor and any number of workers append to. Each line is one
// atomic write. All of them fit in the disk block that the claim took, so a full disk cannot lose the end.
//
//   claim BOOT PID START    a supervisor wants the command; only the file's first line wins
//   hold BOOT PID START     in its place: the work runs inside this worker, which must never be signalled
//   group PID START         the leader of the command's process group
//   capped STREAM           output went past the cap
//   unwritten STREAM        output could not be written
//   stop                    a worker wants it ended; as the first line, it keeps it from starting
//   end KIND [CODE]         the first of these is the outcome
//   dismiss, dismissed      a worker wants what the ended command left running ended, daemons apart; and that is done
import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { identify, type ProcessIdentity } from './identity.js';

export type CommandEnd =
  { kind: 'exited'; exitCode: number } | { kind: 'timeout' } | { kind: 'stopped' } | { kind: 'interrupted' };

export type Stream = 'stdout' | 'stderr';

/** Why output is missing: it went past the cap, or the disk refused it. */
export type Loss = 'capped' | 'unwritten';

export interface SpoolState {
  /** Once true, no further supervisor can start the command. */
  claimed: boolean;
  supervisor?: ProcessIdentity;
  group?: ProcessIdentity;
  end?: CommandEnd;
  dismissed?: boolean;
  losses: Partial<Record<Stream, Loss>>;
}

export function statePath(spool: string): string {
  return join(spool, 'state');
}

/** Creates the spool with an empty state, unless it has one. */
export function createSpool(spool: string): void {
  mkdirSync(spool, { recursive: true, mode: 0o700 });
  appendFileSync(statePath(spool), '');
}

/** Claims the spool for work in this process, which must watch for an end that another process gives it. */
export function holdSpool(spool: string): void {
  const { boot, pid, startedAt } = identify(process.pid) as ProcessIdentity;
  createSpool(spool);
  appendState(spool, `hold ${boot} ${pid} ${startedAt}`);
}

export function appendState(spool: string, line: string): void {
  appendFileSync(statePath(spool), `${line}\n`);
}

export function readState(spool: string): SpoolState {
  // What follows the last line end is still being written, or was torn by a power cut.
  const lines = readLog(spool).split('\n').slice(0, -1);
  const state: SpoolState = { claimed: lines.length > 0, losses: {} };
  const [, how, boot, owner] = /^(claim|hold) (\S+) (.+)$/.exec(lines[0] ?? '') ?? [];
  if (boot && owner) state.supervisor = parseIdentity(boot, owner);
  if (lines[0] === 'stop') state.end = { kind: 'stopped' };
  for (const line of lines) {
    const [, word, rest = ''] = /^(\w+) (.+)$/.exec(line) ?? [];
    if (word === 'group' && boot) state.group = parseIdentity(boot, rest);
    if (word === 'capped' || word === 'unwritten') state.losses[rest as Stream] = word;
    // Ended at once, so whoever asked for the stop has nothing left to signal.
    if (how === 'hold' && line === 'stop') state.end ??= { kind: 'stopped' };
    if (line === 'dismissed') state.dismissed = true;
    if (word === 'end') state.end ??= parseEnd(rest);
  }
  return state;
}

function readLog(spool: string): string {
  try {
    // An error costs far more than asking.
    const path = statePath(spool);
    return statSync(path, { throwIfNoEntry: false })?.size ? readFileSync(path, 'utf8') : '';
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    throw error;
  }
}

function parseIdentity(boot: string, text: string): ProcessIdentity | undefined {
  const [, pid, startedAt] = /^(\d+) (.+)$/.exec(text) ?? [];
  // To `kill`, the groups 0 and 1 mean "mine" and "everyone".
  return startedAt && Number(pid) > 1 ? { boot, pid: Number(pid), startedAt: startedAt.trim() } : undefined;
}

function parseEnd(text: string): CommandEnd {
  if (text === 'timeout' || text === 'stopped') return { kind: text };
  const code = /^exited (\d+)$/.exec(text)?.[1];
  return code === undefined ? { kind: 'interrupted' } : { kind: 'exited', exitCode: Number(code) };
}
