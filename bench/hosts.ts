// Do more hosts help when PostgreSQL is 10 ms away? Four beside one, each with as many connections as the one.
import pLimit from 'p-limit';
import { createFleet, type Fleet, type TestHost } from '../tests/support/hosts.js';
import { startMockModel } from '../tests/support/mock-model/index.js';
import { withCleanUp } from './support/clean-up.js';
import type { DelayLine } from './support/delay-line.js';
import { describeTraffic, setDistance, withDistantDatabase } from './support/distant-database.js';
import { cpuByPart, describeCpu } from './support/parts.js';
import { idleMilliseconds } from './support/processes.js';
import { isChosen, SCALE } from './support/rig.js';
import { runAgents, runSession, threeSteps } from './support/three-steps.js';

const DELAY_MS = 10;
const HOSTS = 4;
const POOL = 'bench';
const AGENTS = Math.ceil(400 * SCALE);
const AT_ONCE = Math.min(80, AGENTS);
/** The hosts share this machine's cores. So few connections make the database the limit, as it is for real hosts. */
const CONNECTIONS = process.env.HOLDFAST_DATABASE_CONNECTIONS ?? '2';

/** Runs agents, and resolves with how many each host did. */
type Workload = (fleet: Fleet, folder: string, count: number) => Promise<number[]>;

const WORKLOADS: Record<string, Workload> = {
  async 'One job'({ client }, repo, count) {
    const { hosts = [] } = await runAgents(client, { repo, count, concurrency: AT_ONCE, pool: POOL });
    return hosts.map(({ finished }) => finished);
  },
  async 'Separate sessions'({ client }, cwd, count) {
    const done = new Map<string | undefined, number>();
    await pLimit(AT_ONCE).map(Array.from({ length: count }), async () => {
      const { host } = await runSession(client, { cwd, pool: POOL });
      done.set(host, (done.get(host) ?? 0) + 1);
    });
    return [...done.values()];
  },
};
const CHOSEN = Object.entries(WORKLOADS).filter(([name]) => isChosen(name));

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
  for (const [, work] of CHOSEN) await work(fleet, folder, Math.ceil(AGENTS / 20) * hosts.length);
  const pingMs = await setDistance(line, DELAY_MS);
  for (const [name, work] of CHOSEN) {
    await line.order();
    const [cpu, idle, started] = [cpuByPart(services), idleMilliseconds(), performance.now()];
    const shares = await work(fleet, folder, AGENTS);
    const ms = performance.now() - started;
    const rate = AGENTS / (ms / 1000);
    const busy = 1 - (idleMilliseconds() - idle) / ms;
    rates.set(name, rate);
    console.log(
      `${name}, ${shares.join(' + ')} on ${hosts.length} of ${HOSTS} hosts (an idle query takes ${pingMs.toFixed(2)} ms): ${rate.toFixed(2)} agents a second`,
    );
    console.log(`  ${describeTraffic(await line.order(), AGENTS)}`);
    console.log(`  ${describeCpu(cpu, cpuByPart(services), AGENTS)}`);
    console.log(`  The machine's cores were ${Math.round(100 * busy)}% busy`);
  }
  await line.order({ delayMs: 0 });
  return rates;
}
