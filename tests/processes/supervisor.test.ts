import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  commandState,
  runCommand,
  startCommand,
  stopCommand,
  waitForCommand,
} from '../../src/processes/command.js';
import { isAlive } from '../../src/processes/identity.js';
import { outputPath, readOutput } from '../../src/processes/output.js';
import { findProgram } from '../../src/processes/programs.js';
import { readState } from '../../src/processes/state.js';
import { scratch } from '../support/scratch.js';
import { command, outputOf, processIn, startAndDie, UNTIL_GO } from './supervised.js';

// in-bash.test.ts runs this file again without Perl.
const isPerl = process.platform === 'linux' && findProgram('perl') !== undefined;
const SUPERVISOR = isPerl ? 'supervisor.pl' : 'supervisor.sh';
const COLLECTOR = isPerl ? SUPERVISOR : 'cat -u';

const SUCCESS = { kind: 'exited', exitCode: 0 };

/** The live processes of the supervisor's session: itself, its collectors and the command. */
function session({ spool }: { spool: string }) {
  const { pid } = readState(spool).supervisor!;
  return execFileSync('ps', ['-A', '-ww', '-o', 'sid=,pid=,state=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([sid, , state]) => Number(sid) === pid && state !== 'Z')
    .map(([, member, , ...args]) => ({ pid: Number(member), args: args.join(' ') }));
}

it.runIf(isPerl)('ends a command whose spool is deleted while nobody watches it', async () => {
  const spec = command('sleep 600');
  await startCommand(spec);
  await expect.poll(() => readState(spec.spool).group).toBeDefined();
  const { supervisor, group } = readState(spec.spool);
  rmSync(spec.spool, { recursive: true });
  await expect.poll(() => [supervisor!, group!].filter(isAlive)).toEqual([]);
});

describe('what the command gets', () => {
  it('is exactly the given environment, however odd', async () => {
    const trap = join(scratch({ 'trap.sh': 'exit 9' }), 'trap.sh');
    const env = {
      PATH: '/nowhere',
      BASH_ENV: trap,
      SHELLOPTS: 'noexec',
      'BASH_FUNC_read%%': '() { exit 9; }',
      "a.b 'c\\": 'two\nlines $HOME ${HF0} \\ "',
      '-i': '',
      spool: 'é',
    };
    const spec = command('', { argv: ['/usr/bin/env', '-0'], env });
    expect(await runCommand(spec)).toEqual(SUCCESS);
    expect(await outputOf(spec)).toBe(
      Object.entries(env)
        .map(([name, value]) => `${name}=${value}\0`)
        .join(''),
    );
  });

  it("is in no process's arguments", async () => {
    const spec = command('echo $$ > pid; sleep 40', { env: { PATH: process.env.PATH!, KEY: 'dummy-value' } });
    await startCommand(spec);
    await processIn(join(spec.cwd, 'pid'));
    expect(JSON.stringify(session(spec))).toContain(SUPERVISOR);
    expect(JSON.stringify(session(spec))).not.toContain('dummy-value');
  });

  it('has no ignored signals and no limit on the size of its own files', async () => {
    const spec = command('trap -p; head -c 5000 /dev/zero > big; yes | head -1', { maxOutputBytes: 1024 });
    await runCommand(spec);
    expect(await outputOf(spec)).toBe('y\n');
    expect(statSync(join(spec.cwd, 'big')).size).toBe(5000);
  });

  it.runIf(process.platform === 'linux')(
    "has no blocked signal, and none of the supervisor's files",
    async () => {
      const signals = command('', { argv: ['grep', '-E', '^Sig(Blk|Ign)', '/proc/self/status'] });
      const files = command('for fd in {0..199}; do [ ! -e /dev/fd/$fd ] || echo $fd; done', { script: '' });
      await Promise.all([runCommand(signals), runCommand(files)]);
      expect(await outputOf(signals)).toMatch(/^SigBlk:\s0+\nSigIgn:\s0+\n$/);
      expect(await outputOf(files)).toBe('0\n1\n2\n198\n199\n');
    },
  );

  it('may be a program with "=" in its path, and arguments that stay text', async () => {
    const program = join(scratch(), 'a=b');
    writeFileSync(program, '#!/bin/sh\nprintf "[%s]" "$@"', { mode: 0o755 });
    const spec = command('', { argv: [program, '', '$HOME *', '-S'] });
    await runCommand(spec);
    expect(await outputOf(spec)).toBe('[][$HOME *][-S]');
  });

  it.each([
    ['program', { argv: ['no-such-program'] }, 127, 'no-such-program'],
    ['directory', { cwd: '/no/such/folder' }, 126, '/no/such/folder does not exist'],
    ['argument size', { argv: ['echo', 'x'.repeat(3_000_000)] }, 126, 'longer than the system allows'],
    ['variable', { env: { A: '\0' } }, 126, 'NUL'],
  ])('is a clear result if the %s is wrong', async (_name, overrides, exitCode, text) => {
    const spec = command('true', { ...overrides, separateStderr: true });
    expect(await runCommand(spec)).toEqual({ kind: 'exited', exitCode });
    expect(await outputOf(spec, 'stderr')).toContain(text);
  });
});

describe('output', () => {
  it('is merged in order, also when the command opens /dev/stderr', async () => {
    const spec = command('echo 1; echo 2 >&2; echo 3 > /dev/stderr; echo 4');
    await runCommand(spec);
    expect(await outputOf(spec)).toBe('1\n2\n3\n4\n');
  });

  it('is kept apart on request', async () => {
    const spec = command('echo out; echo err >&2; sleep 40 &', { separateStderr: true });
    await runCommand(spec);
    expect([await outputOf(spec), await outputOf(spec, 'stderr')]).toEqual(['out\n', 'err\n']);
  });

  it('is whole although the collector is held up when the shell exits', async () => {
    const spec = command(`echo $$ > pid; sleep 40 & ${UNTIL_GO}; echo last`);
    await startCommand(spec);
    const shellLives = await processIn(join(spec.cwd, 'pid'));
    const findCollector = () => session(spec).find(({ args }) => args.includes(COLLECTOR));
    await expect.poll(findCollector).toBeDefined();
    const { pid } = findCollector()!;
    process.kill(pid, 'SIGSTOP');
    try {
      writeFileSync(join(spec.cwd, 'go'), '');
      await expect.poll(shellLives).toBe(false);
      await expect(waitForCommand(spec.spool, { signal: AbortSignal.timeout(300) })).rejects.toThrow();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    expect(await waitForCommand(spec.spool)).toEqual(SUCCESS);
    expect(await outputOf(spec)).toBe('last\n');
  });

  it('does not hold up the end when something left running never pauses', async () => {
    const spec = command('echo up; yes &', { maxOutputBytes: 64 * 1024 * 1024 });
    expect(await runCommand(spec)).toEqual(SUCCESS);
  });

  it.each([
    [2048, false],
    [2049, true],
    [3_000_000, true],
  ])('of %i bytes is capped while the command goes on', async (size, dropped) => {
    const spec = command(`head -c ${size} /dev/zero && exit 5`, { maxOutputBytes: 2048 });
    expect(await runCommand(spec)).toEqual({ kind: 'exited', exitCode: 5 });
    expect(await readOutput(spec.spool, { maxBytes: 4 })).toMatchObject({ totalBytes: 2048, dropped });
  });

  it.skipIf(!existsSync('/dev/full'))('is reported as lost when the disk is full', async () => {
    const spec = command('seq 100000 && exit 5');
    mkdirSync(spec.spool);
    symlinkSync('/dev/full', outputPath(spec.spool));
    expect(await runCommand(spec)).toEqual({ kind: 'exited', exitCode: 5 });
    expect(await readOutput(spec.spool, { maxBytes: 4 })).toMatchObject({ dropped: true, loss: 'unwritten' });
  });
});

describe('the end', () => {
  it.each([
    ['true', 0],
    ['kill -KILL $$', 137],
    ['kill 0', 143],
  ])('of `%s` is %i, and leaves no process behind', async (script, exitCode) => {
    const spec = command(script);
    expect(await runCommand(spec)).toEqual({ kind: 'exited', exitCode });
    await expect.poll(() => session(spec)).toEqual([]);
  });

  it('comes at the deadline, also for a group of its own and for a process that ignores TERM', async () => {
    const spec = command('timeout 40 sleep 40 & trap "" TERM; sleep 40 | cat', { timeoutMs: 500 });
    expect(await runCommand(spec)).toEqual({ kind: 'timeout' });
    await expect.poll(() => session(spec)).toEqual([]);
  });

  it('gives the command time to clean up', async () => {
    const spec = command('trap "echo tidied; exit" TERM; echo $$ > pid; sleep 40 & wait');
    await startCommand(spec);
    await processIn(join(spec.cwd, 'pid'));
    await stopCommand(spec.spool);
    expect(await outputOf(spec)).toBe('tidied\n');
  });

  it('does not come when the command is only suspended', async () => {
    const spec = command(
      '(sleep 0.1; while kill -CONT $$; do sleep 0.05; done) 2>/dev/null & kill -STOP $$; exit 6',
    );
    expect(await runCommand(spec)).toEqual({ kind: 'exited', exitCode: 6 });
  });

  it('lets what is left running go on, until a stop', async () => {
    const spec = command(`(${UNTIL_GO}; echo later > file; sleep 40) >/dev/null 2>&1 &`);
    expect(await runCommand(spec)).toEqual(SUCCESS);
    writeFileSync(join(spec.cwd, 'go'), '');
    await expect.poll(() => readFileSync(join(spec.cwd, 'file'), 'utf8')).toBe('later\n');
    await stopCommand(spec.spool);
    await expect.poll(() => session(spec)).toEqual([]);
  });

  it('keeps the cap and the deadline of a background `yes` with no worker alive', async () => {
    const spec = command('yes &', { timeoutMs: 1500, maxOutputBytes: 4096 });
    await startAndDie(spec);
    await expect.poll(() => session(spec)).toEqual([]);
    expect(statSync(outputPath(spec.spool)).size).toBe(4096);
    expect(commandState(spec.spool)).toEqual(SUCCESS);
  });

  it('times a command out with no worker alive', async () => {
    const spec = command('sleep 40', { timeoutMs: 1000 });
    await startAndDie(spec);
    await expect.poll(() => session(spec)).toEqual([]);
    expect(commandState(spec.spool)).toEqual({ kind: 'timeout' });
  });
});
