import { expect, test } from 'vitest';
import { analyzeCommand, simpleArgv } from '../../../src/permissions/shell/analyze.js';
import { TooSlowError } from '../../../src/text/time-limit.js';

test.each([
  ['git log | head -5', true],
  ['cat /etc/hosts 2>/dev/null', true],
  ['(cd src && ls)', true],
  ['cd src', false],
  ['ls > list.txt', false],
  ['sort -o a b', false],
  ['echo $(npm test)', false],
  ['ls "unclosed', false],
])('%s is safe beside other calls: %s', (command, expected) => {
  expect(analyzeCommand(command).readOnly).toBe(expected);
});

test.each([
  ['cat a | timeout 5 /bin/grep -c "x y"', { name: 'grep', args: ['-c', 'x y'] }],
  ['make && (LC_ALL=C diff a b)', { name: 'diff', args: ['a', 'b'] }],
  ['ls | xargs grep x', { name: 'xargs', args: ['grep', 'x'] }],
  ['! grep x a', undefined],
  ['grep x a &', undefined],
  ['if grep x a; then false; fi', undefined],
])('names the program whose status is that of %s', (command, expected) => {
  expect(analyzeCommand(command).lastProgram).toEqual(expected);
});

test('gives the words of one plain command', () => {
  expect(simpleArgv(`sed -i 's/a b/$c*/' "my file"`)).toEqual(['sed', '-i', 's/a b/$c*/', 'my file']);
});

test.each(['a; b', 'a | b', 'a &', 'a $x', 'a *', 'a ~', 'a {b,c}', 'a > b', 'X=1 a', 'a <(b)', 'a "', ''])(
  'gives no words for %j',
  (command) => {
    expect(simpleArgv(command)).toBeUndefined();
  },
);

test.each([
  ['substitutions', `${'echo $('.repeat(3_000)}ls${')'.repeat(3_000)}`],
  ['wrappers', `${'sudo -x '.repeat(500)}ls`],
  ['loops', `${'for a in 1 2 3 4; do '.repeat(20)}ls${'; done'.repeat(20)}`],
  ['doubled values', `a=x; ${'a=$a$a; '.repeat(60)}$a`],
])('gives up on endless %s instead of hanging', (_, command) => {
  // On a starved machine the time limit ends it first, and the call is denied.
  const givesUp = () => {
    try {
      const { readOnly, hidesCommands } = analyzeCommand(command);
      return !readOnly && hidesCommands;
    } catch (error) {
      return error instanceof TooSlowError;
    }
  };
  expect(givesUp()).toBe(true);
});
