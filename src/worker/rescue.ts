// Temporal learns that a worker is dead only from a timeout, and timeouts are long so that waiting is cheap. The
// home's other workers know at once, and the next one knows as it starts. They replace the workflows that it held.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import pLimit from 'p-limit';
import { BETWEEN_STAGES_MS, type InFlight } from '../activities/in-flight.js';
import type { Tuning } from '../config/tuning.js';
import { identify, type ProcessIdentity } from '../processes/identity.js';
import { liveRecords } from '../processes/records.js';
import type { Service } from '../runtime/service.js';
import { runningTurnsOn } from '../store/open-work.js';
import type { Clients } from './dispatcher.js';
import { replaceWorkflow } from './replace-workflow.js';
import { listWorkflows, runningOn } from './running-workflows.js';
import { workflowsBesideTurns } from './sweep.js';

const AT_ONCE = 8;
/** Of `PendingActivityState` and `PendingWorkflowTaskState`. */
const STARTED = 2;

/** What a worker is called in Temporal. In a container, each has the pid and the host name of the one before. */
export function workerIdentity({ pid, startedAt }: ProcessIdentity = identify(process.pid)!): string {
  return `${pid}@${hostname()}/${startedAt}`;
}

/** A task is `doubtful` if it seems to be this worker's, which is not at work on it. It may never have arrived. */
type Finding = 'well' | 'lost' | 'doubtful';

export class Rescue {
  readonly #self = workerIdentity();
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
    const { heartbeatTimeoutMs, workflowTaskTimeoutMs } = this.tuning;
    // By then Temporal has taken back whatever is left.
    const deadline = performance.now() + Math.max(heartbeatTimeoutMs, workflowTaskTimeoutMs);
    const isOver = (): boolean => pass !== this.#pass || performance.now() > deadline;
    const limit = pLimit(AT_ONCE);
    const secondLooks: Promise<Finding>[] = [];
    let count = 0;
    const look = (id: string, replaces: Finding[]): Promise<Finding> =>
      limit(async () => {
        const finding = isOver() ? 'well' : await this.#look(id, replaces);
        if (replaces.includes(finding)) count += 1;
        return finding;
      });
    const lookTwice = async (id: string): Promise<void> => {
      if ((await look(id, ['lost'])) !== 'doubtful') return;
      const later = sleep(BETWEEN_STAGES_MS, undefined, { ref: false });
      secondLooks.push(later.then(() => look(id, ['lost', 'doubtful'])));
    };
    for await (const ids of this.#openWorkflows()) {
      await Promise.all(ids.map(lookTwice));
      if (isOver()) break;
    }
    await Promise.all(secondLooks);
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
    const others = (await workflowsBesideTurns(this.service)).ids;
    yield [
      ...idsOf(busy.filter(({ parentId }) => parentId === null)),
      ...others,
      ...idsOf(busy.filter(({ parentId }) => parentId !== null)),
    ];
    // Sessions, firings and host requests. Also a turn that has ended only in the store, for which its session waits.
    const stored = new Set([...idsOf(turns), ...others]);
    const unstored: string[] = [];
    for await (const { workflowId } of listWorkflows(this.clients.client, runningOn(host)))
      if (!stored.has(workflowId)) unstored.push(workflowId);
    yield [...unstored, ...idsOf(turns.filter(({ isParked }) => isParked))];
  }

  /** A workflow that is gone is left to the sweep. A needless replacement costs only time, since a stage may run twice. */
  async #look(id: string, replaces: Finding[]): Promise<Finding> {
    try {
      const run = await this.clients.client.workflow.getHandle(id).describe();
      const finding = run.status.name === 'RUNNING' ? await this.#examine(run) : 'well';
      if (replaces.includes(finding))
        await replaceWorkflow(this.clients.eager, this.tuning, run, { eager: true });
      return finding;
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError))
        this.service.log.warn({ err: error, workflow: id }, 'could not take over a workflow');
      return 'well';
    }
  }

  async #examine(run: WorkflowExecutionDescription): Promise<Finding> {
    const { pendingActivities, pendingWorkflowTask } = run.raw;
    const holders = (pendingActivities ?? [])
      .filter(({ state }) => Number(state) === STARTED)
      .map(({ lastWorkerIdentity }) => lastWorkerIdentity);
    if (Number(pendingWorkflowTask?.state) === STARTED)
      holders.push(await holderOfTask(this.clients.client, run));
    const others = holders.filter((holder) => holder && holder !== this.#self);
    if (others.length > 0) {
      const living = liveRecords(this.service.home, 'worker').map(({ identity }) => workerIdentity(identity));
      if (others.some((holder) => !living.includes(holder!))) return 'lost';
    }
    return holders.length > others.length && !this.inFlight.isActive(run.workflowId) ? 'doubtful' : 'well';
  }
}

/** Undefined if the task has ended meanwhile, or is being tried again, which the history does not show. */
async function holderOfTask(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
): Promise<string | null | undefined> {
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: 1,
  });
  return history?.events?.[0]?.workflowTaskStartedEventAttributes?.identity;
}
