import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildTool, z } from 'holdfast';

export const issueRefund = buildTool({
  name: 'IssueRefund',
  description: 'Pays a customer back for an order.',
  input: z.strictObject({ order: z.string().regex(/^[\w-]+$/), amount: z.number().positive() }),
  summary: ({ order, amount }) => `${amount} for order ${order}`,
  checkPermissions: ({ amount }) =>
    amount <= 500
      ? { behavior: 'allow', reason: 'A refund of up to 500 needs nobody.' }
      : {
          behavior: 'ask',
          reason: 'A refund above 500 needs two people from finance.',
          // Seconds, so that the example shows its reminder. A business would say '1h'.
          policy: { from: 'finance', quorum: 2, remindAfter: '3s', expireAfter: '2d' },
        },
  // The ledger stands in for a payment provider, which pays once for each idempotency key.
  recovery: 'repeat',
  async call({ order, amount }, { cwd, idempotencyKey, approvedBy }) {
    const ledger = join(cwd, 'ledger.jsonl');
    const paid = await readFile(ledger, { encoding: 'utf8', flag: 'a+' });
    if (!paid.includes(JSON.stringify(idempotencyKey)))
      await appendFile(ledger, `${JSON.stringify({ order, amount, approvedBy, idempotencyKey })}\n`);
    return { data: `Refunded ${amount} for order ${order}.` };
  },
});
