import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { trust } from '../../src/config/trust.js';
import { readFilter } from '../../src/permissions/visibility.js';
import { missing } from '../support/programs.js';
import { PROJECT, rulesOf, USER, world } from './world.js';

const rules = { permissions: { deny: ['Read(/secrets/**)'], allow: ['Bash'] } };

test("from a subfolder, the repository's settings apply and stay anchored to it", () => {
  const { load, at } = world({ [PROJECT]: rules, 'repo/pkg/src/a': '' });
  const settings = load({ trust: true }, 'repo/pkg/src');
  expect(settings.projectRoot).toBe(at('repo'));
  expect(settings.rules.map(({ source }) => source.anchor)).toEqual([at('repo'), at('repo')]);
});

test('a subfolder with settings of its own is the project, and keeps the restrictions from above', () => {
  const { load, at } = world({
    [PROJECT]: rules,
    'repo/pkg/.claude/settings.json': { permissions: { allow: ['Edit'] } },
  });
  const settings = load({ trust: true }, 'repo/pkg');
  expect(settings.projectRoot).toBe(at('repo/pkg'));
  expect(rulesOf(settings)).toEqual(['allow Edit', 'deny Read(/secrets/**)']);
  expect(settings.rules[1]?.source.anchor).toBe(at('repo'));
  expect(settings.notices).toEqual([expect.stringContaining(`permissions.allow in ${at(PROJECT)}`)]);
});

test.each([
  ['Read(./.env)', '.env'],
  ['Read(*.pem)', 'keys/a.pem'],
  ['Read(/secrets/**)', 'secrets/a'],
  ['Read(pkg/private/**)', 'pkg/private/a'],
])("the root's deny of %s guards %s wherever work begins", (rule, file) => {
  const { load, at, holdfastHome } = world({
    [PROJECT]: { permissions: { deny: [rule] } },
    'repo/pkg/.claude/settings.json': {},
    'repo/lib/a': '',
  });
  for (const start of ['repo', 'repo/lib', 'repo/pkg']) {
    const place = { cwd: at(start), workingDirectories: [at(start)], userHome: at('home') };
    const mayRead = readFilter({
      ...place,
      settings: load({}, start),
      mode: 'default',
      holdfastHome,
      ownFolders: [],
      grants: [],
    });
    expect([start, mayRead(at(`repo/${file}`)), mayRead(at('repo/lib/a'))]).toEqual([start, false, true]);
  }
});

test('a submodule keeps the restrictions of the repository around it, but not its trust', () => {
  const { load, at, holdfastHome } = world({
    [PROJECT]: rules,
    'repo/lib/.git': 'gitdir: ../.git/modules/lib\n',
  });
  trust(holdfastHome, at('repo'));
  const settings = load({}, 'repo/lib');
  expect([settings.trusted, rulesOf(settings)]).toEqual([false, ['deny Read(/secrets/**)']]);
});

test('settings above the repository, or above a folder outside of git, are not read', () => {
  const { load } = world({ '.claude/settings.json': rules, 'plain/a': '' });
  expect([load().rules, load({}, 'plain').rules]).toEqual([[], []]);
});

test.each(['home', 'home/notes'])('in %s, a home under git is not a project', (cwd) => {
  const { load, at } = world({ [USER]: rules, 'home/.git/HEAD': '', 'home/notes/a': '' });
  const { projectRoot, rules: loaded, notices } = load({}, cwd);
  expect([projectRoot, loaded.map(({ source }) => source.layer), notices]).toEqual([
    at(cwd),
    ['user', 'user'],
    [],
  ]);
});

describe.skipIf(missing('git'))('a git worktree', () => {
  function withWorktree() {
    const machine = world({
      [PROJECT]: { ...rules, sandbox: { filesystem: { denyWrite: ['lock'] } } },
      'repo/pkg/a': '',
    });
    machine.git('repo', 'init');
    machine.git('repo', 'add', '.');
    machine.git('repo', 'commit', '-m', 'first');
    machine.git('repo', 'worktree', 'add', machine.at('tree'));
    trust(machine.holdfastHome, machine.at('repo'));
    return machine;
  }

  test('takes settings and trust from the original, and anchors paths to itself', () => {
    const { load, at, write } = withWorktree();
    write({ 'tree/.claude/settings.json': { permissions: { allow: ['Edit'] } } });
    expect(load({}, 'tree')).toMatchObject({
      projectRoot: at('repo'),
      trusted: true,
      sandbox: { denyWrite: [at('tree/lock')] },
    });
    expect(rulesOf(load({}, 'tree'))).toEqual(['deny Read(/secrets/**)', 'allow Bash']);
    expect(load({}, 'tree').rules[0]?.source).toEqual({ layer: 'project', file: at(PROJECT) });
    expect(load({}, 'tree/pkg').rules[0]?.source.anchor).toBe(at('tree'));
  });

  test('cannot be imitated to borrow trust', () => {
    const { load, at, write } = withWorktree();
    write({
      'copied/.git': readFileSync(at('tree/.git')),
      'forged/.git': 'gitdir: meta\n',
      'forged/meta/commondir': at('repo/.git'),
      'forged/meta/gitdir': at('forged/.git'),
    });
    for (const cwd of ['copied', 'forged'])
      expect(load({}, cwd)).toMatchObject({ projectRoot: at(cwd), trusted: false });
  });
});
