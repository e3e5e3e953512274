import { checkErrand, distrustErrand, trustedErrand, trustErrand } from '../hosts/projects.js';
import type { AnyErrand } from '../hosts/run-errand.js';
import { JOB_ERRANDS } from '../jobs/errands.js';
import { stopLostCommands } from '../jobs/hosts/lose.js';

/** Everything that a worker does with its host's files when asked from elsewhere. */
export const ERRANDS: readonly AnyErrand[] = [
  checkErrand,
  trustedErrand,
  trustErrand,
  distrustErrand,
  ...JOB_ERRANDS,
  stopLostCommands,
];
