import type { Metadata } from '../contract/metadata.js';
import type {
  ScriptCallFilter,
  ScriptCallsPage,
  ScriptLogPage,
  ScriptPhaseView,
  ScriptRequest,
  ScriptResumption,
  ScriptSourceView,
  ScriptSummary,
  ScriptView,
} from '../contract/scripts.js';
import { pathTo, type Transport } from './transport.js';

interface Page {
  /** A position, or the `next` of the page before. Only later ones are listed. */
  after?: number | string;
  /** At most 1,000, and 200 by default. */
  limit?: number;
}

export class Scripts {
  constructor(private readonly transport: Transport) {}

  /** Resolves once the run is stored. */
  submit(request: ScriptRequest): Promise<ScriptView> {
    return this.transport.keyed('/v1/scripts', { body: request });
  }

  /** The newest first. */
  list(filter: { metadata?: Metadata } = {}): Promise<ScriptSummary[]> {
    return this.transport.list('/v1/scripts', 'scripts', filter);
  }

  /** One page of the list. */
  page(
    query: { metadata?: Metadata; after?: string; limit?: number } = {},
  ): Promise<{ scripts: ScriptSummary[]; next?: string }> {
    return this.transport.json('GET', '/v1/scripts', { query });
  }

  /** With `waitMs`, waits that long for the run to end or pause, and goes on trying while the service is away. */
  get(id: string, waitMs?: number, signal?: AbortSignal): Promise<ScriptView> {
    const get = (): Promise<ScriptView> =>
      this.transport.json('GET', pathTo('scripts', id), { query: { wait: waitMs }, signal });
    return waitMs === undefined ? get() : this.transport.retryWhileAway(get, signal);
  }

  /** Resolves when the run has ended or paused. */
  wait(id: string, signal?: AbortSignal): Promise<ScriptView> {
    return this.transport.waitForEnd(pathTo('scripts', id), signal);
  }

  /** Nothing more starts, and agents stop before their next request to the model. */
  pause(id: string): Promise<ScriptView> {
    return this.transport.json('POST', pathTo('scripts', id, 'pause'));
  }

  /**
   * Lets a paused run go on. With an edit, or if the run has ended, the script runs again from its start: calls whose
   * input is unchanged are reused, and those that failed are made again.
   */
  resume(id: string, changes: ScriptResumption = {}): Promise<ScriptView> {
    return this.transport.keyed(pathTo('scripts', id, 'resume'), { body: changes });
  }

  /** Resolves once the request is stored. The run is `cancelled` when all that it started has stopped. */
  cancel(id: string): Promise<ScriptView> {
    return this.transport.json('POST', pathTo('scripts', id, 'cancel'));
  }

  source(id: string): Promise<ScriptSourceView> {
    return this.transport.json('GET', pathTo('scripts', id, 'source'));
  }

  /** Those of `meta.phases`, and then any others in the order of their first agent. */
  async phases(id: string): Promise<ScriptPhaseView[]> {
    return (await this.transport.json<{ phases: ScriptPhaseView[] }>('GET', pathTo('scripts', id, 'phases')))
      .phases;
  }

  /** One page of what the script has asked for, in that order. */
  calls(id: string, query: ScriptCallFilter & Page = {}): Promise<ScriptCallsPage> {
    return this.transport.json('GET', pathTo('scripts', id, 'calls'), { query: { ...query } });
  }

  /** One page of the log. With `last`, its end. */
  log(id: string, query: Page & { last?: boolean } = {}): Promise<ScriptLogPage> {
    return this.transport.json('GET', pathTo('scripts', id, 'log'), { query: { ...query } });
  }
}
