import { stripVTControlCharacters } from 'node:util';
import { expect, it } from 'vitest';
import { showProgress } from '../../../src/cli/jobs/progress.js';
import { jobView } from '../../jobs/report/views.js';

function watch(terminal: object) {
  const written: string[] = [];
  let now = 0;
  const progress = showProgress(
    { ...terminal, write: (text: string) => written.push(text) } as never,
    () => now,
  );
  const show = (seconds: number, ...view: Parameters<typeof jobView>) => {
    now = seconds * 1000;
    progress.show(jobView(...view));
  };
  return { written, show };
}

it('shows counts, rate, time left, spend and approvals at a terminal', () => {
  const { written, show } = watch({ isTTY: true, columns: 120 });
  show(0, { succeeded: 10 });
  show(10, { succeeded: 28, failed: 2 }, { approvals: 1, usage: { tokens: 25_000, cost: 1.5 } });
  expect(written[1]).toContain('30/100 · 2 failed · 4 running · 2.0/s · 35s left · 25k tokens (cost 1.50)');
  expect(written[1]).toContain('1 approval waiting: holdfast approvals --session j_1');
});

it('fits a narrow terminal, and erases all that it drew', () => {
  const { written, show } = watch({ isTTY: true, columns: 20 });
  show(0, { failed: 3 }, { approvals: 2 });
  show(1);
  const lines = stripVTControlCharacters(written[0]!).trim().split('\n');
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(20);
  expect(written[1]).toContain(`\u001b[${lines.length - 1}A`);
});

it('writes a line now and then in a pipe, and at once when a person is needed', () => {
  const { written, show } = watch({});
  for (let second = 0; second <= 20; second += 1) show(second, { succeeded: second });
  show(21, {}, { approvals: 1 });
  show(22, {}, { approvals: 1 });
  expect(written).toEqual([
    '15/100, 4 running, 1.0/s, 1m 25s left\n',
    '1 approval waiting: holdfast approvals --session j_1\n',
  ]);
});
