import { createTwoFilesPatch } from 'diff';
import { describe, expect, it } from 'vitest';
import type { Pattern } from '../../../src/client/index.js';
import { readChange } from '../../../src/jobs/patterns/edits.js';
import { groupChanges } from '../../../src/jobs/patterns/group.js';
import { shownPieces, someValues } from '../../../src/jobs/patterns/wording.js';

const diffOf = (path: string, before: string, after: string) =>
  `diff --git a/${path} b/${path}\n${createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after)}`;

/** Each change is the file before and after, or a whole diff. The items are f0, f1 and so on. */
function group(changes: ([string, string] | string)[]) {
  return groupChanges(
    changes.map((one, at) => {
      const diff = typeof one === 'string' ? one : diffOf(`f${at}`, ...one);
      return { position: at + 1, key: `f${at}`, change: readChange(diff, `f${at}`), digest: diff };
    }),
  );
}
const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const pair = (before: string, after: string): [string, string] => [before, after];
const drawn = ({ edits }: Pattern) =>
  edits.map(({ removed, added }) =>
    [removed, added]
      .map((side) =>
        shownPieces(side)
          .map(({ text }) => text)
          .join(''),
      )
      .join(' => '),
  );
const valuesOf = ({ edits }: Pattern, name: string) =>
  edits[0]?.variations.find((one) => one.name === name)?.values.map(({ text, items }) => [text, items]);

describe('grouping like changes', () => {
  it('takes an edit for the same wherever, however often and on whatever code it is made', async () => {
    const { patterns, outliers } = await group(
      many(12, (n) => {
        const lines = many(
          1 + (n % 3),
          (k) => `${' '.repeat(n)}const m${n}${k} = require("./${'../'.repeat(k)}p${n}");\n`,
        );
        const before = `${'// note\n'.repeat(n)}"use strict";\n${lines.join('')}run();\n`;
        return pair(
          before,
          before
            .replace('"use strict";\n', '')
            .replace(/const (\w+) = require\((.*)\)/g, 'import $1 from $2'),
        );
      }),
    );
    expect(outliers).toEqual([]);
    expect(patterns.map(drawn).map((edits) => edits.sort())).toEqual([
      ['"use strict"; => ', 'const…= require(…) => import…from …'],
    ]);
    expect(patterns[0]?.edits.map(({ times }) => times)).toContainEqual({ least: 1, most: 3 });
  });

  it('shows the values of what varies, and gives a name that is used twice one slot', async () => {
    const { patterns } = await group(
      many(30, (n) => pair('end\n', `end\nC${n}.id = name(C${n}, "n ${n}");\n`)),
    );
    expect(patterns.map(drawn)).toEqual([[' => $1.id = name($1, $2);']]);
    const [names] = patterns[0]!.edits[0]!.variations;
    expect(names).toMatchObject({ name: '$1', distinct: 30, values: { length: 20 } });
    expect(names?.values[0]).toEqual({ text: 'C0', items: 1, example: { position: 1, key: 'f0' } });
    expect(someValues(names!, 4)).toMatchObject({ hidden: 26, rarest: [{ text: 'C28' }, { text: 'C29' }] });
  });

  it('shows the code around an edit, so that one made in the wrong place stands out', async () => {
    const call = (on: string) => pair(`${on}.equal(a, b);\n`, `${on}.strictEqual(a, b);\n`);
    const { patterns } = await group([...many(9, () => call('assert')), call('vector')]);
    expect(valuesOf(patterns[0]!, 'preceded by')).toEqual([
      ['assert.', 9],
      ['vector.', 1],
    ]);
  });

  it.each([
    ['another number', 'wait(3000, a < b);\n'],
    ['another name', 'wait(30, a < c);\n'],
    ['another sign', 'wait(30, a > b);\n'],
    ['other indentation', '  wait(30, a < b);\n'],
    ['another line end', 'wait(30, a < b);\r\n'],
    ['no line end', 'wait(30, a < b);'],
    ['a hidden character', 'wait(30, a <\u200b b);\n'],
  ])('does not let %s pass among the usual', async (_name, odd) => {
    const found = await group([
      ...many(9, () => pair('x\n', 'x\nwait(30, a < b);\n')),
      pair('x\n', `x\n${odd}`),
    ]);
    expect(found.patterns.map(({ items }) => items.length)).toEqual([9]);
    expect(found.outliers).toMatchObject([{ key: 'f9', note: 'It shares no edit with a pattern.' }]);
  });

  it('does not call one word for another a pattern', async () => {
    const found = await group(many(9, (n) => pair(`old${n}\n`, `new${n}\n`)));
    expect([found.patterns.length, found.outliers.length]).toEqual([0, 9]);
  });

  it('says what an outlier adds or leaves out, and puts the most unusual first', async () => {
    const before = 'var a;\n\nopen(a);\n\ncheck(a);\n';
    const usual = before.replace('var', 'let').replace('open', 'connect');
    const { outliers } = await group([
      ...many(5, () => pair(before, usual)),
      pair(before, before.replace('var', 'let')),
      pair(before, usual.replace('check(a);\n', '')),
      diffOf('f7', before, usual) + diffOf('other file', before, usual),
    ]);
    expect(outliers).toMatchObject([
      { key: 'f7', note: 'Like pattern 1, but with 2 other edits.' },
      { key: 'f6', note: 'Like pattern 1, but with 1 other edit.', example: { removed: 'check(a);' } },
      { key: 'f5', note: 'Like pattern 1, but without 1 of its edits.' },
    ]);
  });

  it('keeps to a handful when a few edits come in every combination, and says how many make each', async () => {
    const words = ['ant', 'bee', 'cow', 'dog', 'eel', 'fox'];
    const text = (n: number) => words.map((word, bit) => `${word}${(n >> bit) & 1 ? '2' : ''}\n\n`).join('');
    const { patterns, outliers } = await group(many(126, (n) => pair(text(0), text(1 + (n % 63)))));
    expect([patterns.length, outliers.length]).toEqual([8, 0]);
    expect(patterns[0]).toMatchObject({ mixed: true, items: { length: 112 }, edits: { length: 6 } });
    expect(patterns[0]?.edits.every(({ items }) => items < 112)).toBe(true);

    const eachOnce = await group(many(63, (n) => pair(text(0), text(1 + n))));
    expect(eachOnce).toMatchObject({ patterns: [{ mixed: true, items: { length: 63 } }], outliers: [] });
  });

  it('never groups what it could not compare', async () => {
    const huge = pair('', 'a line\n'.repeat(20_000));
    const garbled = pair('a\n', '\ufffd\n');
    const found = await group([huge, huge, garbled, garbled, '', '']);
    expect(found.patterns).toEqual([]);
    expect(found.outliers.map(({ note }) => note).join()).toMatch(
      /large.*large.*UTF-8.*UTF-8.*not be read.*not be read/,
    );
  });

  it('gives a pattern another id when its items change, and keeps its shape', async () => {
    const [few, more] = await Promise.all(
      [2, 3].map(async (count) => (await group(many(count, () => pair('a\n', 'b\n')))).patterns[0]),
    );
    expect(more?.id).not.toBe(few?.id);
    expect(more?.shape).toBe(few?.shape);
  });
});
