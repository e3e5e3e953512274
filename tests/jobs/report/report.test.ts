import { execFileSync } from 'node:child_process';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { itemCommand } from '../../../src/jobs/report/commands.js';
import { csvReport } from '../../../src/jobs/report/data.js';
import { groupFailures } from '../../../src/jobs/report/failures.js';
import { markdownReport } from '../../../src/jobs/report/markdown.js';
import { failed, jobView } from './views.js';

it('groups failures by cause, then by a like message, the commonest first', () => {
  const groups = groupFailures([
    failed('t', 'it broke', 'task'),
    failed('c.js', 'No licence in c.js\nExit code 1'),
    failed('lib/a.js', "/w/1/lib/a.js:3\nfoo\nSyntaxError: Unexpected 'x' in /w/1/lib/a.js:3\n    at run"),
    failed('b.js', "/w/2/b.js:71\nbar\nSyntaxError: Unexpected 'y' in /w/2/b.js:71\n    at run"),
  ]);
  expect(groups.map(({ cause, message, items }) => [cause, message, items.length])).toEqual([
    ['verify', "SyntaxError: Unexpected '…' in ITEM:N", 2],
    ['verify', 'No licence in ITEM', 1],
    ['task', 'it broke', 1],
  ]);
});

it.each(['a b', "it's", '$(echo x)', '`echo x`', "a\n'b\\", '名前', '~', '*'])(
  'gives a command that hands %j to the CLI as it is',
  (key) => {
    const script = `holdfast() { printf %s "$4"; }; ${itemCommand('diff', 'j_1', key)}`;
    expect(execFileSync('bash', ['-c', script], { encoding: 'utf8' })).toBe(key);
  },
);

it('ends the options before a key with a leading dash', () => {
  expect(itemCommand('logs', 'j_1', '-rf')).toBe('holdfast job logs j_1 -- -rf');
});

it('keeps cells as text in a spreadsheet', () => {
  const text = csvReport(jobView(), [failed('=1+1', '@x,\n"y"'), failed('é;=2', '-1')]);
  expect(text).toMatch(/^\uFEFFposition,key,[^]*"é;=2"/);
  expect(parse(text, { bom: true, columns: true })).toMatchObject([
    { key: "'=1+1", detail: '\'@x,\n"y"', cause: 'verify' },
    { key: 'é;=2', detail: "'-1" },
  ]);
});

it("keeps users' text inside code in Markdown", () => {
  const report = markdownReport(jobView({}, { name: '<b>' }), [failed('`<i>\n# x', '```\n<script>')]);
  const prose = report.replace(/^(`{3,})text\n[^]*?\n\1$/gm, '').replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
  expect(report).toContain('<script>');
  expect(prose).not.toMatch(/<|# x/);
});
