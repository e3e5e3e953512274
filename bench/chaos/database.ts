// The PostgreSQL of a run, which the hosts reach through a proxy, and the two ways to harm it.
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, startPostgres } from '../../tests/support/postgres.js';
import { startDelayLine } from '../support/delay-line.js';

export interface Database {
  url: string;
  /** Resets about this share of the connections. A commit that is on its way takes effect, and its answer is lost. */
  cut(share: number): Promise<unknown>;
  /** Ends the server with no checkpoint, and resolves when it has recovered from its log. */
  crash(downMs: number): Promise<void>;
  dispose(): Promise<void>;
}

export async function startDatabase(): Promise<Database> {
  const postgres = await startPostgres();
  const line = await startDelayLine(createDatabase(postgres.url));
  return {
    url: line.url,
    cut: (cutShare) => line.order({ cutShare }),
    async crash(downMs) {
      await postgres.stop('crash');
      await sleep(downMs);
      await postgres.start();
    },
    dispose() {
      line.close();
      return postgres.dispose();
    },
  };
}
