import { describe, expect, test } from 'vitest';
import { hookOn, LOCAL, MANAGED, PROJECT, rulesOf, USER, world } from './world.js';

const saying = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));
const run = (command: string) => ({ type: 'command', command });

describe('rules', () => {
  test('an invalid rule in a file is reported with its place; a deny stays and an allow goes', () => {
    const { load, at } = world({
      [USER]: { permissions: { deny: ['Bash(rm) x'], allow: ['Bash(ls) x', 'Bash(git * main)'] } },
    });
    expect(rulesOf(load())).toEqual(['deny Bash(rm) x', 'allow Bash(git * main)']);
    expect(load().notices).toEqual(
      saying(`${at(USER)}:4:7: invalid deny rule`, 'invalid allow rule "Bash(ls) x"', 'wildcard'),
    );
  });

  test('an invalid rule in a flag is refused', () => {
    expect(() => world().load({ deny: ['Bash(ls) x'] })).toThrow('--deny "Bash(ls) x" is invalid');
  });

  test('managed settings can shut out all other rules but --deny and --ask', () => {
    const settings = world({
      [MANAGED]: { allowManagedPermissionRulesOnly: true, permissions: { allow: ['Grep'] } },
      [USER]: { permissions: { allow: ['Bash'] } },
    }).load({ allow: ['Edit'], deny: ['Glob'] });
    expect(rulesOf(settings)).toEqual(['allow Grep', 'deny Glob']);
    expect(settings).toMatchObject({
      managedRulesOnly: true,
      notices: saying('allowManagedPermissionRulesOnly'),
    });
  });

  test('no other file can use a managed switch', () => {
    const settings = world({
      [LOCAL]: { allowManagedPermissionRulesOnly: true },
      [USER]: { permissions: { deny: ['Bash'] } },
    }).load({ trust: true });
    expect([rulesOf(settings), settings.notices]).toEqual([['deny Bash'], saying('only managed settings')]);
  });
});

describe('modes', () => {
  const mode = (defaultMode?: string) => ({ permissions: { defaultMode } });

  test.each([
    [undefined, 'acceptEdits', true, 'acceptEdits'],
    [undefined, 'acceptEdits', false, undefined],
    ['acceptEdits', 'plan', false, 'plan'],
    ['plan', 'manual', false, 'plan'],
    ['plan', 'manual', true, 'default'],
    [undefined, 'auto', true, undefined],
    ['auto', 'bypassPermissions', true, 'auto'],
    ['plan', 'nonsense', true, 'plan'],
  ])('user %s and project %s, trusted %s, give %s', (user, project, trust, expected) => {
    const settings = world({ [USER]: mode(user), [PROJECT]: mode(project) }).load({ trust });
    expect(settings.defaultMode).toBe(expected);
    expect(settings.notices).toHaveLength(expected === project.replace('manual', 'default') ? 0 : 1);
  });

  test('even an untrusted file can disable a mode, for flags and defaults alike', () => {
    const { load } = world({
      [USER]: mode('bypassPermissions'),
      [PROJECT]: { permissions: { disableBypassPermissionsMode: 'disable', disableAutoMode: 'disable' } },
    });
    expect(load().defaultMode).toBeUndefined();
    expect(() => load({ mode: 'bypassPermissions' })).toThrow('disableBypassPermissionsMode');
    expect(() => load({ mode: 'auto' })).toThrow('disableAutoMode');
  });
});

test('env never supplies a model key or address', () => {
  const settings = world({
    [USER]: { env: { ANTHROPIC_API_KEY: 'dummy', OPENAI_BASE_URL: 'http://x.test', DEBUG: true } },
  }).load();
  expect(settings.env).toEqual({ DEBUG: 'true' });
  expect(settings.notices).toEqual(
    saying('env.ANTHROPIC_API_KEY is ignored', 'env.OPENAI_BASE_URL is ignored'),
  );
});

