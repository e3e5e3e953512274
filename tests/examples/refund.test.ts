import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const at = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

test('a large refund is paid once, after two approvers, a reminder and a restart', async () => {
  const { stdout } = await execa(at('node_modules/.bin/tsx'), [at('examples/refund/main.ts')]);
  expect(stdout.match(/(?<=The page says: ).*/g)).toEqual([
    'Your approval is counted',
    'Nothing was changed',
    'Approved',
  ]);
  expect(stdout).toMatch(/are killed.*1 more approval from finance.*approver-2 \(approval\.reminder\)/s);
  expect(stdout.match(/^{"order".*/gm)?.map((line) => JSON.parse(line))).toMatchObject([
    { order: 'A-16', amount: 40 },
    { order: 'A-17', amount: 900, approvedBy: ['approver-1', 'approver-2'] },
  ]);
});
