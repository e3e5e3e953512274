import { describe, expect, test } from 'vitest';
import {
  behavior,
  decide,
  grep,
  holdfastHome,
  outside,
  read,
  userHome,
  workspace,
  worktree,
  write,
} from './world.js';

describe('a deny rule on reading', () => {
  test.each([
    ['.env', '.env', true],
    ['.env', 'src/deep/.env', true],
    ['./.env', '.env', true],
    ['.env', '.env.example', false],
    ['.env*', '.env.local', true],
    ['.env', 'links/env', true],
    ['links/env', 'links/env', true],
    ['*.pem', 'secrets/key.pem', true],
    ['**/*.pem', 'key.pem', true],
    ['secrets', 'secrets/key.pem', true],
    ['secrets/', 'secrets/key.pem', true],
    ['lib/**', 'vendor/lib/y.js', true],
    ['/lib/**', 'vendor/lib/y.js', false],
    ['src/deep/**', 'vendor/src/deep/y.js', false],
    ['/src/*.ts', 'src/deep/c.ts', false],
    ['/src/**/c.ts', 'src/deep/c.ts', true],
    ['/src/[ab].ts', 'src/a.ts', true],
    ['/src/[!ab].ts', 'src/a.ts', false],
    ['app/(auth)/**', 'app/(auth)/page.tsx', true],
    ['app/[id]/**', 'app/[id]/page.tsx', true],
    ['odd[z-a', 'odd[z-a', true],
    ['odd[z-a]', 'odd[z-a]', true],
    ['../outside/**', `${outside}/notes.txt`, true],
    ['~/.ssh/**', `${userHome}/.ssh/id_rsa`, true],
    [`/${outside}/**`, 'links/out/notes.txt', true],
    ['//**/id_rsa', `${userHome}/.ssh/id_rsa`, true],
  ])('Read(%s) on %s: %s', (pattern, path, denied) => {
    expect(behavior(read(path), { deny: [`Read(${pattern})`] }) === 'deny').toBe(denied);
  });

  test('also stops every tool that writes there, and a search of that folder', () => {
    const setup = { deny: ['Read(secrets/**)'], mode: 'bypassPermissions' as const };
    const calls = [write('secrets/new'), write('secrets/a.ipynb', 'NotebookEdit'), grep('secrets')];
    expect(calls.map((call) => behavior(call, setup))).toEqual(['deny', 'deny', 'deny']);
    expect(behavior(grep('.'), setup)).toBe('allow');
  });

  test('still holds after the session changed directory', () => {
    expect(behavior(read('.env'), { deny: ['Read(./.env)'], cwd: `${workspace}/src` })).toBe('deny');
  });

  test('starts at the anchor of its source', () => {
    const rules = [
      { text: 'Read(/sub/**)', behavior: 'deny', source: { layer: 'user', anchor: outside } } as const,
    ];
    expect(behavior(read(`${outside}/sub/more.txt`), { settings: { rules } })).toBe('deny');
    expect(behavior(read('sub/more.txt'), { settings: { rules } })).toBe('allow');
  });
});

describe('an allow rule on editing', () => {
  test.each([
    ['/src/**', 'src/deep/new.ts', 'allow'],
    ['lib/**', 'lib/x.js', 'allow'],
    ['lib/**', 'vendor/lib/y.js', 'ask'],
    ['*.ts', 'src/deep/c.ts', 'allow'],
    ['src/*', 'src/deep/c.ts', 'ask'],
    ['./README.md', 'src/README.md', 'ask'],
    ['/src/**', 'src2/a.ts', 'ask'],
    ['/src/**', 'src/../README.md', 'ask'],
    ['/links/**', 'links/out/new.txt', 'ask'],
    ['/links/**', 'links/dangling', 'ask'],
    ['/src/**', 'links/src/a.ts', 'ask'],
    ['**', `${outside}/x`, 'ask'],
    [`/${outside}/**`, `${outside}/x`, 'allow'],
    ['app/(auth)/**', 'app/(auth)/page.tsx', 'allow'],
    ['/.git/**', '.git/config', 'ask'],
  ])('Edit(%s) on %s: %s', (pattern, path, expected) => {
    expect(behavior(write(path), { allow: [`Edit(${pattern})`] })).toBe(expected);
  });

  test('must be written as Edit, while deny and ask rules hold under any file tool’s name', () => {
    expect(behavior(write('src/a.ts'), { allow: ['Write(src/**)'] })).toBe('ask');
    expect(behavior(write('src/a.ts'), { deny: ['Write(src/**)'], mode: 'acceptEdits' })).toBe('deny');
    expect(behavior(grep('src'), { ask: ['Glob(src/**)'] })).toBe('ask');
  });
});

