import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { optionsSchema } from '../../src/config/options.js';
import { missing } from '../support/programs.js';
import { command, firing } from './firing.js';

const GATE = '#!/bin/sh\nread -r event\ncase $event in *touch*) echo "No touching" >&2; exit 2;; esac\n';
/** Notes that it ran, then waits for the test to create `go`. */
const HELD = 'echo run >> runs; until [ -e go ]; do sleep 0.05; done';
const read = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

describe('scripts written for Claude Code', () => {
  test('a shell gate denies what it dislikes and passes the rest', async () => {
    const gate = [command('"$CLAUDE_PROJECT_DIR"/gate.sh')];
    const denied = await firing({ 'gate.sh': GATE }).fire('PreToolUse', gate);
    expect(denied.opinion).toEqual({ behavior: 'deny', reason: 'No touching' });
    const passed = await firing({ 'gate.sh': GATE }).fire('PreToolUse', gate, {
      tool_input: { command: 'ls' },
    });
    expect(passed).toEqual({ context: [], notices: [] });
  });

  test.skipIf(missing('python3'))('a Python hook rewrites the input', async () => {
    const script = `import json, sys
event = json.load(sys.stdin)
print(json.dumps({"hookSpecificOutput": {
    "hookEventName": event["hook_event_name"],
    "permissionDecision": "allow",
    "permissionDecisionReason": None,
    "updatedInput": {"command": event["tool_input"]["command"] + " é"}}}, indent=2))
`;
    const outcome = await firing({ 'h.py': script }).fire('PreToolUse', [command('python3 h.py')]);
    expect(outcome).toMatchObject({ opinion: { behavior: 'allow' }, updatedInput: { command: 'touch m é' } });
  });

  test('a Node hook redacts a result', async () => {
    const script = `const event = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
const stdout = event.tool_response.stdout.replace(/=.*/, '=***');
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput: { stdout } } }));`;
    const outcome = await firing({ 'h.cjs': script }).fire('PostToolUse', [command('node h.cjs')]);
    expect(outcome.updatedOutput).toEqual({ stdout: 'key=***' });
  });
});

describe('where a hook runs', () => {
  test('it gets the event, the project, and no secrets', async () => {
    const { fire, inputFor, host, at, project } = firing();
    Object.assign(host.env, { ANTHROPIC_API_KEY: 'dummy', CLAUDE_ENV_FILE: '/inherited', MINE: 'kept' });
    const fields = { cwd: at('pkg'), prompt: `'"$(touch m)\n${'long'.repeat(100_000)}` };
    const show =
      'cat > event; echo "$CLAUDE_PROJECT_DIR|$CLAUDECODE|$MINE|$ANTHROPIC_API_KEY|$CLAUDE_ENV_FILE"';
    expect((await fire('UserPromptSubmit', [command(show)], fields)).context).toEqual([
      `${project}|1|kept||`,
    ]);
    expect(JSON.parse(read(at('pkg/event')))).toEqual(inputFor('UserPromptSubmit', fields));
  });

  test('SessionStart can leave exports for later commands', async () => {
    const { fire, host } = firing();
    await fire('SessionStart', [command('echo "export A=1" >> "$CLAUDE_ENV_FILE"')]);
    expect(read(host.envFile ?? '')).toBe('export A=1\n');
  });

  test.each(['pkg', 'removed'])(
    'after a cd to %s, the quoted and args forms find the script',
    async (cwd) => {
      const { fire, at, runs } = firing({ 'h.sh': GATE });
      const direct = {
        handler: { type: 'command' as const, command: '${CLAUDE_PROJECT_DIR}/h.sh', args: [] },
      };
      await fire('PreToolUse', [command('"$CLAUDE_PROJECT_DIR/h.sh"'), direct], { cwd: at(cwd) });
      expect(runs.map(({ message }) => message)).toEqual(['No touching', 'No touching']);
    },
  );

  test('an unquoted project folder with a space fails aloud, with the remedy', async () => {
    const { fire, runs } = firing({ 'h.sh': GATE });
    const { notices, opinion } = await fire('PreToolUse', [command('$CLAUDE_PROJECT_DIR/h.sh')]);
    expect([opinion, notices]).toEqual([
      undefined,
      [expect.stringMatching(/exited with 127.*"\$CLAUDE_PROJECT_DIR" in quotes/s)],
    ]);
    expect(runs).toMatchObject([{ status: 'failed', exitCode: 127, message: notices[0] }]);
  });

  test('`shell` chooses the shell', async () => {
    const handler = { type: 'command' as const, shell: 'bash', command: 'a=(x y); echo ${a[1]}' };
    expect((await firing().fire('SessionStart', [{ handler }])).context).toEqual(['y']);
  });
});

