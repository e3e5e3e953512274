import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => vi.unstubAllEnvs());

test('a pipe gets no colour, even in a CI job, and a terminal does', async () => {
  vi.stubEnv('CI', '1');
  const { colorsFor } = await import('../../src/cli/terminal/output.js');
  expect(colorsFor({}).red('x')).toBe('x');
  expect(colorsFor({ isTTY: true }).red('x')).toBe('\u001b[31mx\u001b[39m');
});
