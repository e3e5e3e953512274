// Both kinds of timeout are tried. With the short ones a frozen worker's work is given to another. With the shipped
// ones nothing but Holdfast's own recovery moves a dead worker's work in time.
import type { Timeouts } from './hosts.js';
import type { Phase } from './storm.js';

export interface RunOptions extends Omit<Phase, 'hosts'> {
  timeouts?: Timeouts;
}

/** Fewer are not worth starting a second service for. */
const LEAST_FOR_TWO_PHASES = 100;

export function planPhases({ timeouts, ...options }: RunOptions): Phase[] {
  if (options.postgres) {
    // Only a host with two workers can retry what its frozen one holds.
    const hosts = [
      { timeouts: timeouts ?? 'shipped', workers: 2 },
      { timeouts: timeouts ?? 'short', workers: 2 },
      { timeouts: timeouts ?? 'shipped', workers: 1 },
    ] as const;
    return [{ ...options, hosts: [...hosts] }];
  }
  // An SQLite store is a file in one host's home, so the kinds take turns.
  const phase = (kind: Timeouts, faults: number, seed = options.seed): Phase => ({
    ...options,
    seed,
    faults,
    hosts: [{ timeouts: kind, workers: 2 }],
  });
  if (timeouts || options.faults < LEAST_FOR_TWO_PHASES) return [phase(timeouts ?? 'short', options.faults)];
  const half = Math.floor(options.faults / 2);
  return [phase('short', options.faults - half), phase('shipped', half, `${options.seed}/2`)];
}
