import { expect, test } from 'vitest';
import { draftOf, inputOf } from '../../web/inbox/input-draft.js';
import { readDiff } from '../../src/text/diff-lines.js';
import { HIDDEN } from '../../src/text/hidden-characters.js';
import { describeUsage } from '../../web/ui/measures.js';

test.each(['\r', '\0', '\u00a0', '\u00ad', '\u2028', '\u2066', '\u3164', '\ufe0f', '\u{e0041}', '\ud800'])(
  'the character %j is shown, also while it is edited, and survives the edit',
  (char) => {
    const draft = draftOf('command', `a${char}b`);
    expect([HIDDEN.test(char), HIDDEN.test(draft.text)]).toEqual([true, false]);
    expect(inputOf([draft])).toEqual({ input: { command: `a${char}b` } });
  },
);

test('plain text in any script is edited as it is', () => {
  const text = 'naïve 日本語 שלום 🙂\n\tend';
  expect(draftOf('content', text)).toEqual({ name: 'content', text, isJson: false });
});

test('a field that is not JSON is named', () => {
  expect(inputOf([{ name: 'timeout', text: '5s', isJson: true }]).problem).toMatch(
    /^timeout is not valid JSON/,
  );
});

test("a changed line that looks like a file's heading is still a change", () => {
  const diff = '--- a\n+++ a\n@@ -7,2 +7,2 @@\n same\n--- old\n+++ new\n--- b\n+++ b\n@@ -0,0 +1 @@\n+x\n';
  expect(readDiff(diff).map(({ kind, before, after }) => [kind, before ?? after].join(' ').trim())).toEqual([
    'head',
    'head',
    'hunk',
    'same 7',
    'removed 8',
    'added 8',
    'head',
    'head',
    'hunk',
    'added 1',
  ]);
});

test('a cost is shown in no currency, since prices name none', () => {
  expect(describeUsage({ tokens: 25_000, cost: 1.5 })).toBe('25K tokens (cost 1.50)');
});
