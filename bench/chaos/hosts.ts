// The hosts of a run. Each is a home with a supervisor, an API and workers, started once by `holdfast up`.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { readToken } from '../../src/cli/service/ensure.js';
import { HoldfastClient } from '../../src/client/index.js';
import type { Environment } from '../../src/config/home.js';
import { readyRecord } from '../../src/processes/records.js';
import { createTestService, type TestService } from '../../tests/support/service.js';

const TIMEOUTS = {
  shipped: {},
  // A freeze outlasts these, so the old attempt wakes up beside its retry.
  short: { HOLDFAST_WORKFLOW_TASK_TIMEOUT_MS: '4000', HOLDFAST_HEARTBEAT_TIMEOUT_MS: '2000' },
};

export type Timeouts = keyof typeof TIMEOUTS;

export interface HostPlan {
  timeouts: Timeouts;
  workers: number;
}

export class Host {
  readonly service: TestService;
  #client?: HoldfastClient;

  constructor(
    readonly name: string,
    { timeouts, workers }: HostPlan,
    private readonly dist: string,
    shared: Environment,
  ) {
    const own = { HOLDFAST_HOST_NAME: name, HOLDFAST_WORKERS: String(workers), ...TIMEOUTS[timeouts] };
    this.service = createTestService({ env: { ...shared, ...own } });
  }

  /** Of this host's own API, wherever that is started again. */
  get client(): HoldfastClient {
    const { home } = this.service;
    const relocate = (): string | undefined => readyRecord(home, 'api')?.url;
    return (this.#client ??= new HoldfastClient({ url: relocate() ?? '', token: readToken(home), relocate }));
  }

  async holdfast(command: 'up' | 'down', cancelSignal?: AbortSignal): Promise<void> {
    const options = { env: this.service.env, extendEnv: false, cancelSignal };
    await execa(process.execPath, [join(this.dist, 'src/cli/main.js'), command], options);
  }

  /** Moves its home, with the logs, into `folder`. */
  async dispose(folder: string): Promise<void> {
    renameSync(this.service.home.root, join(folder, this.name));
    await this.service.dispose();
  }
}
