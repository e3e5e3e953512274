import picocolors from 'picocolors';
import { expect, test } from 'vitest';
import { describeApproval } from '../../src/cli/terminal/approval.js';
import type { ApprovalView } from '../../src/client/index.js';
import { unifiedDiff } from '../../src/tools/files/diff.js';

function show(shown: Partial<ApprovalView>) {
  const approval = {
    id: 'a_1',
    kind: 'permission',
    tool: 'Tool',
    cwd: '/',
    lineage: [],
    suggestions: [],
    ...shown,
  };
  return describeApproval(approval as ApprovalView, picocolors.createColors(false));
}

test("a preview's remark does not hide the command", () => {
  expect(show({ input: { command: 'sed -i s/a/b/ x' }, text: 'This changes nothing.' })).toContain('sed -i');
});

test.each([`${'x'.repeat(20_000)}THE END\n`, `${'some line\n'.repeat(30_000)}THE END\n`])(
  'what a cut diff leaves out is still shown (%#)',
  (content) => {
    const diff = unifiedDiff('a.txt', '', content);
    expect(diff).not.toContain('THE END');
    expect(show({ input: { content }, diff })).toContain('THE END');
  },
);

test("fields that the preview repeats, as a canary's does, are shown once", () => {
  const [text, diff] = ['a.txt: succeeded', unifiedDiff('a.txt', 'old\n', 'new\n')];
  const shown = show({ input: { remaining: 2, items: text, diff }, text, diff });
  expect(shown).toContain('remaining: 2');
  expect(shown.match(/succeeded|\+new/g)).toEqual(['succeeded', '+new']);
});

test('a carriage return in a field begins no line', () => {
  const shown = show({ input: { content: 'one\r\ntwo\rthree\n' } });
  expect(shown.match(/│.*/g)).toEqual(['│ one', '│ two\\u000dthree']);
});
