import { setTimeout as sleep } from 'node:timers/promises';
import { HoldfastError, type HoldfastClient } from '../../../src/client/index.js';
import type { Patience } from '../../../tests/support/until.js';
import type { Host } from '../hosts.js';
import type { Run } from '../run.js';
import type { Setting } from './calls.js';
import type { Model } from './model.js';

/** What all scenarios share. */
export interface Stage {
  run: Run;
  hosts: Host[];
  model: Model;
  /** Where turns work. */
  project: string;
  /** Where jobs land their commits. */
  repo: string;
  /** Its bare origin, where a pool's commits meet and parts are published. */
  remote: string;
  settingsFiles: { plain: string; hooked: string };
  /** With these a command finds the run's programs and its ledger. */
  commandEnv: Record<string, string>;
}

/** One scenario's view of it. */
export interface World extends Stage {
  /** Of the host that does the work. */
  client: HoldfastClient;
  /** Of any host. It waits for turns and cancels them, which it can do only through the store. */
  elsewhere: HoldfastClient;
}

/** One piece of work, from its submission to its end. `id` names its session and its idempotency keys. */
export type Scenario = (world: World, setting: Setting, id: string) => Promise<void>;

/** Sends a request until it is answered. */
export async function insist<T>({ signal }: Run, request: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!isAway(error)) throw error;
      await sleep(100, undefined, { signal });
    }
  }
}

/** The API, or every host of a pool. */
function isAway(error: unknown): boolean {
  return (
    error instanceof HoldfastError &&
    (error.code === 'unreachable' || /^No host of the pool \w+ is there/.test(error.message))
  );
}

/** A fault may hold anything up for any time, so only the end of the run ends a wait. */
export function foregroundTimeOf({ signal }: Run): Patience {
  return { everyMs: 100, timeoutMs: Infinity, signal };
}
