import { spawnSync } from 'node:child_process';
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

// Bash expands the list of a `for` as it does arguments, and there a stray line is a syntax error, never a command.
// Each list is parsed alone, so that an open quote cannot reach the next.
const EXPAND = String.raw`shopt -s nullglob
while IFS= read -r -d '' list; do
  eval "for word in $list "$'\n''do printf "<%s>" "$word"; done'
  printf '\0'
done`;

test('a word that is taken for known is what Bash makes of it', () => {
  const words = fc.sample(fc.string({ unit: fragment, minLength: 1, maxLength: 8 }), {
    seed: 7,
    numRuns: 8_000,
  });
  // An unclosed `[]` matches nothing and so stays as it is, but the nullglob that exposes globs here drops it.
  const known = words
    .filter((word) => !/\[!?\][^\]]*$/.test(word))
    // A comment ends with its line, and what follows that is no argument.
    .map((word) => word.replace(/^((?:\\\n)*#.*)\n[^]*/, '$1'))
    .flatMap((word) => {
      const list = `_ ${word}`;
      const { parts, doubt } = analyzeCommand(`echo ${list}`);
      const args = parts[0]!.words.slice(1);
      return doubt === undefined && args.every(isLiteral)
        ? [{ list, seen: args.map((arg) => `<${arg.text}>`).join('') }]
        : [];
    });
  const { stdout, stderr } = spawnSync('/bin/bash', ['--norc', '-c', EXPAND], {
    input: known.map(({ list }) => `${list}\0`).join(''),
    encoding: 'utf8',
    cwd: scratch(),
    env: { PATH: '/none', HOME: '/none' },
  });
  const real = stdout.split('\0');
  expect(stderr).toBe('');
  expect(known.length).toBeGreaterThan(2_000);
  expect(known.map((one, at) => ({ ...one, real: real[at] })).filter((one) => one.seen !== one.real)).toEqual(
    [],
  );
});
