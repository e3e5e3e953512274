import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unifiedDiff } from '../../../src/tools/files/diff.js';

const numbered = (count, word) => Array.from({ length: count }, (_, line) => `${word} ${line}\n`).join('');

test('applying the diff to the old text gives the new text', () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', '\n', 'c'), maxLength: 20 });
  const property = fc.property(text, text, text, text, (head, from, to, tail) => {
    const [before, after] = [head + from + tail, head + to + tail];
    expect(applyPatch(before, unifiedDiff('f', before, after))).toBe(after);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a small change in a huge file is one small hunk at the right line', () => {
  const before = numbered(300_000, 'line');
  expect(unifiedDiff('f', before, before.replace('line 200000\n', 'new\n'))).toBe(
    '--- f\n+++ f\n@@ -199998,7 +199998,7 @@\n line 199997\n line 199998\n line 199999\n-line 200000\n+new\n line 200001\n line 200002\n line 200003\n',
  );
});

test('a total rewrite of a huge file is cut, and says so', () => {
  const diff = unifiedDiff('f', numbered(100_000, 'old'), numbered(100_000, 'new'));
  expect(diff.length).toBeLessThan(210_000);
  expect(diff).toMatch(/-old 0\n[^]*99500 more lines[^]*\+new 0\n/);
});
