import { expect, test } from 'vitest';
import { readAnswers } from '../../src/cli/terminal/answers.js';

function answer(given: string[], labels: string[], multiSelect = false) {
  const options = labels.map((label) => ({ label, description: '' }));
  return readAnswers({ id: 'a_1', questions: [{ question: 'Q', header: 'H', options, multiSelect }] }, given)
    .Q;
}

test.each<[string, string[], boolean, string]>([
  ['2', ['Red', 'Blue'], false, 'Blue'],
  [' red ', ['Red', 'Blue'], false, 'Red'],
  ['2', ['2', '4'], false, '2'],
  ['Yes, now', ['Yes, now', 'No'], false, 'Yes, now'],
  ['green, or teal', ['Red', 'Blue'], false, 'green, or teal'],
  ['blue, 1,2', ['Red', 'Blue'], true, 'Blue, Red'],
])('reads %j among %j', (given, labels, multiSelect, expected) => {
  expect(answer([given], labels, multiSelect)).toBe(expected);
});

test.each([
  [['1,2'], /one choice/],
  [[' '], /empty/],
  [['my', 'words'], /Quote an answer/],
])('refuses %j', (given, error) => {
  expect(() => answer(given, ['Red', 'Blue'])).toThrow(error);
});
