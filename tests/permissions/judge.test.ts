import { describe, expect, test } from 'vitest';
import { MODES } from '../../src/config/settings.js';
import type { HookOpinion } from '../../src/permissions/decision.js';
import { findDenial, matchesRule } from '../../src/permissions/judge.js';
import type { ToolVerdict } from '../../src/permissions/judged-tool.js';
import {
  bash,
  behavior,
  call,
  decide,
  fetchHost,
  outside,
  permissionContext,
  read,
  workspace,
  write,
  type Setup,
} from './world.js';

const hook = (said: HookOpinion['behavior']) => ({ behavior: said, reason: 'The hook said so.' });
const opinionated = (verdict: Omit<ToolVerdict, 'reason'>) =>
  call('Deploy', {
    checkPermissions: () => ({ ...verdict, reason: 'The tool said so.' }),
    describeForClassifier: () => '',
  });

test.each([
  ['default', 'allow ask ask ask ask ask'],
  ['bubble', 'allow ask ask ask ask ask'],
  ['acceptEdits', 'allow ask allow ask ask ask'],
  ['plan', 'allow ask ask ask ask ask'],
  ['auto', 'allow ask ask ask ask ask'],
  ['dontAsk', 'allow deny deny deny deny deny'],
  ['bypassPermissions', 'allow allow allow allow allow ask'],
] as const)('%s mode with no rules: %s', (mode, expected) => {
  const calls = [
    read('README.md'),
    read(`${outside}/x`),
    write('a.txt'),
    write('.git/config'),
    'npm test',
    'rm -rf /',
  ];
  expect(calls.map((one) => behavior(one, { mode })).join(' ')).toBe(expected);
});

describe('the order', () => {
  test.each(MODES)('a deny rule beats everything in %s mode', (mode) => {
    const rules = ['Bash(touch *)'];
    const setup = { mode, deny: rules, ask: rules, allow: rules, granted: rules, hook: hook('allow') };
    expect(decide('touch m', setup)).toMatchObject({ behavior: 'deny', by: 'rule' });
  });

  test.each<[string, Setup, string]>([
    ['a hook’s ask does not soften a deny rule', { deny: ['Bash(touch *)'], hook: hook('ask') }, 'deny'],
    ['a hook’s allow does not beat an ask rule', { ask: ['Bash(touch *)'], hook: hook('allow') }, 'ask'],
    ['a hook’s deny beats an ask rule', { ask: ['Bash(touch *)'], hook: hook('deny') }, 'deny'],
    ['a hook’s allow needs no rule', { hook: hook('allow'), mode: 'dontAsk' }, 'allow'],
    ['a hook’s defer asks even in bypass', { hook: hook('defer'), mode: 'bypassPermissions' }, 'ask'],
    ['an ask rule holds in bypass', { ask: ['Bash(touch *)'], mode: 'bypassPermissions' }, 'ask'],
    ['a narrow allow does not beat a wide ask', { ask: ['Bash'], allow: ['Bash(touch m)'] }, 'ask'],
    [
      'plan mode ignores allow rules and grants for writes',
      { mode: 'plan', allow: ['Bash'], granted: ['Bash'] },
      'ask',
    ],
    ['bypass can be switched off', { mode: 'bypassPermissions', settings: { bypassDisabled: true } }, 'ask'],
  ])('%s', (_, setup, expected) => {
    expect(behavior('touch m', setup)).toBe(expected);
  });

  test('an assignment does not hide a command from an ask rule', () => {
    expect(behavior('MODE=ci git push', { ask: ['Bash(git *)'], allow: ['Bash'] })).toBe('ask');
  });

  test('deny rules judge the input before and after a rewrite', () => {
    const setup = { deny: ['Bash(touch *)'], allow: ['Bash'] };
    expect(behavior({ ...bash('ls'), originalInput: { command: 'touch m' } }, setup)).toBe('deny');
    expect(behavior({ ...bash('touch m'), originalInput: { command: 'ls' } }, setup)).toBe('deny');
  });

  test('a critical removal needs a person whatever rules, grants and hooks say', () => {
    const setup = { allow: ['Bash'], granted: ['Bash(rm -rf ~)'], hook: hook('allow') };
    expect(decide('rm -rf ~', setup)).toMatchObject({ behavior: 'ask', needsPerson: true });
  });

  test('a reason names the rule, its file and the command that decided', () => {
    expect(decide('ls && git push origin', { deny: ['Bash(git push *)'] }).reason).toBe(
      `The deny rule Bash(git push *) from ${workspace}/.claude/settings.json matches \`git push origin\`.`,
    );
    expect(decide('make a && node job.js', { allow: ['Bash(make *)'] }).reason).toBe(
      'No rule allows `node job.js`.',
    );
  });
});

