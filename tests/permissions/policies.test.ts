import { expect, test } from 'vitest';
import { MODES, type RuleEntry } from '../../src/config/settings.js';
import { judge } from '../../src/permissions/judge.js';
import { resultFilter } from '../../src/permissions/result-filter.js';
import { suggestRules } from '../../src/permissions/suggest.js';
import { bash, call, permissionContext, read, workspace, write, type Setup } from './world.js';

const APPLY = 'Bash(terraform apply *)';

/** `policies` has the group for each rule. */
function under(policies: Record<string, string>, setup?: Setup) {
  const context = permissionContext(setup);
  const added = Object.entries(policies).map(([text, from]): RuleEntry => ({
    text,
    behavior: 'ask',
    source: { layer: 'project' },
    policy: { from, quorum: 2 },
  }));
  return { ...context, settings: { ...context.settings, rules: [...context.settings.rules, ...added] } };
}
const groupsFor = (...args: Parameters<typeof judge>) => judge(...args).policies?.map(({ from }) => from);
const declaring = (verdict: object) => call('Refund', { checkPermissions: () => verdict as never });

test.each(MODES)('in %s mode a policy asks, past an allow rule, a grant and a hook', (mode) => {
  const hook = { behavior: 'allow', reason: 'Fine.' } as const;
  const context = under({ [APPLY]: 'platform' }, { mode, allow: ['Bash'], granted: ['Bash'], hook });
  expect(judge(bash('terraform apply -auto-approve'), context)).toEqual({
    behavior: 'ask',
    by: 'policy',
    needsPerson: true,
    policies: [{ match: APPLY, from: 'platform', quorum: 2 }],
    reason: `The policy on ${APPLY} in project settings matches \`terraform apply -auto-approve\`. It needs 2 approvals from platform.`,
  });
  expect(suggestRules(bash('terraform apply'), context)).toEqual([]);
  expect(judge(bash('terraform plan'), context).behavior).toBe('allow');
});

test.each([
  'cd infra && terraform apply',
  'TF_LOG=debug timeout 600 terraform apply',
  'sudo /usr/bin/terraform apply',
  'bash -c "terraform apply"',
  'echo $(terraform apply)',
  'terraform $VERB',
  'eval "$LINE"',
  'if terraform apply; then (',
])('it matches as a deny rule would: %s', (command) => {
  expect(groupsFor(bash(command), under({ [APPLY]: 'platform' }, { mode: 'bypassPermissions' }))).toEqual([
    'platform',
  ]);
});

test('one on files covers every way to them, and keeps them out of a search', () => {
  const context = under({ 'Read(/secrets/**)': 'security' }, { mode: 'bypassPermissions' });
  for (const judged of [
    read('secrets/key.pem'),
    write('secrets/key.pem'),
    bash('cat secrets/key.pem'),
    bash('grep -r x .'),
  ])
    expect(groupsFor(judged, context)).toEqual(['security']);
  const filter = resultFilter(context, [{ kind: 'read', path: workspace, tree: true }]);
  expect(filter.mayRead(`${workspace}/secrets/key.pem`)).toBe(false);
});

test('it judges the input from before a hook changed it, too', () => {
  const changed = { ...bash('./wrapper'), originalInput: { command: 'terraform apply' } };
  expect(groupsFor(changed, under({ [APPLY]: 'platform' }, { allow: ['Bash'] }))).toEqual(['platform']);
});

test('all that match are asked for, each once', () => {
  const context = under({
    [APPLY]: 'platform',
    'Bash(terraform *)': 'platform',
    'Bash(aws *)': 'security',
    Deploy: 'leads',
  });
  expect(groupsFor(bash('aws sts get-caller-identity && terraform apply'), context)).toEqual([
    'platform',
    'security',
  ]);
  const refund = declaring({ behavior: 'ask', policy: [{ from: 'finance' }, { from: 'legal' }] });
  expect(groupsFor(refund, under({ Refund: 'leads' }))).toEqual(['leads', 'finance', 'legal']);
});

test.each<Setup>([{ deny: ['Bash(terraform *)'] }, { hook: { behavior: 'deny', reason: 'No.' } }])(
  'a denial wins: %j',
  (setup) =>
    expect(judge(bash('terraform apply'), under({ [APPLY]: 'platform' }, setup)).behavior).toBe('deny'),
);

test.each([
  { behavior: 'ask', policy: { from: 'finance', qourum: 2 } },
  { behavior: 'ask', policy: [] },
  { behavior: 'ask', policy: null, reason: 'Large.' },
  { behavior: 'ask', policies: [{ from: 'finance' }], reason: 'Large.' },
  { behavior: 'allow', policy: { from: 'finance' } },
  { behavior: 'allow' },
])("a tool's faulty verdict denies the call: %j", (verdict) => {
  expect(judge(declaring(verdict), permissionContext({ mode: 'bypassPermissions' }))).toMatchObject({
    behavior: 'deny',
    reason: expect.stringContaining('Refund is faulty'),
  });
});

test("a tool's own ask suggests no grant, and the one suggested for a small call does not answer it", () => {
  const refund = (amount: number) =>
    call('Refund', {
      checkPermissions: () => (amount > 500 ? { behavior: 'ask', reason: 'Large.' } : undefined),
    });
  expect(suggestRules(refund(901), permissionContext())).toEqual([]);
  const context = permissionContext({ granted: suggestRules(refund(20), permissionContext()) });
  expect([30, 1_000_000].map((amount) => judge(refund(amount), context).behavior)).toEqual(['allow', 'ask']);
});
