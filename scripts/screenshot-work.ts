// Work for the screenshots to show. It runs on a real service; only the model is scripted.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldfastClient } from '../src/client/index.js';
import type { MockCall, MockRequest, Reply } from '../tests/support/mock-model/script.js';
import type { TestService } from '../tests/support/service.js';

const RETRY = `export async function withRetry<T>(send: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      if (attempt === 5) throw error;
      await sleep(1000);
    }
  }
}
`;
const BACKOFF = {
  file_path: 'src/payments/retry.ts',
  old_string: '      if (attempt === 5) throw error;\n      await sleep(1000);',
  new_string: `      if (attempt === 5 || !isTransient(error)) throw error;
      // Jitter keeps clients that failed together from retrying together.
      const ceiling = Math.min(30_000, 500 * 2 ** attempt);
      await sleep(Math.random() * ceiling);`,
};
const QUESTION = {
  header: 'Old API',
  question: 'How long should the v1 endpoints stay?',
  options: [
    { label: 'One release', description: 'They warn now, and go in 4.0' },
    { label: 'Remove them now', description: 'No client has called them for 90 days' },
  ],
};
const PLAN = `Move invoices to their own table

1. Add the table, and write to both.
2. Copy the old rows in batches of 5,000.
3. Read from the new table, then drop the old columns.`;

const agent = (description: string): MockCall => ({
  name: 'Agent',
  input: { description, prompt: description, run_in_background: true },
});
const bash = (command: string, description?: string): MockCall => ({
  name: 'Bash',
  input: { command, description },
});

/** The calls of each step, by the agent's prompt. */
const STEPS: Record<string, MockCall[][]> = {
  'Stop the duplicate charges': [[agent('Fix the retry loop')]],
  'Fix the retry loop': [
    [{ name: 'Read', input: { file_path: BACKOFF.file_path } }],
    [{ name: 'Edit', input: BACKOFF }],
  ],
  'Upgrade the test runner': [
    ['billing', 'cart', 'catalog', 'search'].map((name) => agent(`Upgrade ${name}`)),
  ],
  ...Object.fromEntries(
    ['billing', 'cart', 'catalog', 'search'].map((name) => [
      `Upgrade ${name}`,
      [[bash(`npm test -- packages/${name}`, `Run the tests of ${name}`)]],
    ]),
  ),
  'Retire the old API': [[{ name: 'AskUserQuestion', input: { questions: [QUESTION] } }]],
  'Split the orders table': [[{ name: 'ExitPlanMode', input: { plan: PLAN } }]],
  'Publish the release': [[bash('git push origin release/3.8', 'Publish the release branch')]],
};

export const inboxScript = ({ prompt, step }: MockRequest): Reply => {
  const calls = Object.entries(STEPS).find(([start]) => prompt.includes(start))?.[1][step];
  return calls ? { calls } : { text: 'Done.' };
};

/** Leaves five groups waiting, an edit first. Nothing that they ask for is run. */
export async function fillInbox(service: TestService, client: HoldfastClient): Promise<void> {
  const cwd = service.project({ [BACKOFF.file_path]: RETRY });
  const work = [
    { session: 'duplicate-charges', prompt: 'Stop the duplicate charges', asks: 1 },
    { session: 'upgrade-tests', prompt: 'Upgrade the test runner', asks: 4 },
    { session: 'retire-v1', prompt: 'Retire the old API', asks: 1 },
    { session: 'split-orders', prompt: 'Split the orders table', asks: 1, mode: 'plan' as const },
    { session: 'release', prompt: 'Publish the release', asks: 1 },
  ];
  for (const { asks, ...request } of work) {
    await client.turns.submit({ cwd, model: 'anthropic/scripted', ...request });
    const deadline = Date.now() + 120_000;
    while ((await client.approvals.list({ session: request.session })).length < asks) {
      if (Date.now() > deadline) throw new Error(`"${request.prompt}" did not ask ${asks} times`);
      await sleep(250);
    }
  }
}
