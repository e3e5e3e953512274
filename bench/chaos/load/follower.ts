// Follows the whole event log through one host's API, from before the first fault until after the last.
import type { HoldfastEvent } from '../../../src/client/index.js';
import type { Host } from '../hosts.js';
import type { Run } from '../run.js';

export interface Follower {
  host: string;
  /** In the order in which they came. */
  seen: HoldfastEvent[];
}

/** It asks once: to go on after a lost connection is the client's job. */
export function follow(run: Run, { name, client }: Host): Follower {
  const seen: HoldfastEvent[] = [];
  const read = async (): Promise<void> => {
    for await (const event of client.events({ signal: run.signal })) seen.push(event);
    throw new Error('it ended');
  };
  read().catch((error: unknown) => {
    if (!run.signal.aborted)
      run.report('wrong event stream', `the stream of ${name} broke off: ${String(error)}`);
  });
  return { host: name, seen };
}
