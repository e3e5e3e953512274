// A job that is published as a part for each item. The remote and the --with command note their effects in the ledger.
import type { ActionView } from '../../../src/client/index.js';
import { judgeBranch, runJob } from './job.js';
import { insist, type Scenario, type World } from './world.js';

const PARTS = 2;
const WAIT_MS = 25_000;

export const publish: Scenario = async (world, setting, id) => {
  const { run, client, remote, commandEnv } = world;
  const { job, keys } = await runJob(world, setting, id, { items: PARTS, isPrompted: false });
  const request = { maxFiles: 1, with: 'pull-request', env: commandEnv };
  // Publishing again, with nothing new, must have no effect.
  for (let times = setting.random.pick([1, 1, 2]); times > 0; times -= 1) {
    const { status, summary } = await awaitAction(
      world,
      await insist(run, () => client.jobs.publish(job, request)),
    );
    if (status !== 'succeeded') run.report('unexpected answer', `publishing ${job} is ${status}: ${summary}`);
  }

  const parts = await insist(run, () => client.jobs.parts(job));
  const published = parts.flatMap(({ items }) => items.map((position) => keys[position - 1]));
  if (parts.length !== PARTS || published.toSorted().join() !== keys.toSorted().join())
    run.report('lost result', `${job} was published as ${JSON.stringify(parts)}`);
  for (const { branch, url, items } of parts) {
    run.parts.set(branch, url);
    await judgeBranch(
      run,
      remote,
      branch,
      items.flatMap((position) => keys[position - 1] ?? []),
    );
  }
};

async function awaitAction({ run, client }: World, asked: ActionView): Promise<ActionView> {
  let action = asked;
  while (!action.finishedAt)
    action = await client.jobs.action(action.job, action.action, WAIT_MS, run.signal);
  return action;
}
