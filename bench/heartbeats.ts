// What Temporal Cloud would bill, counted on an outside cluster: an agent's Actions, and a slow call's heartbeats.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { until } from '../tests/support/until.js';
import { billableActions } from './support/billable-actions.js';
import { withOutsideCluster, type Cluster } from './support/outside-cluster.js';
import { SCALE, withRig, type Rig } from './support/rig.js';
import { runAgents, runSession, slowly } from './support/three-steps.js';

const LATENCY_MS = 2000;
const AGENTS = Math.ceil(100 * SCALE);
const AT_ONCE = Math.min(10, AGENTS);
/** Long enough for a few heartbeats. A command may run in the foreground for ten minutes. */
const WATCH_MS = Math.min(Math.max(100_000, 300_000 * SCALE), 540_000);
const HOUR_MS = 3_600_000;
/** For the server's metrics and its list of workflows to catch up. */
const SETTLE_MS = 3000;

export function run(): Promise<void> {
  return withOutsideCluster((cluster) =>
    withRig(
      slowly(LATENCY_MS),
      async (rig) => {
        const { service, client } = rig;
        const folder = service.project({ file: 'text' });
        const temporal = await service.temporal();
        console.log(
          `Actions of a three-step agent whose model takes 2 s; ${AGENTS} agents, ${AT_ONCE} at once`,
        );
        await countActions('In a session of its own', cluster, temporal, () =>
          pLimit(AT_ONCE).map(Array.from({ length: AGENTS }), () => runSession(client, { cwd: folder })),
        );
        await countActions("As a job's item", cluster, temporal, () =>
          runAgents(client, { repo: folder, count: AGENTS, concurrency: AT_ONCE }),
        );
        await watchSlowCall(cluster, rig);
      },
      { TEMPORAL_ADDRESS: cluster.address },
    ),
  );
}

function heartbeatsOf(cluster: Cluster): Promise<number> {
  return cluster.counter('service_requests', {
    operation: 'RecordActivityTaskHeartbeat',
    service_name: 'frontend',
  });
}

async function listRuns(temporal: Client): Promise<WorkflowExecutionInfo[]> {
  const runs: WorkflowExecutionInfo[] = [];
  for await (const one of temporal.workflow.list()) runs.push(one);
  return runs;
}

async function countActions(
  name: string,
  cluster: Cluster,
  temporal: Client,
  work: () => Promise<unknown>,
): Promise<void> {
  const earlier = new Set((await listRuns(temporal)).map(({ runId }) => runId));
  const [heartbeats, metered] = [await heartbeatsOf(cluster), await cluster.counter('action')];
  await work();
  await sleep(SETTLE_MS);
  await until(async () => (await listRuns(temporal)).every(({ status }) => status.name !== 'RUNNING'));

  const kinds: Record<string, number> = { heartbeats: (await heartbeatsOf(cluster)) - heartbeats };
  for (const { workflowId, runId } of await listRuns(temporal)) {
    if (earlier.has(runId)) continue;
    const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    for (const [kind, count] of Object.entries(billableActions(events ?? [])))
      kinds[kind] = (kinds[kind] ?? 0) + count;
  }
  const each = (count: number): string => (count / AGENTS).toFixed(2);
  const billed = Object.entries(kinds).filter(([, count]) => count > 0);
  const total = billed.reduce((sum, [, count]) => sum + count, 0);
  console.log(
    `  ${name}: ${each(total)} = ${billed.map(([kind, count]) => `${kind} ${each(count)}`).join(', ')}`,
  );
  console.log(
    `    The server's own \`action\` metric says ${each((await cluster.counter('action')) - metered)}`,
  );
}

async function watchSlowCall(cluster: Cluster, { service, turn }: Rig): Promise<void> {
  const cwd = service.project();
  const command = 'touch begun; until [ -e over ]; do sleep 1; done; echo real output';
  const calls = { name: 'Bash', input: { command, timeout: 600_000 } };
  const ending = turn({ cwd, mode: 'bypassPermissions', calls });
  await until(() => existsSync(join(cwd, 'begun')));
  const [began, metered] = [performance.now(), await cluster.counter('action')];
  const readings = [{ at: began, count: await heartbeatsOf(cluster) }];
  for (; performance.now() - began < WATCH_MS; await sleep(500)) {
    const count = await heartbeatsOf(cluster);
    if (count > readings.at(-1)!.count) readings.push({ at: performance.now(), count });
  }
  const actions = (await cluster.counter('action')) - metered;
  writeFileSync(join(cwd, 'over'), '');
  const { results } = await ending;
  if (results[0]?.content !== 'real output\n')
    throw new Error(`The output was lost: ${JSON.stringify(results)}`);

  const [before, first, last] = [readings[0]!, readings[1], readings.at(-1)!];
  if (!first || first === last) throw new Error(`${WATCH_MS / 1000} s are too short to see two heartbeats`);
  // From one heartbeat to another, so that it does not matter where the watch begins and ends.
  const hourly = ((last.count - first.count) / (last.at - first.at)) * HOUR_MS;
  console.log(
    `One slow command, over ${WATCH_MS / 1000} s: ${last.count - before.count} heartbeats reached the server, and it counted ${actions} Actions`,
  );
  console.log(`  ${Math.round(hourly)} heartbeats an hour (target: at most 240)`);
}
