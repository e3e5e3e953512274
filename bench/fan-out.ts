// A job must not slow down as it grows: 10,000 three-step agents beside 1,000, and the memory that they take.
import { residentMegabytes } from './support/processes.js';
import { median, SCALE, withRig, type Rig } from './support/rig.js';
import { submitAgents, threeSteps } from './support/three-steps.js';

const CONCURRENCY = 20;

export function run(): Promise<void> {
  return withRig(threeSteps, async (rig) => {
    await runJob(rig, 100);
    const small = await runJob(rig, Math.ceil(1000 * SCALE));
    const large = await runJob(rig, Math.ceil(10_000 * SCALE));
    for (const { count, rate, megabytes, turnMs } of [small, large]) {
      console.log(
        `${count} agents: ${rate.toFixed(1)} a second, worker and API at most ${Math.round(megabytes)} MB; a one-call turn beside them took ${Math.round(turnMs)} ms at the median`,
      );
    }
    const ratio = large.rate / small.rate;
    console.log(`Ratio ${ratio.toFixed(2)}`);
  });
}

async function runJob(
  { service, client, turn }: Rig,
  count: number,
): Promise<Record<'count' | 'rate' | 'megabytes' | 'turnMs', number>> {
  const { api, workers } = await service.status();
  const pids = [...workers, ...(api ? [api] : [])].map(({ pid }) => pid);
  const repo = service.project({ file: 'text' });
  const started = performance.now();
  let job = await submitAgents(client, { repo, count, concurrency: CONCURRENCY });
  let megabytes = 0;
  const turns: number[] = [];
  while (job.status === 'running') {
    const asked = performance.now();
    await turn({ cwd: repo, calls: { name: 'Read', input: { file_path: 'file' } } });
    turns.push(performance.now() - asked);
    megabytes = Math.max(
      megabytes,
      pids.reduce((sum, pid) => sum + residentMegabytes(pid), 0),
    );
    job = await client.jobs.get(job.job, 3000);
  }
  if (job.counts.succeeded !== count) throw new Error(`The job did not go well: ${JSON.stringify(job)}`);
  return { count, megabytes, rate: count / ((performance.now() - started) / 1000), turnMs: median(turns) };
}
