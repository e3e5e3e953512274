// What distance to PostgreSQL costs: a job with 2 ms added to each round trip, beside the same proxy adding none.
import { describeTraffic, setDistance, withDistantDatabase } from './support/distant-database.js';
import { cpuByPart, describeCpu, type CpuByPart } from './support/parts.js';
import { median, ROUNDS, SCALE, withRig } from './support/rig.js';
import { runAgents, threeSteps } from './support/three-steps.js';

const AGENTS = Math.ceil(1000 * SCALE);
const AT_ONCE = Math.min(200, AGENTS);
const DELAY_MS = 2;

export function run(): Promise<void> {
  return withDistantDatabase((line, databaseCpu) =>
    withRig(
      threeSteps,
      async ({ service, client }) => {
        const crowd = { repo: service.project({ file: 'text' }), count: AGENTS, concurrency: AT_ONCE };
        const spent = (): CpuByPart => ({ ...cpuByPart([service]), ...databaseCpu() });
        async function rateAt(delayMs: number): Promise<number> {
          const pingMs = await setDistance(line, delayMs);
          await line.order();
          const [cpu, started] = [spent(), performance.now()];
          await runAgents(client, crowd);
          const rate = AGENTS / ((performance.now() - started) / 1000);
          console.log(
            `${delayMs} ms added (an idle query takes ${pingMs.toFixed(2)}): ${rate.toFixed(1)} agents a second`,
          );
          console.log(`  ${describeTraffic(await line.order(), AGENTS)}`);
          console.log(`  ${describeCpu(cpu, spent(), AGENTS)}`);
          return rate;
        }

        console.log(`A job of ${AGENTS} three-step agents, ${AT_ONCE} at once, on a model with no latency`);
        await runAgents(client, { ...crowd, count: Math.ceil(AGENTS / 5) });
        const near: number[] = [];
        const far: number[] = [];
        for (let round = 0; round < ROUNDS; round += 1) {
          near.push(await rateAt(0));
          far.push(await rateAt(DELAY_MS));
        }
        console.log(`Ratio of the medians ${(median(far) / median(near)).toFixed(2)} (target: at least 0.7)`);
      },
      { HOLDFAST_DATABASE_URL: line.url },
    ),
  );
}
