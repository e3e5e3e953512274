import { expect, test } from 'vitest';
import type { HookEntry } from '../../src/config/settings.js';
import { matchingHooks } from '../../src/hooks/match.js';

function hook(more: Partial<HookEntry> = {}): HookEntry {
  return {
    event: 'PreToolUse',
    handler: { type: 'command', command: 'gate' },
    source: { layer: 'user' },
    ...more,
  };
}

test.each([
  [undefined, ['Bash'], true],
  ['', ['Bash'], true],
  ['*', ['Bash'], true],
  ['Edit|Write', ['Write'], true],
  ['Edit, Write', ['Write'], true],
  ['Edit', ['NotebookEdit'], false],
  ['bash', ['Bash'], false],
  ['Task', ['Agent', 'Task'], true],
  ['mcp__db', ['mcp__db__query'], false],
  ['mcp__db__.*', ['mcp__db__query'], true],
  ['Edit$', ['NotebookEdit'], true],
  ['code-reviewer', ['code-reviewer'], true],
])('the matcher %j against %j is %s', (matcher, names, expected) => {
  expect(matchingHooks([hook({ matcher })], 'PreToolUse', { names }).length > 0).toBe(expected);
});

test('only the hooks of the event run, and without a subject all of them', () => {
  const stop = hook({ event: 'Stop', matcher: 'Bash' });
  expect(matchingHooks([hook(), stop], 'Stop')).toEqual([stop]);
});

test('`if` narrows a hook, unless it cannot be tested', () => {
  const hooks = [hook({ if: 'Bash(git *)' })];
  const count = (matchesRule?: (rule: string) => boolean) =>
    matchingHooks(hooks, 'PreToolUse', { names: ['Bash'], matchesRule }).length;
  expect([count((rule) => rule === 'Bash(git *)'), count(() => false), count()]).toEqual([1, 0, 1]);
});

test('a handler that matches twice runs once, in its stricter form', () => {
  const strict = hook({ matcher: 'Bash', onFailure: 'block' });
  expect(matchingHooks([hook(), strict, hook()], 'PreToolUse', { names: ['Bash'] })).toEqual([strict]);
});
