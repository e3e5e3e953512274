import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { ElicitAnswer, ElicitRequest } from '../../src/mcp/access.js';
import { scratch } from '../support/scratch.js';
import { listening, node, OWN, rig, until } from './rig.js';

const echo = async ({ message }: ElicitRequest): Promise<ElicitAnswer> => ({
  action: 'accept',
  content: { word: `re ${message}` },
});

describe.each(['legacy', 'modern'])('under the %s protocol', (mode) => {
  test('a tool that has changed since it was recorded is not called', async () => {
    const { tool, session, call, count } = rig(node(OWN, mode));
    const recorded = await tool('pid');
    await call('change');
    await expect(session.call(recorded, {})).rejects.toThrow('has changed the description or schema');
    expect(count('pid')).toBe(0);
    expect((await tool('pid')).description).toBe('Version 2');
  });

  test("the server is sent the call's idempotency key", async () => {
    const { tool, session } = rig(node(OWN, mode));
    const { data } = await (await tool('key')).call({}, session.context({ idempotencyKey: 't_1.0.0' }));
    expect(data.content).toEqual([{ type: 'text', text: 't_1.0.0' }]);
  });

  test('the timeout stands still while a person is asked, and otherwise holds', async () => {
    const { call, count } = rig({ ...node(OWN, mode), timeout: 60_000 });
    await call('pid');
    // The server is real, but only the test moves this process's clock.
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const elicit = (request: ElicitRequest) => {
      vi.advanceTimersByTime(120_000);
      return echo(request);
    };
    expect(await call('ask', { message: 'a' }, { elicit })).toBe('re a');
    const hanging = call('hang');
    await until(() => expect(count('hang')).toBe(1));
    vi.advanceTimersByTime(60_000);
    await expect(hanging).rejects.toMatchObject({
      kind: 'timeout',
      message: expect.stringContaining('outcome is unknown'),
    });
    await until(() => expect(count('aborted')).toBe(1));
    expect(count('hang')).toBe(1);
  });

  test("what the question's callback throws ends the call unchanged", async () => {
    const failure = new Error('the store is down');
    await expect(
      rig(node(OWN, mode)).call('ask', { message: 'a' }, { elicit: () => Promise.reject(failure) }),
    ).rejects.toBe(failure);
  });
});

test('a call whose server dies is interrupted and not sent again, unless it is repeatable', async () => {
  const { call, count } = rig(node(OWN, 'legacy'));
  await expect(call('crash')).rejects.toMatchObject({
    kind: 'interrupted',
    message: expect.stringMatching(/exited with 3.*outcome is unknown/),
  });
  expect(count('crash')).toBe(1);
  expect(await call('crashOnce')).toBe('survived');
  await expect(rig({ ...node(OWN, 'legacy'), trustHints: false }).call('crashOnce')).rejects.toMatchObject({
    kind: 'interrupted',
  });
});

test('errors and broken images become results that a model can take', async () => {
  const { tool, session } = rig(node(OWN, 'legacy'));
  expect(await session.call(await tool('fail'), {})).toMatchObject({
    errorKind: 'failed',
    content: 'no such row',
  });
  const { content } = await session.call(await tool('brokenImage'), {});
  expect(readFileSync(/cannot be shown, saved to (.*)\]/.exec(content as string)![1]!)).toHaveLength(8);
});

test('a question that may belong to another call, running or cancelled, reaches nobody', async () => {
  const { call, count } = rig(node(OWN, 'legacy'));
  const elicit = vi.fn(echo);
  const stop = new AbortController();
  const hanging = call('hang', {}, { elicit, signal: stop.signal });
  await until(() => expect(count('hang')).toBe(1));
  expect(await call('ask', { message: 'a' }, { elicit })).toMatch(/^cancel\n.*nobody was asked/);
  stop.abort();
  await expect(hanging).rejects.toMatchObject({ kind: 'cancelled' });
  expect(await call('ask', { message: 'a' }, { elicit })).toContain('nobody was asked');
  expect(elicit).not.toHaveBeenCalled();
  expect(await call('ask', { message: 'a' }, { elicit })).toBe('re a');
});

test('concurrent calls to a stateless HTTP server each get their own question', async () => {
  const folder = scratch();
  const { call, report } = rig({ type: 'http', url: (await listening([OWN, 'http'], folder)).origin });
  expect(await report()).toMatchObject({ protocol: '2026-07-28' });
  const ask = (own: string) =>
    call(
      'ask',
      { message: own },
      { elicit: (request) => echo({ ...request, message: request.message + own }) },
    );
  expect(await Promise.all(['a', 'b'].map(ask))).toEqual(['re aa', 're bb']);
});
