import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { type CommandSpec, stopCommand } from '../../src/processes/command.js';
import { identify, isAlive } from '../../src/processes/identity.js';
import { readOutput } from '../../src/processes/output.js';
import { readState } from '../../src/processes/state.js';
import { scratch } from '../support/scratch.js';

/** A bash command in a scratch folder. Whatever it leaves running is ended with the test. */
export function command(script: string, overrides: Partial<CommandSpec> = {}): CommandSpec {
  const spec = {
    spool: join(scratch(), 'spool'),
    argv: ['bash', '-c', script],
    cwd: scratch(),
    env: { PATH: process.env.PATH! },
    timeoutMs: 50_000,
    maxOutputBytes: 1024 * 1024,
    ...overrides,
  };
  stopAfterTest(spec.spool);
  return spec;
}

export function stopAfterTest(spool: string) {
  onTestFinished(async () => {
    await stopCommand(spool);
    const { supervisor } = readState(spool);
    while (supervisor && isAlive(supervisor)) await new Promise((resolve) => setTimeout(resolve, 10));
  });
}

export async function outputOf({ spool }: { spool: string }, stream: 'stdout' | 'stderr' = 'stdout') {
  return (await readOutput(spool, { stream, maxBytes: 1024 * 1024 })).text;
}

/** Waits until a command has written a pid to this file, and returns a check of whether that process lives. */
export async function processIn(file: string) {
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8').endsWith('\n')).toBe(true);
  const identity = identify(Number(readFileSync(file, 'utf8')));
  return () => identity !== undefined && isAlive(identity);
}

/** Shell text that waits until the test creates the file `go`. */
export const UNTIL_GO = 'until [ -e go ]; do sleep 0.02; done';

/** Starts the command from another Node process, and SIGKILLs that process's group once the command has begun. */
export async function startAndDie(spec: CommandSpec) {
  const script = fileURLToPath(new URL('./starter.ts', import.meta.url));
  const starter = spawn(process.execPath, ['--import', 'tsx', script, JSON.stringify(spec)], {
    detached: true,
    stdio: 'inherit',
  });
  const exited = once(starter, 'exit');
  try {
    await expect.poll(() => readState(spec.spool).group).toBeDefined();
  } finally {
    if (starter.exitCode === null) process.kill(-starter.pid!, 'SIGKILL');
    await exited;
  }
}