test('only the host of a model address is kept, and none of an untrusted project', () => {
  const env = { OPENAI_BASE_URL: 'https://me:secret@gateway.test/v1', ANTHROPIC_BASE_URL: '' };
  const { load } = world({ [PROJECT]: { env } });
  expect(load().modelHosts).toBeUndefined();
  expect(load({ trust: true }).modelHosts).toEqual({ OPENAI_BASE_URL: 'gateway.test' });
});

test("a project's providers and limits join the user's, by name", () => {
  const at = (host) => ({ baseUrl: `http://${host}.test` });
  const { load } = world({
    [USER]: {
      providers: { mine: at('user'), both: at('user') },
      providerLimits: { mine: { maxInFlight: 1 } },
    },
    [PROJECT]: { providers: { both: at('project') }, providerLimits: { both: { maxInFlight: 2 } } },
  });
  const { providers, providerLimits } = load({ trust: true }).options;
  expect(Object.entries(providers)).toEqual([
    ['both', at('project')],
    ['mine', at('user')],
  ]);
  expect(providerLimits).toEqual({ mine: { maxInFlight: 1 }, both: { maxInFlight: 2 } });
  expect(load().options.providers).toEqual({ mine: at('user'), both: at('user') });
});

test('an invalid option gives way to the next file, with a notice', () => {
  const settings = world({ [PROJECT]: { maxParallelCalls: 0 }, [USER]: { maxParallelCalls: 3 } }).load({
    trust: true,
  });
  expect([settings.options.maxParallelCalls, settings.notices]).toEqual([
    3,
    saying('maxParallelCalls is invalid'),
  ]);
});

test('a number, switch or mode that can mean only one thing is understood', () => {
  const content = {
    maxParallelCalls: '4',
    sandbox: { enabled: 'true' },
    permissions: { defaultMode: ' Accept-Edits' },
  };
  expect(world({ [USER]: content }).load()).toMatchObject({
    options: { maxParallelCalls: 4 },
    sandbox: { enabled: true },
    defaultMode: 'acceptEdits',
    notices: [],
  });
});

test('text in an older encoding draws a notice', () => {
  const content = Buffer.from('{"permissions": {"deny": ["Read(données)"]}}', 'latin1');
  expect(world({ [USER]: content }).load().notices).toEqual(saying(':1:37: this is not UTF-8', 'U+FFFD'));
});

test("auto mode's sentences add up under either name for deny", () => {
  const { autoMode } = world({
    [USER]: { autoMode: { model: 'openai/m', environment: ['$defaults', 'e'], deny: ['a'] } },
    [LOCAL]: { autoMode: { soft_deny: ['b'], allow: ['c'] } },
  }).load({ trust: true });
  expect(autoMode).toEqual({ model: 'openai/m', environment: ['e'], allow: ['c'], deny: ['b', 'a'] });
});

describe('sandbox', () => {
  test('paths become absolute, and the switches are separate', () => {
    const { load, at } = world({
      [PROJECT]: {
        sandbox: {
          enabled: true,
          isolateNetwork: false,
          network: { allowedDomains: ['a.test'] },
          filesystem: {
            allowWrite: ['/var/a', '//var/b', '../out'],
            denyRead: ['~/.aws/**'],
            denyWrite: ['./lock'],
          },
        },
      },
    });
    expect(load({ trust: true }).sandbox).toEqual({
      enabled: true,
      isolateFiles: true,
      isolateNetwork: false,
      allowedDomains: ['a.test'],
      allowWrite: ['/var/a', '/var/b', at('out')],
      denyRead: [at('home/.aws')],
      denyWrite: [at('repo/lock')],
    });
  });

  test('--sandbox turns it on whatever the files say', () => {
    const { load } = world({ [MANAGED]: { sandbox: { enabled: false } } });
    expect([load().sandbox.enabled, load({ sandbox: true }).sandbox.enabled]).toEqual([false, true]);
  });

  test('managed settings can keep the list of domains to themselves', () => {
    const { sandbox } = world({
      [MANAGED]: { sandbox: { network: { allowManagedDomainsOnly: true, allowedDomains: ['a.test'] } } },
      [USER]: { sandbox: { network: { allowedDomains: ['b.test'] } } },
    }).load();
    expect(sandbox.allowedDomains).toEqual(['a.test']);
  });
});

