import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyzeCommand } from '../../../src/permissions/shell/analyze.js';
import { isLiteral } from '../../../src/permissions/shell/words.js';
import { scratch } from '../../support/scratch.js';

// Only quoting, braces, globs and tildes: nothing from which a command, a substitution or a redirect can be made.
const fragment = fc.constantFrom(
  ...`z z 1 / { { } } , , .. ~ = : [ ] * ! # ' '' " "" \\z \\\\ \\{ \\, \\' $'z' {z,y}`.split(' '),
  '\\\n',
);

test('a word that is taken for known is what Bash makes of it', () => {
  const words = fc.sample(fc.string({ unit: fragment, minLength: 1, maxLength: 8 }), {
    seed: 7,
    numRuns: 8_000,
  });
  // An unclosed `[]` matches nothing and so stays as it is, but the nullglob that exposes globs here drops it.
  const known = words
    .filter((word) => !/\[!?\][^\]]*$/.test(word))
    .flatMap((word) => {
      const line = `echo _ ${word}`;
      const { parts, doubt } = analyzeCommand(line);
      const args = parts[0]!.words.slice(1);
      return doubt === undefined && args.every(isLiteral)
        ? [{ line, seen: args.map((arg) => `<${arg.text}>`).join('') }]
        : [];
    });
  const script = [
    `shopt -s nullglob; echo() { printf '<%s>' "$@"; printf '\\0'; }`,
    ...known.map(({ line }) => `${line} \n`),
  ];
  const printed = execFileSync('/bin/bash', [], {
    input: script.join('\n'),
    cwd: scratch(),
    env: { PATH: '/none', HOME: '/none' },
  });
  const real = printed.toString().split('\0');
  expect(known.length).toBeGreaterThan(2_000);
  expect(known.map((one, at) => ({ ...one, real: real[at] })).filter((one) => one.seen !== one.real)).toEqual(
    [],
  );
});