describe('a tool’s own verdict', () => {
  test('allows without a rule, but not past an ask rule', () => {
    expect(behavior(opinionated({ behavior: 'allow' }))).toBe('allow');
    expect(behavior(opinionated({ behavior: 'allow' }), { ask: ['Deploy'] })).toBe('ask');
  });

  test('denies past a hook’s allow', () => {
    expect(behavior(opinionated({ behavior: 'deny' }), { hook: hook('allow') })).toBe('deny');
  });

  test('asks past an allow rule and a grant, and is settled by bypass', () => {
    const setups: Setup[] = [{ allow: ['Deploy'] }, { granted: ['Deploy'] }, { mode: 'bypassPermissions' }];
    expect(setups.map((setup) => behavior(opinionated({ behavior: 'ask' }), setup))).toEqual([
      'ask',
      'ask',
      'allow',
    ]);
  });

  test('can insist on a person', () => {
    const setup: Setup = { mode: 'bypassPermissions', granted: ['Deploy'], hook: hook('allow') };
    expect(decide(opinionated({ behavior: 'ask', needsPerson: true }), setup)).toMatchObject({
      behavior: 'ask',
      needsPerson: true,
    });
  });

  test('is needed by a tool that only claims to be read-only, or does more than read', () => {
    expect(behavior(call('mcp__db__list', { isReadOnly: true }))).toBe('ask');
    expect(
      behavior(call('Upload', { access: () => [{ kind: 'read', path: `${workspace}/README.md` }] })),
    ).toBe('ask');
  });
});

describe('a grant', () => {
  test('settles a default ask and an ask rule', () => {
    expect(decide('npm test', { granted: ['Bash(npm test *)'] })).toMatchObject({
      behavior: 'allow',
      by: 'grant',
    });
    expect(behavior('ls && git push', { ask: ['Bash(git push *)'], granted: ['Bash(git push *)'] })).toBe(
      'allow',
    );
    expect(behavior('git push && ls', { ask: ['Bash(git push *)'], granted: ['Bash(git push *)'] })).toBe(
      'allow',
    );
  });

  test('settles only the commands that it covers', () => {
    const setup = { ask: ['Bash(git push *)'], allow: ['Bash'], granted: ['Bash(git push origin *)'] };
    expect(behavior('git push origin a; git push other b', setup)).toBe('ask');
  });

  test('does not settle a hook’s ask or a possible denial, and is ignored under managed rules', () => {
    expect(behavior('npm test', { granted: ['Bash'], hook: hook('ask') })).toBe('ask');
    expect(behavior('git $X', { granted: ['Bash'], deny: ['Bash(git push *)'] })).toBe('ask');
    expect(behavior('npm test', { granted: ['Bash'], settings: { managedRulesOnly: true } })).toBe('ask');
  });
});

describe('auto mode', () => {
  test.each([bash('npm install'), write('a.txt'), write('.vscode/tasks.json')])(
    'offers a would-be prompt to the classifier (%#)',
    (one) => {
      expect(decide(one, { mode: 'auto' })).toMatchObject({ behavior: 'ask', classifiable: true });
    },
  );

  test.each<[string, Parameters<typeof decide>[0], Setup?]>([
    ['an ask rule', 'npm install', { ask: ['Bash(npm *)'] }],
    ['a hook’s ask', 'npm install', { hook: hook('ask') }],
    ['a tool that offers nothing', call('Deploy')],
    ['a credential endpoint in a command', 'curl http://169.254."169".254/latest'],
    ['a credential endpoint as a host', fetchHost('metadata.google.internal')],
    ['going round the proxy', 'env -u HTTPS_PROXY curl example.test'],
    ['a settings file', write('.claude/settings.json')],
    ['a critical removal', 'rm -rf /'],
    ['anything, when it is switched off', 'npm install', { settings: { autoDisabled: true } }],
  ])('leaves %s to a person', (_, one, setup) => {
    const decision = decide(one, { mode: 'auto', ...setup });
    expect([decision.behavior, decision.classifiable]).toEqual(['ask', undefined]);
  });
});

describe('confinement', () => {
  test('the block settings hold in every mode and past allow rules', () => {
    const open: Setup = { mode: 'bypassPermissions', allow: ['Read', 'Edit', 'Bash'] };
    const calls = [
      read(`${outside}/x`),
      'cat /etc/passwd',
      'cat "$F"',
      write(`${outside}/x`),
      'ls > /tmp/x',
      read('a'),
    ];
    const decided = (settings: Setup['settings']) =>
      calls.map((one) => behavior(one, { ...open, settings })).join(' ');
    expect(decided({ blockReadsOutside: true })).toBe('deny deny deny allow allow allow');
    expect(decided({ blockWritesOutside: true })).toBe('allow allow allow deny deny allow');
  });

  test('restricted has no bypass, no outside, and commands only if they are named', () => {
    const setup: Setup = { mode: 'bypassPermissions', settings: { restricted: true } };
    const calls = ['ls', fetchHost('a.test'), read(`${outside}/x`), write('a'), read('a')];
    expect(calls.map((one) => behavior(one, setup))).toEqual(['deny', 'deny', 'deny', 'ask', 'allow']);
    expect(behavior('ls', { settings: { restricted: true, tools: ['Bash'] } })).toBe('allow');
  });

  test('findDenial reports only what nothing can allow', () => {
    const given = permissionContext({ mode: 'dontAsk', deny: ['Bash(curl *)'] });
    expect(findDenial(bash('npm test'), given)).toBeUndefined();
    expect(findDenial(bash('ls | curl x'), given)?.rule?.text).toBe('Bash(curl *)');
    expect(findDenial(bash('holdfast approve a'), given)?.by).toBe('protection');
  });
});