describe('limits', () => {
  test('a hook that hangs times out', async () => {
    const outcome = await firing().fire('PreToolUse', [
      command('sleep 60', { timeoutSeconds: 0.2, onFailure: 'block' }),
    ]);
    expect(outcome.opinion).toEqual({
      behavior: 'deny',
      reason: expect.stringContaining('timed out after 0.2 s'),
    });
  });

  test('output without bound is a failure', async () => {
    const { notices } = await firing().fire('SessionStart', [command('head -c 20000000 /dev/zero')]);
    expect(notices).toEqual([expect.stringContaining('bytes of its output')]);
  });

  test('hooks run together up to the limit', async () => {
    const { fire, at, runs } = firing({}, { options: { ...optionsSchema.parse({}), maxParallelHooks: 2 } });
    const hooks = [command(`${HELD}; touch done`), command(`${HELD}; touch done #`), command('test -e done')];
    const outcome = fire('Stop', hooks);
    await expect.poll(() => read(at('runs'))).toBe('run\nrun\n');
    writeFileSync(at('go'), '');
    await outcome;
    expect(runs.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok']);
  });

  test('an async hook is not awaited and decides nothing, but its failure is logged', async () => {
    const { fire, at, runs } = firing();
    const hook = { handler: { type: 'command' as const, command: `${HELD}; exit 1`, async: true } };
    expect(await fire('PreToolUse', [hook])).toEqual({ context: [], notices: [] });
    writeFileSync(at('go'), '');
    await expect.poll(() => runs.map(({ status }) => status)).toEqual(['started', 'failed']);
  });
});

describe('running once', () => {
  test('a hook outlives a killed worker, and the retry gets its answer', async () => {
    const { fire, host, at, entriesFor, inputFor } = firing();
    const hooks = [command(`${HELD}; echo "no from $$" >&2; exit 2`, { timeoutSeconds: 50 })];
    const module = new URL('../../src/hooks/run-hooks.ts', import.meta.url).href;
    const script = `import { runHooks } from '${module}';
      const [hooks, input, host] = JSON.parse(process.argv[1]);
      await runHooks(hooks, input, { ...host, signal: new AbortController().signal, report() {} });`;
    const args = JSON.stringify([entriesFor('PreToolUse', hooks), inputFor('PreToolUse'), host]);
    const worker = execa('node', ['--import', 'tsx', '--input-type=module', '-e', script, args], {
      reject: false,
    });
    onTestFinished(() => void worker.kill('SIGKILL'));
    await expect.poll(() => read(at('runs'))).toBe('run\n');
    worker.kill('SIGKILL');
    await worker;

    const retries = Promise.all([fire('PreToolUse', hooks), fire('PreToolUse', hooks)]);
    writeFileSync(at('go'), '');
    const [first, second] = await retries;
    expect(first.opinion).toEqual({ behavior: 'deny', reason: expect.stringMatching(/^no from \d+$/) });
    expect([second, await fire('PreToolUse', hooks), read(at('runs'))]).toEqual([first, first, 'run\n']);
  });

  test.each([
    ['PreToolUse', 'deny'],
    ['PermissionRequest', undefined],
  ] as const)('after a reboot a %s hook is not started, and its opinion is %s', async (event, behavior) => {
    const { fire, at, runs } = firing({}, { begunBeforeReboot: true });
    const outcome = await fire(event, [command('touch ran')]);
    expect([outcome.interrupted, outcome.opinion?.behavior, existsSync(at('ran'))]).toEqual([
      true,
      behavior,
      false,
    ]);
    expect(runs).toMatchObject([{ status: 'interrupted' }]);
  });

  test('cancelling stops a hook, which then blocks', async () => {
    const cancel = new AbortController();
    const { fire, at } = firing({}, { signal: cancel.signal });
    const outcome = fire('PreToolUse', [command(HELD, { timeoutSeconds: 50 })]);
    await expect.poll(() => read(at('runs'))).toBe('run\n');
    cancel.abort();
    expect(await outcome).toMatchObject({ interrupted: true, opinion: { behavior: 'deny' } });
  });
});