test('a search outside needs a rule that covers every depth', () => {
  expect(behavior(grep(outside), { allow: [`Read(/${outside}/*)`] })).toBe('ask');
  expect(behavior(grep(outside), { allow: [`Read(/${outside}/**)`] })).toBe('allow');
});

test('a new file behind a link that leaves the workspace is outside', () => {
  const decision = decide(write('links/out/new.txt'), { mode: 'acceptEdits' });
  expect(decision.behavior).toBe('ask');
  expect(decision.reason).toContain(`${outside}/new.txt`);
});

test('an additional directory is as open as the workspace', () => {
  expect(behavior(read('links/out/notes.txt'), { workingDirectories: [workspace, outside] })).toBe('allow');
});

test.each([
  '.git/hooks/pre-commit',
  'vendor/.git/config',
  '.GIT/config',
  'links/git/config',
  '.claude/settings.local.json',
  '.claude/worktrees/a/.claude/settings.json',
  '.holdfast/settings.json',
  '.vscode/tasks.json',
  '.mcp.json',
  '.npmrc',
  'src/.envrc',
  'lefthook.yml',
])('%s is protected from acceptEdits, allow rules and grants', (path) => {
  const decision = decide(write(path), { mode: 'acceptEdits', allow: ['Edit'], granted: ['Edit(**)'] });
  expect(decision).toMatchObject({ behavior: 'ask', by: 'protection' });
});

test.each(['.gitignore', '.github/workflows/ci.yml', '.claude/worktrees/a/src/a.ts'])(
  '%s is not protected',
  (path) => {
    expect(behavior(write(path), { mode: 'acceptEdits' })).toBe('allow');
  },
);

describe('Holdfast’s home', () => {
  const open = { mode: 'bypassPermissions' as const, hook: { behavior: 'allow' as const, reason: '' } };

  test.each([
    read(`${holdfastHome}/token`),
    read('links/state/token'),
    grep(holdfastHome),
    read(`${holdfastHome}/outputs/s2/out.txt`),
    write(`${holdfastHome}/outputs/s1/out.txt`),
    write(`${worktree}/src/a.ts`),
  ])('is closed in every mode, even as an additional directory (%#)', (call) => {
    expect(behavior(call, { ...open, workingDirectories: [workspace, holdfastHome] })).toBe('deny');
  });

  test('leaves the session its saved outputs and its own worktree, to which rules anchor', () => {
    const inWorktree = { cwd: worktree, workingDirectories: [worktree], allow: ['Edit(/src/**)'] };
    expect(behavior(read(`${holdfastHome}/outputs/s1/out.txt`))).toBe('allow');
    expect(behavior(write(`${worktree}/src/a.ts`), inWorktree)).toBe('allow');
    expect(behavior('git status && grep -r x .', inWorktree)).toBe('allow');
    expect(behavior(`node ${worktree}/src/a.ts`, { ...inWorktree, ...open })).toBe('allow');
    expect(behavior(write(`${worktree}/.git`), { ...inWorktree, mode: 'acceptEdits' })).toBe('ask');
    expect(behavior('cat ../w2/src/a.ts', { ...inWorktree, ...open })).toBe('deny');
  });
});