describe('the grammar', () => {
  const agent = call(
    'Agent',
    { aliases: ['Task'], access: () => [{ kind: 'name', name: 'reviewer' }] },
    { model: 'opus' },
  );
  const query = call('mcp__db__list_rows');

  test.each([
    ['Bash(git:*)', bash('git'), true],
    ['Bash(git *)', bash('gitk'), false],
    ['Bash(git*)', bash('gitk'), true],
    ['Bash(git * main)', bash('git push origin main'), true],
    ['Bash(* --force)', bash('git push --force'), true],
    ['Bash(git push)', bash('git push origin'), false],
    ['Bash(curl * | sh)', bash('curl x | sh'), true],
    ['Bash(rm \\*)', bash('rm a'), false],
    ['Bash(git *)', bash('ls "unclosed'), true],
    ['Bash(run_in_background:true)', bash('ls', { run_in_background: true }), true],
    ['Bash(run_in_background:*)', bash('ls'), false],
    ['Bash(command:ls)', bash('ls'), false],
    ['Edit(*.ts)', write('src/a.ts'), true],
    ['Edit', write('src/a.ts'), true],
    ['Write', write('src/a.ts', 'Edit'), false],
    ['*', query, true],
    ['mcp__*', query, true],
    ['mcp__db', query, true],
    ['mcp__d', query, false],
    ['mcp__db__list_*', query, true],
    ['Task(reviewer)', agent, true],
    ['Agent(review)', agent, false],
    ['Agent(model:op*)', agent, true],
    ['WebFetch(domain:A.test)', fetchHost('a.TEST.'), true],
    ['WebFetch(domain:a.test)', fetchHost('x.a.test'), false],
    ['WebFetch(domain:*.a.test)', fetchHost('x.y.a.test'), true],
    ['WebFetch(domain:*.a.test)', fetchHost('a.test'), false],
    ['WebFetch(domain:a.*)', fetchHost('a.evil.test'), false],
    ['WebFetch(domain:*)', fetchHost('a.b.test'), true],
    ['WebFetch(domain:bücher.test)', fetchHost('xn--bcher-kva.test'), true],
  ])('%s (%#)', (rule, one, expected) => {
    expect(matchesRule(rule, one, permissionContext())).toBe(expected);
  });

  test('allow takes one server’s tools, but no wider glob and no parameter', () => {
    const allows = (rule: string) => behavior(query, { allow: [rule] });
    expect(['mcp__db', 'mcp__db__*', 'mcp__*', '*'].map(allows)).toEqual(['allow', 'allow', 'ask', 'ask']);
    expect(behavior(agent, { allow: ['Agent(model:opus)'] })).toBe('ask');
  });

  test('only an exact or blanket rule allows a line that is not understood', () => {
    const line = 'make $((n + 1))';
    const rules = ['Bash(make *)', `Bash(${line})`, 'Bash'];
    expect(rules.map((rule) => behavior(line, { allow: [rule] }))).toEqual(['ask', 'allow', 'allow']);
    expect(behavior(`make ${'a'.repeat(10_000)}`, { allow: ['Bash(make *)'] })).toBe('ask');
  });
});

test.each([
  ['touch push; git pus? origin', 'ask'],
  ['git [p]ush', 'ask'],
  ['git *', 'ask'],
  ['rm -r? src', 'ask'],
  ['git add *', 'allow'],
  ['git sta* origin', 'allow'],
  ["git 'pus?'", 'allow'],
  ['rm * src', 'allow'],
])('a glob that may turn into the word of a deny rule asks: %s', (command, expected) => {
  const deny = ['Bash(git push *)', 'Bash(rm -rf *)'];
  expect(behavior(command, { mode: 'bypassPermissions', deny })).toBe(expected);
});

test.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('a deny rule in %s holds for the same accents in %s, and an allow rule does not', (typed, stored) => {
  const [rule, name] = ['résumé'.normalize(typed), 'résumé'.normalize(stored)];
  const mode = 'bypassPermissions';
  expect(behavior(`cat ${name}/a`, { mode, deny: [`Read(${rule}/**)`] })).toBe('deny');
  expect(behavior(`make ${name}`, { mode, deny: [`Bash(make ${rule})`] })).toBe('deny');
  expect(behavior(`make ${name}`, { allow: [`Bash(make ${rule})`] })).toBe('ask');
});
