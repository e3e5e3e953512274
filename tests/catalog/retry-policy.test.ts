import { expect, it } from 'vitest';
import { z } from 'zod';
import { callTool } from '../../src/catalog/custom/answer.js';
import { ToolError } from '../../src/errors/tool-error.js';
import { buildTool } from '../../src/tools/build-tool.js';
import type { ToolContext } from '../../src/tools/context.js';
import { pauseAfter } from '../../src/tools/retry-policy.js';
import type { Tool } from '../../src/tools/tool.js';
import { scratch } from '../support/scratch.js';
import { toolSession } from '../support/tool-context.js';

const always = { attempts: 3, when: () => true };
const build = (spec: object) =>
  buildTool({
    name: 'Flaky',
    description: 'd',
    input: z.object({}),
    call: () => Promise.reject(new Error('busy')),
    retry: always,
    ...spec,
  }) as Tool;

function attempt(spec: object, given: Partial<ToolContext> = {}) {
  const context = toolSession(scratch()).context(given);
  return callTool(build(spec), { input: {}, place: context }, context);
}

it.each([
  [{ attempts: 3 }, /when/],
  [{ ...always, attempts: 0 }, /attempts/],
  [{ ...always, attempts: Infinity }, /attempts/],
  [{ ...always, backoffMs: '1s' }, /backoffMs/],
  [{ ...always, maxBackoffMs: 1e12 }, /maxBackoffMs/],
  [{ ...always, backofMs: 1 }, /backofMs/],
])('refuses policy %#, and names the key', (retry, message) => {
  expect(() => build({ retry })).toThrow(message);
});

it.each([
  [{}, 1, undefined, 1000],
  [{}, 4, undefined, 8000],
  [{}, 99, undefined, 300_000],
  [{ backoffMs: 3_600_000 }, 2, undefined, 3_600_000],
  [{ maxBackoffMs: 1500 }, 2, undefined, 1500],
  [{ maxBackoffMs: 1500 }, 1, 60_000, 60_000],
  [{}, 1, -5, 0],
  [{}, 1, 1e15, 86_400_000],
])('pauses under %j after attempt %i, asked for %s, for %i ms', (policy, number, afterMs, least) => {
  const pause = pauseAfter({ ...always, ...policy }, number, afterMs);
  expect(pause).toBeGreaterThanOrEqual(least);
  expect(pause).toBeLessThanOrEqual(Math.ceil(least * 1.1));
});

it("asks for another attempt until the last, which keeps the error's kind", async () => {
  const call = () => Promise.reject(new ToolError('Too slow.', 'timeout'));
  expect(await attempt({ call }, { attempt: 2 })).toMatchObject({
    rendered: 'Too slow.',
    retryAfterMs: expect.any(Number),
  });
  await expect(attempt({ call }, { attempt: 3 })).rejects.toMatchObject({
    kind: 'timeout',
    message: 'Too slow.\nIt was tried 3 times.',
  });
});

it.each([
  ['that it does not name', { retry: { ...always, when: () => false } }, /^busy$/],
  ['if when() is async', { retry: { ...always, when: async () => false } }, /busy\n.*must not be async/],
  ['if when() throws', { retry: { ...always, when: () => JSON.parse('') } }, /busy\n.*threw SyntaxError/],
  ['if when() gives no answer of its type', { retry: { ...always, when: () => 'no' } }, /not valid/],
  ['in a result', { call: async () => undefined }, /must return an object/],
  ['in rendering', { call: async () => ({ data: 1 }), render: () => 1 }, /render\(\)/],
])('does not retry an error %s', async (_name, spec, message) => {
  await expect(attempt(spec)).rejects.toThrow(message);
});

it('does not retry after a cancel, or for a result that asks for it', async () => {
  await expect(attempt({}, { signal: AbortSignal.abort() })).rejects.toThrow('busy');
  const call = async () => ({ data: 'no', errorKind: 'failed', retryAfterMs: 1 });
  expect(await attempt({ call })).not.toHaveProperty('retryAfterMs');
});
