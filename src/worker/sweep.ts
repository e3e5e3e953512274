// Finds open work whose workflow is gone. Workflows keep no state, so starting one again loses and repeats nothing.
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { cancelTurn } from '../lifecycle/cancel.js';
import { cancelScript } from '../lifecycle/scripts.js';
import type { Service } from '../runtime/service.js';
import { jobsWithWorkflowOn } from '../store/job-repos.js';
import { endedJobsToSync } from '../store/job-sync.js';
import { jobWorkflow } from '../store/jobs.js';
import { lanesOn } from '../store/lanes.js';
import { openTurnsOn } from '../store/open-work.js';
import { post, wakeJob } from '../store/outbox.js';
import { findScript, rouseScript, scriptsOn } from '../store/scripts.js';
import { findTask, requestStop, runningTasks } from '../store/tasks.js';
import { findTurn } from '../store/turns.js';
import { listWorkflows, runningOn } from './running-workflows.js';

export async function sweep(service: Service, client: Client): Promise<void> {
  const { store, host } = service;
  const open = await openTurnsOn(store.db, host);
  const { tasks, jobs, lanes, scripts, ids } = await workflowsBesideTurns(service);
  if (open.length + ids.length === 0) return;

  const running = open.filter(({ status }) => status === 'running');
  const listed = await listRunning(client, host, [...running.map(({ id }) => id), ...ids]);
  for (const { id } of running) if (!listed.has(id)) await reviveTurn(service, client, id);
  for (const { id } of tasks) if (!listed.has(id)) await reviveTask(service, client, id);
  for (const { id } of scripts) if (!listed.has(id)) await reviveScript(service, client, id);
  // Starting either of these twice is harmless, and a lane starts its own item again.
  for (const job of jobs)
    if (!listed.has(jobWorkflow(job))) await store.write((tx) => wakeJob(tx, job), { session: job.id });
  for (const { id } of lanes) {
    if (!listed.has(id))
      await store.write((tx) => post(tx, host, { action: 'start', workflow: 'lane', id }), {});
  }

  const busy = new Set(running.map(({ sessionId }) => sessionId));
  for (const session of new Set(open.map(({ sessionId }) => sessionId))) {
    if (!busy.has(session)) await store.write((tx) => post(tx, host, { action: 'drain', session }), {});
  }
}

/** What else the store says should have a workflow on this host, and the `ids` of all those workflows. */
export async function workflowsBesideTurns({ store, host }: Service): Promise<
  Record<'tasks' | 'lanes' | 'scripts', { id: string }[]> & {
    jobs: Parameters<typeof jobWorkflow>[0][];
    ids: string[];
  }
> {
  const tasks = await runningTasks(store.db, host);
  const jobs = [...(await jobsWithWorkflowOn(store.db, host)), ...(await endedJobsToSync(store.db, host))];
  const lanes = await lanesOn(store.db, host);
  const scripts = await scriptsOn(store.db, host);
  const ids = [...jobs.map(jobWorkflow), ...[...scripts, ...lanes, ...tasks].map(({ id }) => id)];
  return { tasks, jobs, lanes, scripts, ids };
}

/** The list may lag, so whatever it leaves out is asked about by id. */
async function listRunning(client: Client, host: string, expected: string[]): Promise<Set<string>> {
  const ids = new Set<string>();
  const query = `${runningOn(host)} AND WorkflowType IN ("turn", "task", "job", "lane", "script")`;
  // Counting workflows is far cheaper than listing thousands of parked ones. If the counts agree only by chance, the
  // next sweep finds the difference.
  if ((await client.workflow.count(query)).count === expected.length) return new Set(expected);
  for await (const { workflowId } of listWorkflows(client, query)) ids.add(workflowId);
  return ids;
}

async function reviveTurn({ store, host, log }: Service, client: Client, id: string): Promise<void> {
  const status = await statusOf(client, id);
  if (status === 'RUNNING' || status === 'CONTINUED_AS_NEW') return;
  await store.write(async (tx) => {
    const turn = await findTurn(tx.db, id);
    if (turn?.status !== 'running') return;
    log.warn({ turn: id, workflow: status }, 'an open turn has no workflow; starting one');
    if (status === 'TERMINATED') await cancelTurn(tx, turn, 'its workflow was terminated in Temporal');
    await post(tx, host, { action: 'start', workflow: 'turn', id });
  });
}

async function reviveTask({ store, host, log }: Service, client: Client, id: string): Promise<void> {
  const status = await statusOf(client, id);
  if (status === 'RUNNING' || status === 'CONTINUED_AS_NEW') return;
  await store.write(async (tx) => {
    if ((await findTask(tx.db, id))?.status !== 'running') return;
    log.warn({ task: id, workflow: status }, 'a running task has no workflow; starting one');
    if (status === 'TERMINATED') await requestStop(tx, id, 'person');
    await post(tx, host, { action: 'start', workflow: 'task', id });
  });
}

async function reviveScript({ store }: Service, client: Client, id: string): Promise<void> {
  const status = await statusOf(client, id);
  if (status === 'RUNNING' || status === 'CONTINUED_AS_NEW') return;
  await store.write(async (tx) => {
    const run = await findScript(tx.db, id);
    if (run?.finishedAt !== null) return;
    if (status === 'TERMINATED' || status === 'CANCELLED')
      await cancelScript(tx, run, 'its workflow was ended in Temporal');
    await rouseScript(tx, run);
  });
}

async function statusOf(client: Client, id: string): Promise<string> {
  try {
    return (await client.workflow.getHandle(id).describe()).status.name;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return 'GONE';
    throw error;
  }
}
