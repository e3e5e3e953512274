import { describe, expect, test } from 'vitest';
import { HOOK_EVENTS } from '../../src/config/settings.js';
import { command, firing, printing, specific } from './firing.js';

const nothing = { context: [], notices: [] };
const deciding = (permissionDecision: string, more = {}) =>
  specific('PreToolUse', {
    permissionDecision,
    permissionDecisionReason: `says ${permissionDecision}`,
    ...more,
  });

describe.each(HOOK_EVENTS)('%s', (event) => {
  const canBlock = !['SessionStart', 'PermissionDenied'].includes(event);
  const decides = ['PreToolUse', 'PermissionRequest'].includes(event);

  test('exit 2 blocks where the protocol says so, and is a notice elsewhere', async () => {
    const outcome = await firing().fire(event, [command('echo no >&2; exit 2')]);
    const opinion = event === 'PreToolUse' ? { behavior: 'deny', reason: 'no' } : undefined;
    expect(outcome).toEqual(
      canBlock && event !== 'PermissionRequest'
        ? { ...nothing, block: 'no', opinion }
        : { context: [], notices: [expect.stringContaining('exited with 2: no')] },
    );
  });

  test('a failure is reported, and blocks only with onFailure', async () => {
    const { fire, runs } = firing();
    expect(await fire(event, [command('echo oops >&2; exit 1')])).toEqual({
      context: [],
      notices: [expect.stringContaining('exited with 1: oops')],
    });
    expect(runs).toMatchObject([{ event, status: 'failed', exitCode: 1 }]);
    const strict = await fire(event, [command('exit 3', { onFailure: 'block' })]);
    expect([strict.block !== undefined, strict.opinion?.behavior]).toEqual([
      canBlock,
      decides ? 'deny' : undefined,
    ]);
  });

  test('plain output is context only for a prompt or a new session', async () => {
    const context = ['UserPromptSubmit', 'SessionStart'].includes(event) ? ['hello'] : [];
    expect(await firing().fire(event, [command('echo hello')])).toEqual({ context, notices: [] });
  });
});

describe('PreToolUse', () => {
  test.each([
    [['allow'], 'allow'],
    [['allow', 'ask'], 'ask'],
    [['defer', 'ask', 'allow'], 'defer'],
    [['allow', 'deny', 'defer'], 'deny'],
  ])('%j comes to %s', async (decisions, behavior) => {
    const { opinion } = await firing().fire(
      'PreToolUse',
      decisions.map((decision) => printing(deciding(decision))),
    );
    expect(opinion).toEqual({ behavior, reason: `says ${behavior}` });
  });

  test.each([
    ['exit 2 despite an allow', printing(deciding('allow'), 2)],
    ['a deny with another exit code', printing(deciding('deny'), 1)],
    ['the older block', printing({ decision: 'block', ...deciding('allow') })],
    ['continue: false', printing({ continue: false, ...deciding('allow') })],
    ['a deny without hookEventName', printing({ hookSpecificOutput: { permissionDecision: 'deny' } })],
    ['a deny at the top level', printing({ permissionDecision: 'deny' })],
    ['a deny beside a field of the wrong type', printing(deciding('deny', { additionalContext: 7 }))],
  ])('%s denies, and drops any rewrite', async (_name, hook) => {
    const outcome = await firing().fire('PreToolUse', [
      hook,
      printing(deciding('allow', { updatedInput: { a: 1 } })),
    ]);
    expect([outcome.opinion?.behavior, outcome.updatedInput]).toEqual(['deny', undefined]);
  });

  test.each([
    [printing({ hookSpecificOutput: { permissionDecision: 'allow' } }), 'hookEventName'],
    [printing(specific('PostToolUse', { permissionDecision: 'allow' })), 'but the event is PreToolUse'],
    [printing(deciding('allow', { updatedInput: 'ls' })), 'updatedInput'],
    [printing({ error: 'crashed' }, 1), 'exited with 1'],
    [command('echo "{oops"'), 'not valid JSON'],
  ])('faulty output %# allows nothing, and is reported', async (hook, notice) => {
    expect(await firing().fire('PreToolUse', [hook])).toEqual({
      context: [],
      notices: [expect.stringContaining(notice)],
    });
  });

  test('the older approve allows, and nulls mean nothing', async () => {
    const outcome = await firing().fire('PreToolUse', [
      printing({ decision: 'approve', reason: 'fine', hookSpecificOutput: null }),
    ]);
    expect(outcome).toEqual({ ...nothing, opinion: { behavior: 'allow', reason: 'fine' } });
  });

  test("of rival rewrites, the strongest file's last holds", async () => {
    const rewrite = (n: number, file: string) =>
      printing(specific('PreToolUse', { updatedInput: { n } }), 0, { source: { layer: 'user', file } });
    const outcome = await firing().fire('PreToolUse', [
      rewrite(1, 'strong'),
      rewrite(2, 'strong'),
      rewrite(3, 'weak'),
    ]);
    expect([outcome.updatedInput, outcome.opinion, outcome.notices.length]).toEqual([{ n: 2 }, undefined, 2]);
  });
});

