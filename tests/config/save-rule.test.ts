import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { saveLocalRule } from '../../src/config/save-rule.js';
import { LOCAL, rulesOf, USER, world } from './world.js';

const RULE = 'Bash(echo "$&")';
const QUOTED = JSON.stringify(RULE);

test('the file is created, and the rule is saved once', () => {
  const { at, load } = world();
  expect(saveLocalRule(at('repo'), RULE)).toBe(at(LOCAL));
  saveLocalRule(at('repo'), RULE);
  expect(rulesOf(load({ trust: true }))).toEqual([`allow ${RULE}`]);
  expect(readdirSync(at('repo/.claude'))).toEqual(['settings.local.json']);
});

test.each([
  ['{"permissions": {"allow": ["Grep"]}}', `{"permissions": {"allow": ["Grep", ${QUOTED}]}}`],
  [
    '// mine\r\n{\r\n\t"permissions": {\r\n\t\t"allow": [\r\n\t\t\t"Grep" // fast\r\n\t\t]\r\n\t}\r\n}',
    `// mine\r\n{\r\n\t"permissions": {\r\n\t\t"allow": [\r\n\t\t\t"Grep", // fast\r\n\t\t\t${QUOTED}\r\n\t\t]\r\n\t}\r\n}`,
  ],
  ['{"permissions": {"allow": [\n "Grep",\n]}}', `{"permissions": {"allow": [\n "Grep",\n ${QUOTED},\n]}}`],
])('the layout of %j is kept', (before, after) => {
  const { at } = world({ [LOCAL]: before });
  expect(readFileSync(saveLocalRule(at('repo'), RULE), 'utf8')).toBe(after);
});

test.each([
  '// note',
  '{ /* note */ }',
  '{"model": "m", // note\n}',
  '{"permissions": null} // note',
  '{"permissions": {"deny": [], /* note */}}',
  '{"permissions": {"allow": [ // note\n]}}',
  '{"permissions": {"allow": [\n"Grep"\n// note\n,]}}',
])('%j gains the rule and keeps its comment', (before) => {
  const { at, load } = world({ [LOCAL]: before });
  expect(readFileSync(saveLocalRule(at('repo'), RULE), 'utf8')).toContain('note');
  expect(rulesOf(load({ trust: true }))).toContain(`allow ${RULE}`);
});

test('the encoding and the file mode are kept', () => {
  const { at } = world({ [LOCAL]: Buffer.from('\uFEFF{"permissions": {"allow": ["Grep"]}}', 'utf16le') });
  chmodSync(at(LOCAL), 0o600);
  saveLocalRule(at('repo'), 'Glob');
  expect(readFileSync(at(LOCAL), 'utf16le')).toBe('\uFEFF{"permissions": {"allow": ["Grep", "Glob"]}}');
  expect(statSync(at(LOCAL)).mode & 0o777).toBe(0o600);
});

test.each([
  ['{"permissions": ', RULE, ':1:17'],
  ['{"permissions": {"allow": "Grep"}}', RULE, 'must be an array'],
  ['{}', 'Bash(ls) x', 'is invalid'],
])('%j is left alone when %s cannot be added', (before, rule, message) => {
  const { at } = world({ [LOCAL]: before });
  expect(() => saveLocalRule(at('repo'), rule)).toThrow(message);
  expect(readFileSync(at(LOCAL), 'utf8')).toBe(before);
});

test('a file in an older encoding is not damaged', () => {
  const { at } = world({ [LOCAL]: Buffer.from('{} // données', 'latin1') });
  expect(() => saveLocalRule(at('repo'), RULE)).toThrow('Save it as UTF-8');
});

test("a link cannot steer the rule into the user's settings", () => {
  const { at } = world({ [USER]: '{}' });
  mkdirSync(at('repo/.claude'));
  symlinkSync(at(USER), at(LOCAL));
  expect(() => saveLocalRule(at('repo'), RULE)).toThrow('outside the project');
});
