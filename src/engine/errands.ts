import { checkErrand, distrustErrand, trustedErrand, trustErrand } from '../hosts/projects.js';
import type { AnyErrand } from '../hosts/run-errand.js';

/** Everything that a worker does with its host's files when asked from elsewhere. */
export const ERRANDS: readonly AnyErrand[] = [checkErrand, trustedErrand, trustErrand, distrustErrand];
