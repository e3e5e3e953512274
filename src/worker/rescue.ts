// Temporal learns that a worker is dead only from a timeout, and timeouts are long so that waiting is cheap. The
// home's other workers know at once, and the next one knows as it starts. They replace the workflows that it held.
import { hostname } from 'node:os';
import { WorkflowNotFoundError, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import pLimit from 'p-limit';
import type { InFlight } from '../activities/in-flight.js';
import type { Tuning } from '../config/tuning.js';
import { liveRecords } from '../processes/records.js';
import type { Service } from '../runtime/service.js';
import { runningTurnsOn } from '../store/open-work.js';
import type { Clients } from './dispatcher.js';
import { replaceWorkflow } from './replace-workflow.js';
import { workflowsBesideTurns } from './sweep.js';

const AT_ONCE = 8;
/** Of `PendingActivityState` and `PendingWorkflowTaskState`. */
const STARTED = 2;

/** What a worker is called in Temporal. */
export function workerIdentity(pid: number): string {
  return `${pid}@${hostname()}`;
}

export class Rescue {
  readonly #self = workerIdentity(process.pid);
  #pass = 0;

  constructor(
    private readonly service: Service,
    private readonly clients: Required<Clients>,
    private readonly tuning: Tuning,
    private readonly inFlight: InFlight,
  ) {}

  /** Looks at each of the host's open workflows, the most urgent first. A later pass ends this one. */
  async run(): Promise<void> {
    const pass = (this.#pass += 1);
    const { tuning } = this;
    // By then Temporal has taken back whatever is left.
    const deadline = performance.now() + Math.max(tuning.heartbeatTimeoutMs, tuning.workflowTaskTimeoutMs);
    const limit = pLimit(AT_ONCE);
    let count = 0;
    for await (const ids of this.#openWorkflows()) {
      await limit.map(ids, async (id) => {
        if (pass === this.#pass && performance.now() < deadline && (await this.#rescue(id))) count += 1;
      });
      if (pass !== this.#pass) break;
    }
    if (count > 0) this.service.log.info({ count }, 'replaced the workflows whose tasks were lost');
  }

  stop(): void {
    this.#pass += 1;
  }

  async *#openWorkflows(): AsyncGenerator<string[]> {
    const { store, host } = this.service;
    const turns = await runningTurnsOn(store.db, host);
    const idsOf = (some: typeof turns): string[] => some.map(({ id }) => id);
    const busy = turns.filter(({ isParked }) => !isParked);
    yield [
      ...idsOf(busy.filter(({ parentId }) => parentId === null)),
      ...(await workflowsBesideTurns(this.service)).ids,
      ...idsOf(busy.filter(({ parentId }) => parentId !== null)),
    ];
    const query = `ExecutionStatus = "Running" AND TaskQueue = ${JSON.stringify(host)} AND WorkflowType IN ("session", "firing", "errand")`;
    const unstored: string[] = [];
    for await (const { workflowId } of this.clients.client.workflow.list({ query }))
      unstored.push(workflowId);
    yield [...unstored, ...idsOf(turns.filter(({ isParked }) => isParked))];
  }

  /** A workflow that is gone is left to the sweep. */
  async #rescue(id: string): Promise<boolean> {
    try {
      const run = await this.clients.client.workflow.getHandle(id).describe();
      if (run.status.name !== 'RUNNING' || !(await this.#isOrphan(run))) return false;
      await replaceWorkflow(this.clients.eager, this.tuning, run, { eager: true });
      return true;
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError))
        this.service.log.warn(
          { err: error, workflow: id },
          'could not see whether a workflow has lost its task',
        );
      return false;
    }
  }

  /** A wrong yes costs only time, since every stage may run twice. */
  async #isOrphan(run: WorkflowExecutionDescription): Promise<boolean> {
    const { pendingActivities, pendingWorkflowTask } = run.raw;
    const holders = (pendingActivities ?? [])
      .filter(({ state }) => Number(state) === STARTED)
      .map(({ lastWorkerIdentity }) => lastWorkerIdentity);
    const hasTask = Number(pendingWorkflowTask?.state) === STARTED;
    if (holders.length === 0 && !hasTask) return false;
    const others = liveRecords(this.service.home, 'worker')
      .map(({ identity }) => workerIdentity(identity.pid))
      .filter((identity) => identity !== this.#self);
    if (hasTask) holders.push(others.length > 0 ? await holderOfTask(this.clients.client, run) : this.#self);
    // This worker may have been sent a task that never arrived, or have the name of the one before it.
    return holders.some((holder) =>
      holder && holder !== this.#self ? !others.includes(holder) : !this.inFlight.isActive(run.workflowId),
    );
  }
}

/** Undefined for a task that is being tried again, which is not in the history. */
async function holderOfTask(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
): Promise<string | null | undefined> {
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: 1,
  });
  const last = history?.events?.[0];
  return (last?.workflowTaskStartedEventAttributes ?? last?.workflowTaskCompletedEventAttributes)?.identity;
}
