import { expect, it } from 'vitest';
import { z } from 'zod';
import { buildTool } from '../../src/tools/build-tool.js';
import { call, decide } from '../permissions/world.js';

const spec = {
  name: 'Custom',
  description: 'Does it',
  input: z.object({ dry: z.boolean() }),
  call: async () => ({ data: 1 }),
};

it('fails closed: serial, writing, and of unknown recovery', () => {
  const tool = buildTool(spec);
  const input = { dry: true };
  expect([tool.isReadOnly(input), tool.isConcurrencySafe(input), tool.recovery]).toEqual([
    false,
    false,
    'unknown',
  ]);
});

it('takes a trait as a constant or a function, and assumes the worst if that throws', () => {
  const fail = () => {
    throw new Error('no');
  };
  const tool = buildTool({
    ...spec,
    isReadOnly: ({ dry }) => dry,
    isConcurrencySafe: fail,
    isDestructive: fail,
  });
  expect([tool.isReadOnly({ dry: true }), tool.isReadOnly({ dry: false })]).toEqual([true, false]);
  expect([tool.isConcurrencySafe({ dry: true }), tool.isDestructive({ dry: true })]).toEqual([false, true]);
});

it('refuses a name that model APIs would refuse', () => {
  expect(() => buildTool({ ...spec, name: 'my tool' })).toThrow(/letters, digits/);
});

it.each([
  [{ recovery: 'never' }, /recovery.*"unknown".*never/],
  [{ onCancel: 'stop' }, /onCancel/],
  [{ isReadOnly: 'false' }, /isReadOnly.*boolean or a function/],
  [{ input: { type: 'object' } }, /input.*zod schema/],
  [{ call: undefined }, /call/],
  [{ name: undefined }, /letters, digits/],
])('refuses the declaration %o', (fields, message) => {
  expect(() => buildTool({ ...spec, ...(fields as object) })).toThrow(message);
});

const broken = () => {
  throw new Error('no such field');
};

it.each([
  [{ checkPermissions: async () => ({ behavior: 'deny', reason: 'No.' }) }, /checkPermissions.*async/],
  [{ checkPermissions: async () => broken() }, /checkPermissions.*async/],
  [{ checkPermissions: () => ({ behavior: 'denied', reason: 'No.' }) }, /checkPermissions.*behavior/],
  [{ checkPermissions: broken }, /checkPermissions.*no such field/],
  [{ access: () => [{ kind: 'delete', path: '/x' }] }, /access.*kind/],
  [{ access: () => [{ kind: 'write' }] }, /access.*path/],
  [{ access: () => undefined }, /access/],
  [{ access: broken }, /access.*no such field/],
])('denies a call, in any mode, that the tool fails to describe or judge: %#', (fields, reason) => {
  expect(decide(call('Custom', fields as object), { mode: 'bypassPermissions' })).toMatchObject({
    behavior: 'deny',
    reason: expect.stringMatching(reason),
  });
});

it('takes no promise for a yes, and leaves it to a person if the description for the classifier throws', async () => {
  const fields: object = { isReadOnly: async () => false, describeForClassifier: broken, preview: broken };
  const tool = buildTool({ ...spec, ...fields });
  const input = { dry: true };
  expect([tool.isReadOnly(input), tool.describeForClassifier?.(input)]).toEqual([false, '']);
  const place = { cwd: '/w', workingDirectories: ['/w'], userHome: '/u' };
  await expect(tool.preview?.(input, place)).rejects.toThrow('no such field');
});
