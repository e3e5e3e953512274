import type { Client } from '@temporalio/client';
import type { TestService } from '../../tests/support/service.js';
import { until } from '../../tests/support/until.js';

/** Of `PendingActivityState`. */
const STARTED = 2;

/** Kills the worker that has the work. `ready` resolves with the first moment at which another is ready. */
export async function killWorker(
  service: TestService,
): Promise<{ killedAt: number; ready: Promise<number> }> {
  const pids = async (): Promise<number[]> => (await service.status()).workers.map(({ pid }) => pid);
  const workers = await pids();
  const victim =
    workers.length === 1 ? workers[0] : await until(async () => findHolder(await service.temporal()));
  if (!victim || !workers.includes(victim))
    throw new Error(`${victim} is none of the workers ${workers.join()}`);
  process.kill(victim, 'SIGKILL');
  return {
    killedAt: Date.now(),
    ready: until(async () => (await pids()).some((pid) => pid !== victim) && Date.now(), { everyMs: 20 }),
  };
}

/** The pid of the worker that has a task of the newest such workflow. The older ones only wait for that one. */
async function findHolder(temporal: Client): Promise<number | undefined> {
  const held: { startTime: Date; identity: string }[] = [];
  for await (const { workflowId, startTime } of temporal.workflow.list({
    query: 'ExecutionStatus = "Running"',
  })) {
    const handle = temporal.workflow.getHandle(workflowId);
    const [{ raw }, { events }] = await Promise.all([handle.describe(), handle.fetchHistory()]);
    const identity =
      raw.pendingActivities?.find(({ state }) => Number(state) === STARTED)?.lastWorkerIdentity ??
      events?.at(-1)?.workflowTaskStartedEventAttributes?.identity;
    if (identity) held.push({ startTime, identity });
  }
  const newest = held.toSorted((a, b) => Number(a.startTime) - Number(b.startTime)).at(-1);
  return newest && Number.parseInt(newest.identity);
}