describe('PermissionRequest', () => {
  const answer = (decision: object) =>
    firing().fire('PermissionRequest', [printing(specific('PermissionRequest', { decision }))]);

  test('an allow may rewrite the input and add allow rules', async () => {
    const updatedPermissions = [
      {
        type: 'addRules',
        behavior: 'allow',
        rules: [{ toolName: 'Bash', ruleContent: 'touch *' }, { toolName: 'Grep' }],
      },
      { type: 'addRules', behavior: 'deny', rules: [{ toolName: 'Edit' }] },
      { type: 'setMode', mode: 'bypassPermissions' },
    ];
    expect(
      await answer({ behavior: 'allow', updatedInput: { command: 'touch n' }, updatedPermissions }),
    ).toMatchObject({
      opinion: { behavior: 'allow' },
      updatedInput: { command: 'touch n' },
      addRules: ['Bash(touch *)', 'Grep'],
      notices: [expect.stringContaining('Edit'), expect.stringContaining('setMode')],
    });
  });

  test('a deny may end the turn', async () => {
    expect(await answer({ behavior: 'deny', message: 'no', interrupt: true })).toEqual({
      ...nothing,
      opinion: { behavior: 'deny', reason: 'no' },
      stop: 'no',
    });
  });
});

test('PostToolUse may rewrite a result, add context and speak to the person', async () => {
  const output = specific('PostToolUse', {
    updatedToolOutput: { stdout: '' },
    updatedMCPToolOutput: '',
    additionalContext: 'linted',
  });
  expect(
    await firing().fire('PostToolUse', [
      printing({ ...output, systemMessage: 'hi', decision: 'block', reason: 'fix it' }),
    ]),
  ).toEqual({
    updatedOutput: { stdout: '' },
    updatedMcpOutput: '',
    block: 'fix it',
    context: ['linted'],
    notices: ['hi'],
  });
});

test('PermissionDenied may ask for a retry', async () => {
  expect(
    await firing().fire('PermissionDenied', [printing(specific('PermissionDenied', { retry: true }))]),
  ).toEqual({ ...nothing, retry: true });
});

test('continue: false outranks a blocked Stop', async () => {
  const hooks = [
    printing({ decision: 'block', reason: 'go on' }),
    printing({ continue: false, stopReason: 'enough' }),
  ];
  expect(await firing().fire('Stop', hooks)).toEqual({ ...nothing, stop: 'enough' });
});

test('what a hook says is capped, but a rewritten result is not', async () => {
  const long = 'x'.repeat(30_000);
  const outcome = await firing().fire('PostToolUse', [
    printing(specific('PostToolUse', { additionalContext: long, updatedToolOutput: long })),
  ]);
  expect([outcome.context[0]?.length, outcome.updatedOutput]).toEqual([10_000, long]);
});
