// A real session for the console's picture: it reads, edits and runs a test. Only the model is a mock.
import type { HoldfastClient } from '../src/client/index.js';
import type { MockCall, MockRequest, Reply } from '../tests/support/mock-model/script.js';
import type { TestService } from '../tests/support/service.js';
import { pricesFor, repository } from './scene-files.js';

export const SESSION_MODEL = 'fixer';

const FILE = 'src/invoices/total.mjs';
const TOTAL = `export function total(lines, taxRate) {
  const taxed = lines.map(({ cents }) => Math.round(cents * (1 + taxRate)));
  return taxed.reduce((sum, cents) => sum + cents, 0);
}
`;
const TEST = `import assert from 'node:assert';
import { total } from './total.mjs';

assert.equal(total([{ cents: 333 }, { cents: 333 }, { cents: 333 }], 0.2), 1199);
`;
const ROUND_ONCE = {
  file_path: FILE,
  old_string: TOTAL.split('\n').slice(1, 3).join('\n'),
  new_string: `  const net = lines.reduce((sum, { cents }) => sum + cents, 0);
  return Math.round(net * (1 + taxRate));`,
};
const CALLS: MockCall[] = [
  { name: 'Read', input: { file_path: FILE } },
  { name: 'Edit', input: ROUND_ONCE },
  { name: 'Bash', input: { command: 'node --test' } },
];
const ANSWER = `\`total()\` rounded **each line**, so the errors added up. It now rounds once, and the test passes.

| Three lines of 3.33, with 20% tax | Total |
| - | - |
| Before | 12.00 |
| Now | 11.99 |`;

export function fixRounding({ step }: MockRequest): Reply {
  const usage = { inputTokens: 6100 + 700 * step, outputTokens: 180 };
  const call = CALLS[step];
  return call ? { calls: [call], usage } : { text: ANSWER, usage };
}

/** Resolves to the session's id once its turn has ended. */
export async function stageSession(service: TestService, client: HoldfastClient): Promise<string> {
  const model = `anthropic/${SESSION_MODEL}`;
  const { session, turn } = await client.turns.submit({
    cwd: repository(service, { [FILE]: TOTAL, 'src/invoices/total.test.mjs': TEST }),
    model,
    settingsFile: pricesFor(service, model),
    mode: 'acceptEdits',
    allow: ['Bash(node --test)'],
    prompt: 'Why are some invoices a cent too high? Fix it.',
  });
  await client.turns.wait(turn);
  return session;
}
