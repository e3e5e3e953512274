import { expect, test } from 'vitest';
import { InputError } from '../../src/errors/input-error.js';
import { LOCAL, MANAGED, PROJECT, USER, world } from './world.js';

const policy = { match: 'Bash(terraform apply *)', from: 'platform' };
const having = (more: object) => ({ approvalPolicies: [{ ...policy, ...more }] });

test('the policies of all files add up, in an untrusted project and under managed rules too', () => {
  const { load } = world({
    [MANAGED]: { allowManagedPermissionRulesOnly: true, ...having({ from: 'managed' }) },
    [LOCAL]: having({ from: 'local' }),
    [PROJECT]: having({ from: 'project', match: ['Deploy', 'Edit(/infra/**)'] }),
    [USER]: having({ from: 'user' }),
  });
  const { rules, notices } = load();
  expect(rules.map(({ policy: one, text }) => `${one?.from} ${text}`)).toEqual([
    `managed ${policy.match}`,
    `local ${policy.match}`,
    'project Deploy',
    'project Edit(/infra/**)',
    `user ${policy.match}`,
  ]);
  expect(notices).toEqual([]);
});

test.each<[object | string, RegExp]>([
  [having({ qourum: 2 }), /did you mean `quorum`/],
  [having({ quorum: 0 }), /quorum/],
  [having({ quorum: 21 }), /quorum/],
  [having({ from: undefined }), /`from` is required/],
  [having({ from: 'Platform Team' }), /small letters/],
  [having({ match: [] }), /match/],
  [having({ match: 'Bash(terraform' }), /invalid rule/],
  [having({ match: 'Bash(terraform apply *), Bash(rm *)' }), /own entry/],
  [having({ match: 'Bash(terraform\u200b apply *)' }), /U\+200B/],
  [having({ match: 'Bash(command:terraform *)' }), /value alone/],
  ['{"approvalPolicies":[{"match":"Bash","match":"Edit","from":"a"}]}', /`match` twice/],
  [{ policies: [policy] }, /list named approvalPolicies/],
  [having({ remindAfter: '90' }), /duration/],
  [having({ remindAfter: ['1h', 60] }), /duration/],
  [having({ expireAfter: '400d' }), /at most 365 days/],
  [having({ escalate: { after: '1h' } }), /escalate.to/],
  [{ approvalPolicies: policy }, /must be a list/],
  [{ approvalPolicies: Array.from({ length: 201 }, () => policy) }, /limit is 200/],
  [{ approvalPolicy: [policy] }, /list named approvalPolicies/],
  [{ permissions: having({}) }, /top level/],
])('an invalid policy stops the turn, and says where it is: %#', (settings, problem) => {
  const { load } = world({ [PROJECT]: settings });
  expect(load).toThrow(InputError);
  expect(load).toThrow(problem);
  expect(load).toThrow(/settings\.json:\d+/);
});

test('a timer that would come after the expiry is pointed out', () => {
  const { load } = world({ [USER]: having({ expireAfter: '1h', escalate: { after: '4h', to: 'leads' } }) });
  expect(load().notices).toEqual([expect.stringContaining('nothing happens after 4h')]);
});
