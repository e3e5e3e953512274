import { expect, test } from 'vitest';
import { findIdleGuards } from '../../src/catalog/check-guards.js';
import { builtinTools } from '../../src/registry/builtin.js';
import type { CatalogSnapshot } from '../../src/runtime/catalog-record.js';

const inputSchema = { type: 'object', properties: { amount: {}, currency: {} } };
const others = {
  own: builtinTools(),
  workers: [],
  client: [{ name: 'Refund', description: '', inputSchema, timeoutMs: 1 }],
};

function check(text: string) {
  const settings = {
    rules: [{ text, behavior: 'ask', source: { layer: 'flag' }, policy: { from: 'finance' } }],
    mcpServers: [{ name: 'bank' }, { name: 'down' }],
    options: { customTools: [] },
    external: { mcp: [{ name: 'mcp__bank__pay', server: 'bank', inputSchema }], modules: [] },
  };
  return findIdleGuards(settings as unknown as CatalogSnapshot, others);
}

test.each([
  ['Bsh(rm *)', 'Bash'],
  ['bash(rm *)', 'Bash'],
  ['Wirte', 'Write'],
  ['Refnd', 'Refund'],
  ['mcp__bank__pya', 'mcp__bank__pay'],
  ['mcp__bnk', 'mcp__bank'],
  ['Refund(amount > 500)', 'Refund'],
  ['Refund(amount:>=500)', 'Refund'],
  ['Refund(curency:EUR)', 'Refund'],
  ['mcp__bank__pay(EUR)', 'mcp__bank__pay'],
  ['Shell(rm *)', undefined],
  ['mcp__bank__transfer', undefined],
  ['Refund(region:EU)', undefined],
])('%s matches nothing, and exposes %s', (text, exposes) => {
  expect(check(text)).toMatchObject([{ exposes, message: expect.stringContaining('matches nothing') }]);
});

test.each([
  'MultiEdit(src/**)',
  'Task(reviewer)',
  'Skill(skills-1:pdf)',
  'Refund(currency:EUR)',
  'Refunds*',
  'ReadMcpResource',
  'mcp__bank',
  'mcp__down__pay',
  'mcp__elsewhere__pay',
])('%s is in order', (text) => {
  expect(check(text)).toEqual([]);
});
