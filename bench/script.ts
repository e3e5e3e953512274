// 10,000 agents in one run of a script, beside a job of as many: rate, memory, and the way back from a late kill.
import type { ScriptView } from '../src/client/index.js';
import { liveRecords } from '../src/processes/records.js';
import type { Script } from '../tests/support/mock-model/index.js';
import { until } from '../tests/support/until.js';
import { residentMegabytes } from './support/processes.js';
import { SCALE, withRig, type Rig } from './support/rig.js';
import { MODEL, runAgents, threeSteps } from './support/three-steps.js';

const AGENTS = Math.max(20, Math.round(10_000 * SCALE));
const CONCURRENCY = 20;
const LAST = 'The last.';

/** The last agent comes after all the others, and is where the worker is killed. */
const SOURCE = `export const meta = { name: 'bench', description: 'Many agents' };
const items = Array.from({ length: args }, (_, index) => index);
const results = await pipeline(items, (index) => agent('Do item ' + index + '.'));
await agent('${LAST}');
return (await agent('Count them.')) && results.filter(Boolean).length;`;

const heard = { last: 0, againAt: 0, countAt: 0 };

const script: Script = (request) => {
  const { prompt } = request;
  if (prompt.includes(LAST)) {
    heard.againAt = performance.now();
    return heard.last++ === 0 ? { text: 'Cut off.', fault: { kind: 'stall' } } : { text: 'Done.' };
  }
  if (prompt.includes('Count them.')) {
    heard.countAt = performance.now();
    return { text: 'Done.' };
  }
  return threeSteps(request);
};

export function run(): Promise<void> {
  return withRig(script, async (rig) => {
    await jobRate(rig, Math.ceil(AGENTS / 100));
    const ofJob = await jobRate(rig, AGENTS);
    const { rate, megabytes, againMs, replayedMs } = await runScript(rig);
    console.log(`A job of ${AGENTS} agents: ${ofJob.toFixed(1)} a second`);
    console.log(`A script of as many: ${rate.toFixed(1)} a second`);
    console.log(`Ratio ${(rate / ofJob).toFixed(2)} (target: at least 0.8)`);
    console.log(`Worker, script and API: at most ${Math.round(megabytes)} MB (target: under 1,024)`);
    console.log(
      `After a kill of the worker at the end: its agent went on in ${(againMs / 1000).toFixed(1)} s, and the replayed script had begun the next in ${(replayedMs / 1000).toFixed(1)} s (target: 5)`,
    );
  });
}

async function jobRate({ service, client }: Rig, count: number): Promise<number> {
  const started = performance.now();
  await runAgents(client, { repo: service.project({ file: 'text' }), count, concurrency: CONCURRENCY });
  return count / ((performance.now() - started) / 1000);
}

async function runScript({
  service,
  client,
}: Rig): Promise<Record<'rate' | 'megabytes' | 'againMs' | 'replayedMs', number>> {
  const parts = [...liveRecords(service.home, 'worker'), ...liveRecords(service.home, 'api')];
  const cwd = service.project({ file: 'text' });
  const started = performance.now();
  const request = { source: SOURCE, args: AGENTS, cwd, model: MODEL, concurrency: CONCURRENCY };
  const { script: id } = await client.scripts.submit(request);
  let megabytes = 0;
  let view: ScriptView | undefined;
  const watching = setInterval(() => {
    megabytes = Math.max(
      megabytes,
      parts.reduce((sum, { identity }) => sum + residentMegabytes(identity.pid), 0),
    );
    client.scripts.get(id).then((latest) => (view = latest), console.error);
  }, 1000);
  await until(() => heard.last > 0 || (view && view.status !== 'running'), { timeoutMs: Infinity });
  const rate = AGENTS / ((performance.now() - started) / 1000);
  clearInterval(watching);

  const killedAt = performance.now();
  await service.crash('worker');
  view = await client.scripts.wait(id);
  if (view.result !== AGENTS) throw new Error(`The script did not go well: ${JSON.stringify(view)}`);
  return { rate, megabytes, againMs: heard.againAt - killedAt, replayedMs: heard.countAt - killedAt };
}
