// Waiting must be free: the CPU of a service with 1,000 requests under a policy, beside that of the same service idle.
import { setTimeout as sleep } from 'node:timers/promises';
import { startReceiver } from '../tests/support/receiver.js';
import { cpuMilliseconds, proportionalMegabytes } from './support/processes.js';
import { SCALE, withRig, type Rig } from './support/rig.js';

const COUNT = Math.ceil(1000 * SCALE);
/** Two sweeps fall within it, whenever it begins. */
const WINDOW_MS = 60_000;
/** Launchers end, and garbage is collected, some time after the last work. */
const SETTLE_MS = 30_000;
const AT_ONCE = 20;

const POLICY = {
  match: 'Bash(touch *)',
  from: 'platform',
  quorum: 2,
  remindAfter: '1h',
  escalate: { after: '4h', to: 'leads' },
  expireAfter: '2d',
};

export function run(): Promise<void> {
  return withRig([], async (rig) => {
    const { service, client, turn } = rig;
    const cwd = service.project({ '.claude/settings.json': JSON.stringify({ approvalPolicies: [POLICY] }) });
    const receiver = await startReceiver();
    try {
      // With a webhook, so that the notifier is at work too.
      await client.webhooks.add({ url: receiver.url, group: 'platform' });
      await turn({ cwd, trust: true, calls: { name: 'Bash', input: { command: 'echo warm' } } });
      await measure(rig, 'Idle');

      for (let from = 0; from < COUNT; from += AT_ONCE) {
        const batch = Array.from({ length: Math.min(AT_ONCE, COUNT - from) }, (_, index) => ({
          name: 'Bash',
          input: { command: `touch ${from + index}` },
        }));
        await Promise.all(batch.map((calls) => client.turns.submit({ cwd, trust: true, calls })));
      }
      while (receiver.received.length < COUNT) await sleep(500);
      await measure(rig, `${COUNT} waiting`);

      const waiting = (await client.approvals.list()).filter(({ policies }) => policies?.[0]?.needed === 2);
      if (waiting.length !== COUNT)
        throw new Error(`${waiting.length} requests wait under the policy, not ${COUNT}`);
    } finally {
      receiver.close();
    }
  });
}

async function measure({ service }: Rig, label: string): Promise<void> {
  await sleep(SETTLE_MS);
  const { api, engine, workers } = await service.status();
  const parts = Object.entries({ API: [api], worker: workers, Temporal: [engine] }).map(
    ([name, processes]) => {
      const pids = processes.flatMap((it) => it?.pid ?? []);
      return { name, pids, before: cpuMilliseconds(pids) };
    },
  );
  await sleep(WINDOW_MS);
  const shares = parts.map(
    ({ name, pids, before }) =>
      `${name} ${((100 * (cpuMilliseconds(pids) - before)) / WINDOW_MS).toFixed(2)}%`,
  );
  const megabytes = Math.round(proportionalMegabytes(parts.flatMap(({ pids }) => pids)));
  console.log(
    `${label}: of one core over ${WINDOW_MS / 1000} s, ${shares.join(', ')}; ${megabytes} MB in all`,
  );
}
