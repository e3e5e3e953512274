// An agent refunds two orders. The large refund waits for two people from finance, who decide by the links in their
// mail, and the whole service is killed between the two. The model is scripted, so it needs no API key.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HoldfastClient } from '../../src/client/index.js';
import { MODEL, runExample, show } from '../scripts/throwaway.js';
import { startMailer } from './mailer.js';

const REPLIES = [
  { calls: [{ name: 'IssueRefund', input: { order: 'A-16', amount: 40 } }] },
  { calls: [{ name: 'IssueRefund', input: { order: 'A-17', amount: 900 } }] },
  { text: 'Both orders are refunded.' },
];

/** What a browser sends when its user presses Approve on the link's page. */
async function approve(link: string): Promise<void> {
  const key = new URL(link).searchParams.get('key') ?? '';
  const body = new URLSearchParams({ key, behavior: 'allow' });
  const page = await (await fetch(new URL('decide', link), { method: 'POST', body })).text();
  console.log(`The page says: ${/<h1><bdi[^>]*>([^<]*)/.exec(page)?.[1]}`);
}

await runExample(REPLIES, async (service) => {
  const cwd = service.project({
    'tools.ts': readFileSync(new URL('tools.ts', import.meta.url)),
    '.claude/settings.json': JSON.stringify({ customTools: ['tools.ts'] }),
  });
  const client = new HoldfastClient(await service.endpoint());
  for (const name of ['approver-1', 'approver-2'])
    await client.tokens.create({ name, role: 'approver', groups: ['finance'] });
  const mailer = await startMailer(client);
  try {
    const prompt = 'Refund the orders A-16 and A-17.';
    const { turn } = await client.turns.submit({ cwd, prompt, model: MODEL, trust: true });

    console.log('# The refund of 40 is paid at once. That of 900 waits.');
    const first = await mailer.read('approver-1', 'approval.wanted');
    await approve(first);
    console.log('\n# The same link again.');
    await approve(first);

    console.log('\n# The worker, the API and the engine are killed. The approval and the timer survive.');
    for (const part of ['worker', 'api', 'engine'] as const) await service.kill(part);
    await show(service, cwd, 'approvals');

    console.log('\n# The second approver acts on the reminder.');
    await approve(await mailer.read('approver-2', 'approval.reminder'));
    await show(service, cwd, 'wait', turn);
  } finally {
    mailer.close();
  }
  const ledger = readFileSync(join(cwd, 'ledger.jsonl'), 'utf8');
  console.log(`\n# The ledger\n${ledger}`);
  return ledger.trim().split('\n').length === 2;
});