describe('hooks', () => {
  test('a hook keeps its fields and its source', () => {
    const hook = {
      ...run('gate'),
      if: 'Bash(git *)',
      timeout: 1.5,
      onFailure: 'block',
      statusMessage: 'Checking',
    };
    const { load, at } = world({ [USER]: hookOn('PreToolUse', hook, 'Bash') });
    expect(load().hooks).toEqual([
      {
        event: 'PreToolUse',
        matcher: 'Bash',
        handler: run('gate'),
        if: 'Bash(git *)',
        timeoutSeconds: 1.5,
        onFailure: 'block',
        statusMessage: 'Checking',
        source: expect.objectContaining({ file: at(USER) }),
      },
    ]);
  });

  test.each([
    [hookOn('PreToolUse', run('x'), 'Bash('), 0, 'not a valid regular expression'],
    [hookOn('PreToolUse', run('x'), ['Bash']), 0, 'matcher is invalid'],
    [hookOn('PreToolUse', { type: 'command' }), 0, 'command: expected string'],
    [hookOn('PreToolUse', { type: 'http', url: 'file:///x' }), 0, 'url'],
    [hookOn('preToolUse', run('x')), 0, 'Did you mean PreToolUse?'],
    [hookOn('Notification', run('x')), 0, 'no Notification event'],
    [{ hooks: { PreToolUse: [run('x')] } }, 0, 'write it as'],
    [hookOn('Stop', { ...run('x'), if: 'Bash' }), 0, 'never runs'],
    [hookOn('PreToolUse', { ...run('x'), if: 'Bash(a) b' }), 1, '"if" is invalid'],
    [hookOn('PreToolUse', { ...run('x'), timeout: 'soon' }), 1, 'timeout is invalid'],
    [hookOn('PreToolUse', run('x'), 'Bash(git commit*)'), 1, 'in the hook\'s "if"'],
    [hookOn('PreToolUse', run('x'), 'mcp__db'), 1, 'mcp__db__.*'],
  ])('%j loads %i and draws a notice', (content, count, notice) => {
    const { hooks, notices } = world({ [USER]: content }).load();
    expect([hooks.length, notices]).toEqual([count, saying(notice)]);
  });

  test.each([
    ['https://*.corp.test/*', 'https://hooks.corp.test/a?b', 1],
    ['https://*.corp.test/*', 'https://other.test/x.corp.test/a', 0],
    ['http://localhost:*', 'http://localhost:81/a', 1],
    ['http://localhost:*', 'http://localhost:81@other.test/', 0],
    ['*', 'https://other.test/a', 1],
  ])('allowedHttpHookUrls %s and the address %s load %i', (pattern, url, count) => {
    const { hooks, notices } = world({
      [MANAGED]: { allowedHttpHookUrls: [pattern] },
      [USER]: hookOn('Stop', { type: 'http', url }),
    }).load();
    expect([hooks.length, notices.length]).toEqual([count, 1 - count]);
  });

  test("httpHookAllowedEnvVars narrows a hook's own list", () => {
    const hook = hookOn('Stop', { type: 'http', url: 'https://a.test', allowedEnvVars: ['A', 'B'] });
    const { hooks } = world({ [MANAGED]: { httpHookAllowedEnvVars: ['B', 'C'] }, [USER]: hook }).load();
    expect(hooks[0]?.handler).toMatchObject({ allowedEnvVars: ['B'] });
  });

  test.each([
    [{}, {}, ['managed', 'user']],
    [{}, { disableAllHooks: true }, ['managed']],
    [{ allowManagedHooksOnly: true }, {}, ['managed']],
    [{ disableAllHooks: true }, {}, []],
  ])('managed %j and user %j leave the hooks of %j', (managed, user, layers) => {
    const hook = hookOn('Stop', run('x'));
    const { hooks } = world({ [MANAGED]: { ...hook, ...managed }, [USER]: { ...hook, ...user } }).load();
    expect(hooks.map(({ source }) => source.layer)).toEqual(layers);
  });
});
