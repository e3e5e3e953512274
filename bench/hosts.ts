// Do more hosts help when PostgreSQL is 10 ms away? Four beside one, each with as many connections as the one.
import pLimit from 'p-limit';
import { createFleet, type Fleet, type TestHost } from '../tests/support/hosts.js';
import { startMockModel } from '../tests/support/mock-model/index.js';
import { withCleanUp } from './support/clean-up.js';
import type { DelayLine } from './support/delay-line.js';
import { describeTraffic, setDistance, withDistantDatabase } from './support/distant-database.js';
import { cpuByPart, describeCpu } from './support/parts.js';
import { SCALE } from './support/rig.js';
import { runAgents, runSession, threeSteps } from './support/three-steps.js';

const DELAY_MS = 10;
const HOSTS = 4;
const POOL = 'bench';
const AGENTS = Math.ceil(400 * SCALE);
const AT_ONCE = Math.min(80, AGENTS);
/** The hosts share this machine's cores. So few connections make the database the limit, as it is for real hosts. */
const CONNECTIONS = process.env.HOLDFAST_DATABASE_CONNECTIONS ?? '2';

/** Runs agents, and resolves with the names of the hosts that did some. */
type Workload = (fleet: Fleet, folder: string, count: number) => Promise<(string | undefined)[]>;

const WORKLOADS: Record<string, Workload> = {
  async 'One job'({ client }, repo, count) {
    const { hosts = [] } = await runAgents(client, { repo, count, concurrency: AT_ONCE, pool: POOL });
    return hosts.filter(({ finished }) => finished > 0).map(({ host }) => host);
  },
  'Separate sessions': ({ client }, cwd, count) =>
    pLimit(AT_ONCE).map(
      Array.from({ length: count }),
      async () => (await runSession(client, { cwd, pool: POOL })).host,
    ),
};

export function run(): Promise<void> {
  return withDistantDatabase(async (line) => {
    const mock = await startMockModel(threeSteps, { keepRequests: false });
    const fleet = await createFleet({ ...mock.env, HOLDFAST_DATABASE_URL: line.url });
    const cleanUp = (): Promise<void> => fleet.dispose().then(mock.close);
    await withCleanUp(cleanUp, async () => {
      console.log(
        `${AGENTS} three-step agents, ${AT_ONCE} at once, on a model with no latency. Each host has HOLDFAST_DATABASE_CONNECTIONS=${CONNECTIONS}, and the one API has the default`,
      );
      const hosts = Array.from({ length: HOSTS }, (_, index) =>
        fleet.host(`host-${index + 1}`, { HOLDFAST_POOL: POOL, HOLDFAST_DATABASE_CONNECTIONS: CONNECTIONS }),
      );
      await hosts[0]?.start();
      const one = await measure(fleet, line, hosts.slice(0, 1));
      await Promise.all(hosts.slice(1).map((host) => host.start()));
      const all = await measure(fleet, line, hosts);
      for (const [name, rate] of all)
        console.log(
          `${name}: ${HOSTS} hosts beside one, ${(rate / one.get(name)!).toFixed(2)} (target: at least 3)`,
        );
    });
  });
}

/** Agents a second, by workload. */
async function measure(fleet: Fleet, line: DelayLine, hosts: TestHost[]): Promise<Map<string, number>> {
  const folder = fleet.api.project({ file: 'text' });
  const services = [fleet.api, ...hosts];
  const rates = new Map<string, number>();
  for (const work of Object.values(WORKLOADS))
    await work(fleet, folder, Math.ceil(AGENTS / 20) * hosts.length);
  const pingMs = await setDistance(line, DELAY_MS);
  for (const [name, work] of Object.entries(WORKLOADS)) {
    await line.order();
    const [cpu, started] = [cpuByPart(services), performance.now()];
    const used = new Set(await work(fleet, folder, AGENTS));
    const rate = AGENTS / ((performance.now() - started) / 1000);
    rates.set(name, rate);
    console.log(
      `${name} on ${used.size} of ${hosts.length} hosts (an idle query takes ${pingMs.toFixed(2)} ms): ${rate.toFixed(2)} agents a second`,
    );
    console.log(`  ${describeTraffic(await line.order(), AGENTS)}`);
    console.log(`  ${describeCpu(cpu, cpuByPart(services), AGENTS)}`);
  }
  await line.order({ delayMs: 0 });
  return rates;
}
