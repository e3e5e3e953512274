import { Worker } from '@temporalio/worker';

type Creator = Awaited<ReturnType<(typeof LeanWorker)['createWorkflowCreator']>>;
type Workflow = Awaited<ReturnType<Creator['createWorkflow']>>;

/**
 * Leaves out two of the SDK's aids to debugging, which together cost more than the workflows do. It guards every
 * entry into a workflow against endless loops with a timeout, for which Node starts and joins a thread; and it
 * records a stack trace for every promise, for its stack query. Replay tests run with both.
 * Replaying a turn with an approval takes about 26 ms of CPU with them, and 10 to 15 ms without.
 *
 * The SDK has no option for either, and promises nothing of this method. So package.json pins its version, and
 * tests/worker/lean-worker.test.ts fails if an update undoes one.
 */
export class LeanWorker extends Worker {
  protected static override async createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ): ReturnType<typeof Worker.createWorkflowCreator> {
    // The sandbox's globals are frozen by the time that a workflow's own module is loaded.
    const code = `Error.stackTraceLimit = 0;${bundle.code}`;
    const unguarded = { ...options, isolateExecutionTimeoutMs: undefined as unknown as number };
    const creator = await super.createWorkflowCreator({ ...bundle, code }, unguarded, logger);
    return {
      createWorkflow: async (given) => askingForLogsRarely(await creator.createWorkflow(given)),
      destroy: () => creator.destroy(),
    };
  }
}

/**
 * After each activation the SDK asks the workflow's thread for what it has logged, which doubles the messages between
 * the two. These workflows log only when they fail.
 */
function askingForLogsRarely(workflow: Workflow): Workflow {
  let wentWell = false;
  return {
    async activate(activation) {
      wentWell = false;
      const completion = await workflow.activate(activation);
      wentWell = completion.successful?.commands?.every((command) => !command.failWorkflowExecution) ?? false;
      return completion;
    },
    getAndResetSinkCalls: async () => (wentWell ? [] : workflow.getAndResetSinkCalls()),
    dispose: () => workflow.dispose(),
  };
}
