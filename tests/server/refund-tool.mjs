// Notes the idempotency key of each call, and then waits until there is a file named `gate`.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildTool } from 'holdfast';
import { z } from 'zod';

export default buildTool({
  name: 'Refund',
  description: 'Refunds an order',
  input: z.object({}),
  async call(_input, { cwd, idempotencyKey, progress, signal }) {
    appendFileSync(join(cwd, 'keys'), `${idempotencyKey}\n`);
    progress('refunding');
    while (!existsSync(join(cwd, 'gate'))) await sleep(20, undefined, { signal });
    return { data: 'refunded' };
  },
});
