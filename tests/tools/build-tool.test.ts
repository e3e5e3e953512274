import { expect, it } from 'vitest';
import { z } from 'zod';
import { buildTool } from '../../src/tools/build-tool.js';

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
