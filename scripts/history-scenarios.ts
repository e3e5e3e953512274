// Each scenario drives a real service down one path of a workflow, and returns that workflow's id.
import type { Client } from '@temporalio/client';
import type { HoldfastClient, TurnRequest } from '../src/client/index.js';
import { until } from '../tests/support/until.js';

export interface Stage {
  holdfast: HoldfastClient;
  temporal: Client;
  session: string;
  cwd: string;
}

export interface Scenario {
  play(stage: Stage): Promise<string>;
  /** What the history must hold to be worth keeping. */
  shows: string[];
  /** By default the last run is taken, once it has ended. */
  run?: 'first' | 'open';
}

const read = { name: 'Read', input: { file_path: 'a.txt' } };
const write = { name: 'Write', input: { file_path: 'b.txt', content: 'b' } };
const bash = (command: string, more: object = {}): object => ({ name: 'Bash', input: { command, ...more } });
const naps = Array.from({ length: 14 }, () => ({ name: 'Sleep', input: { duration_ms: 150 } }));

export const SCENARIOS: Record<string, Scenario> = {
  'turn-calls': { play: (stage) => exec(stage, [read, read, write]), shows: ['MARKER_RECORDED'] },
  'turn-parked': { play: (stage) => park(stage), shows: ['MARKER_RECORDED'], run: 'open' },
  'turn-approved': {
    async play(stage) {
      const turn = await park(stage);
      await approve(stage);
      return turn;
    },
    shows: ['EXECUTION_SIGNALED'],
  },
  'turn-promoted': { play: (stage) => exec(stage, [bash('sleep 0.8')]), shows: ['ACTIVITY_TASK_COMPLETED'] },
  'turn-timer': {
    play: (stage) => exec(stage, [{ name: 'Sleep', input: { duration_ms: 1000 } }]),
    shows: ['TIMER_FIRED'],
  },
  'turn-child': {
    play: (stage) => exec(stage, [bash('true', { run_in_background: true })]),
    shows: ['CHILD_WORKFLOW_EXECUTION_STARTED'],
  },
  'turn-renewed': { play: (stage) => exec(stage, naps), shows: ['EXECUTION_CONTINUED_AS_NEW'], run: 'first' },
  'turn-after-renewal': { play: (stage) => exec(stage, naps), shows: ['continuedExecutionRunId'] },
  'turn-cancelled': {
    async play(stage) {
      const turn = await park(stage);
      await stage.temporal.workflow.getHandle(turn).cancel();
      return turn;
    },
    shows: ['CANCEL_REQUESTED'],
  },
  session: {
    async play(stage) {
      await park(stage);
      await exec(stage, [read]);
      await exec(stage, [read]);
      await approve(stage);
      return firstOfType(stage, 'session');
    },
    shows: ['CHILD_WORKFLOW_EXECUTION_COMPLETED'],
  },
  task: { play: (stage) => startTask(stage, 'sleep 1.5'), shows: ['EXECUTION_SIGNALED'] },
  'task-cancelled': {
    async play(stage) {
      const task = await startTask(stage, 'sleep 30');
      await stage.temporal.workflow.getHandle(task).cancel();
      return task;
    },
    shows: ['CANCEL_REQUESTED'],
  },
  job: { play: (stage) => runJob(stage), shows: ['CHILD_WORKFLOW_EXECUTION_STARTED', 'EXECUTION_SIGNALED'] },
  lane: {
    play: (stage) => runJob(stage).then(() => firstOfType(stage, 'lane')),
    shows: ['CHILD_WORKFLOW_EXECUTION_COMPLETED'],
  },
  item: { play: async (stage) => `${await runJob(stage)}-1`, shows: ['MARKER_RECORDED'] },
  'item-left': {
    async play({ holdfast, cwd }) {
      const spec = { name: 'asks', repo: cwd, isolation: 'none' as const, task: { calls: [write] } };
      const { job } = await holdfast.jobs.submit({ spec, items: [{ key: 'a' }] });
      await until(async () => (await holdfast.jobs.get(job)).waiting > 0);
      return `${job}-1`;
    },
    shows: ['MARKER_RECORDED'],
  },
  errand: {
    // A single host does its errands without a workflow, so one is started by hand.
    async play(stage) {
      const { taskQueue } = await stage.temporal.workflow.getHandle(await exec(stage, [read])).describe();
      const args = [{ id: 'errand', timing: { heartbeatTimeoutMs: 2000 } }];
      return (await stage.temporal.workflow.start('errand', { taskQueue, workflowId: 'errand', args }))
        .workflowId;
    },
    shows: ['MARKER_RECORDED'],
  },
  firing: {
    async play(stage) {
      await exec(stage, [
        {
          name: 'ScheduleCron',
          input: { action: 'create', cron: '*/5 * * * * *', timezone: 'UTC', calls: [read] },
        },
      ]);
      return firstOfType(stage, 'firing');
    },
    shows: ['MARKER_RECORDED'],
  },
};

async function exec(
  { holdfast, temporal, session, cwd }: Stage,
  calls: object[],
  mode: TurnRequest['mode'] = 'bypassPermissions',
): Promise<string> {
  const isFirst = !(await holdfast.sessions.list()).some(({ id }) => id === session);
  const { turn } = await holdfast.turns.submit({ session, cwd, calls, mode });
  // A turn is accepted before its workflow is started.
  if (isFirst)
    await until(() =>
      temporal.workflow
        .getHandle(turn)
        .describe()
        .catch(() => undefined),
    );
  return turn;
}

async function runJob({ holdfast, cwd }: Stage): Promise<string> {
  const spec = {
    name: 'naps',
    repo: cwd,
    isolation: 'none' as const,
    concurrency: 1,
    task: { run: 'sleep 0.5' },
    verify: 'true',
  };
  const { job } = await holdfast.jobs.submit({ spec, items: [{ key: 'a' }, { key: 'b' }] });
  await holdfast.jobs.wait(job);
  return job;
}

async function park(stage: Stage): Promise<string> {
  const turn = await exec(stage, [write], 'default');
  await until(async () => (await stage.holdfast.approvals.list({ session: stage.session }))[0]);
  await until(async () => {
    const { raw } = await stage.temporal.workflow.getHandle(turn).describe();
    return !raw.pendingWorkflowTask && !raw.pendingActivities?.length;
  });
  return turn;
}

async function approve({ holdfast, session }: Stage): Promise<void> {
  for (const { id } of await holdfast.approvals.list({ session }))
    await holdfast.approvals.decide(id, { behavior: 'allow' });
}

async function startTask(stage: Stage, command: string): Promise<string> {
  await stage.holdfast.turns.wait(await exec(stage, [bash(command, { run_in_background: true })]));
  for await (const event of stage.holdfast.events({ session: stage.session, follow: false }))
    if (event.type === 'task.started') return event.task;
  throw new Error('No task was started');
}

function firstOfType({ temporal }: Stage, type: string): Promise<string> {
  return until(async () => {
    for await (const { workflowId } of temporal.workflow.list({ query: `WorkflowType = "${type}"` }))
      return workflowId;
    return undefined;
  });
}
