// `holdfast/temporal/worker`: what a user's own worker needs, to run workflows that use `holdfast/temporal`.
import type { WorkerPlugin } from '@temporalio/worker';
import { connect, type HoldfastClient } from '../client/node.js';
import { createActivities } from './activities.js';
import { TurnEnds } from './turn-ends.js';

/** Make one for each worker. Without a `client` it finds Holdfast as `connect()` does, when it first has to. */
export function holdfastPlugin(client?: HoldfastClient): WorkerPlugin {
  const holdfast = (): HoldfastClient => (client ??= connect());
  const ends = new TurnEnds(holdfast);
  return {
    name: 'holdfast',
    configureWorker: (options) => ({
      ...options,
      activities: { ...options.activities, ...createActivities(holdfast, ends) },
    }),
    runWorker: (worker, next) => next(worker).finally(() => ends.stop()),
  };
}
