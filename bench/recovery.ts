// A worker is killed under an agent, and the service's supervisor replaces it. How long is the agent held up?
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../tests/support/until.js';
import { killWorker } from './recovery/kill.js';
import { KINDS, Subjects, type Kind, type Moment } from './recovery/subjects.js';
import { isChosen, SCALE, withRig, type Rig } from './support/rig.js';
import { submitAgents } from './support/three-steps.js';

const CROWD = Math.ceil(200 * SCALE);
/** At six seconds an item, enough for ten minutes. */
const ITEMS_A_LANE = 100;
/** The supervisor slows down after eight repairs in a minute. */
const BETWEEN_KILLS_MS = 8000;

const SETUPS = [
  { name: 'one worker', workers: 1 },
  { name: 'two workers', workers: 2 },
  { name: 'in a crowd', workers: 1, crowd: CROWD },
];

/** A command is killed while it is a local activity, early and late, and after its promotion. */
const MOMENTS: Moment[] = [
  { during: 'request', afterMs: 1000 },
  { during: 'command', afterMs: 50 },
  { during: 'command', afterMs: 1000 },
  { during: 'command', afterMs: 4000 },
];

export async function run(): Promise<void> {
  console.log(
    'Milliseconds from the kill until the model is asked again, or is shown the real output of the command.',
  );
  console.log(
    'The command ends just after the kill. In brackets: from then or a worker being ready, whichever is later.',
  );
  for (const { name, workers, crowd } of SETUPS) {
    const cases = (Object.keys(KINDS) as Kind[])
      .flatMap((kind) => MOMENTS.map((moment) => ({ kind, moment })))
      .map((one) => ({
        ...one,
        label: `${name}, ${one.kind}, ${one.moment.during} ${one.moment.afterMs} ms in`,
      }))
      .filter(({ label }) => isChosen(label));
    if (cases.length === 0) continue;
    const subjects = new Subjects();
    const measureAll = async (rig: Rig): Promise<void> => {
      const checkCrowd = crowd ? await startCrowd(rig, crowd) : undefined;
      let worst = 0;
      for (const { kind, moment, label } of cases) {
        await checkCrowd?.();
        const { killedAt, fromKill, fromReady } = await recover(rig, subjects, kind, moment, workers);
        worst = Math.max(worst, fromKill);
        console.log(`${label.padEnd(48)} ${String(fromKill).padStart(6)} (${fromReady})`);
        if (label !== cases.at(-1)?.label) await sleep(Math.max(0, killedAt + BETWEEN_KILLS_MS - Date.now()));
      }
      await checkCrowd?.();
      console.log(`Worst with ${name}${crowd ? ` of ${crowd}` : ''}: ${worst} ms (target: 3,000)\n`);
    };
    await withRig(subjects.script, measureAll, { HOLDFAST_WORKERS: String(workers) });
  }
}

/** A job whose model takes 2 s. The function that it gives waits until the job moves, and throws if an item failed. */
async function startCrowd({ service, client }: Rig, concurrency: number): Promise<() => Promise<unknown>> {
  const repo = service.project({ file: 'text' });
  const { job } = await submitAgents(client, { repo, concurrency, count: concurrency * ITEMS_A_LANE });
  let seen = 0;
  return () =>
    until(
      async () => {
        const { status, counts } = await client.jobs.get(job);
        if (status !== 'running' || counts.failed > 0)
          throw new Error(`The crowd is ${status}: ${JSON.stringify(counts)}`);
        return counts.succeeded > seen && counts.running >= concurrency * 0.9 && (seen = counts.succeeded);
      },
      { everyMs: 500 },
    );
}

async function recover(
  rig: Rig,
  subjects: Subjects,
  kind: Kind,
  moment: Moment,
  workers: number,
): Promise<Record<'killedAt' | 'fromKill' | 'fromReady', number>> {
  await until(async () => (await rig.service.status()).workers.length === workers);
  const subject = subjects.start(rig, kind, moment);
  await subject.reached;
  await sleep(moment.afterMs);
  const { killedAt, ready } = await killWorker(rig.service);
  subject.letCommandEnd();
  const [{ wentOnAt, commandEndedAt }, readyAt] = await Promise.all([subject.ended, ready]);
  const possibleAt = Math.max(readyAt, commandEndedAt ?? 0);
  return { killedAt, fromKill: wentOnAt - killedAt, fromReady: Math.round(wentOnAt - possibleAt) };
}
