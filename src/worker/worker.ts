import { Client } from '@temporalio/client';
import { runCallStage } from '../activities/call-stage.js';
import { Cancellations } from '../activities/cancellations.js';
import { InFlight } from '../activities/in-flight.js';
import { createActivities } from '../activities/index.js';
import { containTool } from '../catalog/custom/worker-tools.js';
import type { Environment } from '../config/home.js';
import { builtFile, installedVersion } from '../config/installation.js';
import { maskVariables } from '../config/model-variables.js';
import { readTuning } from '../config/tuning.js';
import { connectClient, connectWorker } from '../engine/connect.js';
import { joinHosts } from '../hosts/heartbeat.js';
import { takeAuditEntries } from '../hosts/offline-audit.js';
import { catchUpOnHostRequests } from '../hosts/run-request.js';
import { Follower } from '../jobs/follow/follower.js';
import { Reconciler } from '../jobs/hosts/reconciler.js';
import { tidyLeftovers } from '../lifecycle/agents/worktrees.js';
import { Keyring } from '../models/keys/keyring.js';
import { describeProxies } from '../network/proxy.js';
import { startNotifier } from '../notifications/notifier.js';
import { startLauncher } from '../processes/launcher.js';
import { announce, withdraw } from '../processes/records.js';
import type { Runtime } from '../runtime/service.js';
import { resendSchedules } from '../schedules/records.js';
import { dropAllProcesses, dropUnneededProcesses } from '../scripts/processes.js';
import { CleanUp } from '../sessions/clean-up.js';
import { renewDeadlines } from '../store/job-deadlines.js';
import { TaskWatch } from '../tasks/watch.js';
import { startTelemetry } from '../telemetry/telemetry.js';
import { openWorkerPort } from '../telemetry/worker-port.js';
import type { Tool } from '../tools/tool.js';
import { wakeKeyWaiters } from '../turns/model/await-key.js';
import { startDispatcher } from './dispatcher.js';
import { drain, endsWithin, longestStopMs } from './drain.js';
import { takeOverDispatch } from './hand-over.js';
import { HOST_REQUESTS } from './host-requests.js';
import { openKeyPort } from './key-port.js';
import { LeanWorker } from './lean-worker.js';
import { watchForLosses } from './losses.js';
import { openService } from './open-service.js';
import { workflowReplacer } from './replace-workflows.js';
import { Rescue, workerIdentity } from './rescue.js';
import { requireSameEngine } from './same-engine.js';
import { setUpSdk } from './set-up-sdk.js';
import { sweep } from './sweep.js';
import { openToolPort } from './tool-port.js';

export interface WorkerOptions {
  /** Defaults to this process's. */
  env?: Environment;
  /** Tools beside the built-in ones, which win a clash of names. The host's other workers send their calls here. */
  tools?: readonly Tool[];
  /** Makes `stop` wait for running commands too. For a container, where they end with the worker. */
  waitForCommands?: boolean;
}

export interface RunningWorker {
  /** Rejects if the worker fails. */
  stopped: Promise<void>;
  /**
   * Takes no more work, and lets calls in this process end, for up to `HOLDFAST_DRAIN_MS`. Commands go on without it.
   * Then nothing of the worker keeps the process alive but a call that outlasted that wait.
   */
  stop(): Promise<void>;
}

/** A database that is away must not keep the worker from stopping. */
const FAREWELL_MS = 1000;

/** Starts a worker for the home's host, and resolves once it is taking work. */
export async function startWorker({
  env = process.env,
  tools = [],
  waitForCommands = false,
}: WorkerOptions = {}): Promise<RunningWorker> {
  const tuning = readTuning(env);
  const service = await openService('worker', env);
  const own = tools.map((tool) => containTool(tool, service.log));
  const runtime: Runtime = { ...service, tools: [...service.tools, ...own], keys: new Keyring(env) };
  const { home, log } = runtime;
  startLauncher();
  setUpSdk(runtime);
  const [{ connection, namespace }, client] = await Promise.all([
    connectWorker(home, env),
    connectClient(home, env),
  ]);
  const engine = await requireSameEngine(runtime, client);
  const telemetry = await startTelemetry(runtime, client, 'worker');
  const inFlight = new InFlight(tuning, log);
  const cancellations = new Cancellations(runtime);
  const tasks = new TaskWatch(runtime);
  const reconciler = new Reconciler(runtime, tuning);
  const worker = await LeanWorker.create({
    connection,
    namespace,
    identity: workerIdentity(),
    taskQueue: runtime.host,
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: createActivities(runtime, inFlight, cancellations, tasks, reconciler, HOST_REQUESTS),
    // A workflow that cannot replay would otherwise be retried for ever. Once it has failed, the sweep starts it again.
    workflowFailureErrorTypes: { '*': ['Error'] },
    stickyQueueScheduleToStartTimeout: tuning.stickyTimeoutMs,
    maxHeartbeatThrottleInterval: tuning.heartbeatTimeoutMs / 4,
    maxCachedWorkflows: tuning.maxCachedWorkflows,
    maxConcurrentActivityTaskExecutions: tuning.maxActivities,
    maxConcurrentLocalActivityExecutions: tuning.maxActivities,
    maxConcurrentWorkflowTaskExecutions: tuning.maxWorkflowTasks,
  });

  const port = await openWorkerPort(runtime, telemetry, () => worker.getState());
  const heartbeat = await joinHosts(runtime, tuning, { engine, version: installedVersion() });
  // Before any turn begins, since one of them may save a rule, or stop a command of a lost item.
  await catchUpOnHostRequests(runtime, HOST_REQUESTS);
  await runtime.store.write((tx) => resendSchedules(tx, runtime.host));
  await renewDeadlines(runtime.store, runtime.host);
  const closeKeyPort = await openKeyPort(runtime, (loans) => {
    for (const loan of loans) runtime.keys.borrow(loan);
    return wakeKeyWaiters(runtime);
  });
  await wakeKeyWaiters(runtime);
  const toolPort =
    own.length === 0
      ? undefined
      : await openToolPort(runtime, own, ({ stage, key }) =>
          inFlight.run(stage, key, () => runCallStage(runtime, cancellations, stage, key)),
        );
  // A task that comes with an eager start is held in the starter's name.
  const eager = new Client({ connection, namespace, identity: workerIdentity() });
  const dispatcher = startDispatcher(runtime, { client, eager }, tuning);
  const stopDispatching = takeOverDispatch(runtime, dispatcher);
  const notifier = startNotifier(runtime, tuning);
  const follower = new Follower(runtime);
  const cleanUp = new CleanUp(runtime, tuning);
  const replaceWorkflows = workflowReplacer(runtime, client, tuning, worker.options.buildId);
  const tidy = (): void => {
    dispatcher.flush();
    toolPort?.renew();
    notifier.trigger();
    reconciler.trigger();
    follower.trigger();
    Promise.all([
      tasks.watchAll(),
      replaceWorkflows(),
      sweep(runtime, client),
      tidyLeftovers(runtime),
      dropUnneededProcesses(runtime.store.db),
      cleanUp.runIfDue(),
      takeAuditEntries(runtime),
      catchUpOnHostRequests(runtime, HOST_REQUESTS),
    ]).catch((error: unknown) => log.warn({ err: error }, 'the sweep failed'));
  };
  const sweeping = setInterval(tidy, tuning.sweepEveryMs);
  const stopped = worker.run().finally(() => clearInterval(sweeping));
  const rescue = new Rescue(runtime, { client, eager }, tuning, inFlight);
  const recover = (): void => {
    rescue.run().catch((error: unknown) => log.warn({ err: error }, 'could not look for lost tasks'));
    tidy();
  };
  recover();
  const stopWatching = watchForLosses(home, recover);
  const record = {
    variables: maskVariables(env),
    proxies: describeProxies(env),
    stopsWithinMs: longestStopMs(tuning.drainMs),
  };
  announce(home, 'worker', record);
  log.info({ host: runtime.host }, 'the worker is ready');

  async function leave(): Promise<void> {
    toolPort?.close();
    inFlight.close();
    stopDispatching();
    stopWatching();
    rescue.stop();
    // The SDK refuses to shut down a worker that has failed, and the rest must stop even so.
    if (worker.getState() === 'RUNNING') worker.shutdown();
    clearInterval(sweeping);
    tasks.stop();
    reconciler.stop();
    follower.stop();
    log.info('the worker is leaving');
    void heartbeat.leaving();
    try {
      announce(home, 'worker', { ...record, leaving: true });
    } catch (error) {
      log.warn({ err: error }, 'could not record that the worker is leaving');
    }
    await drain(runtime, { inFlight, stopped, waitForCommands, drainMs: tuning.drainMs });
    dispatcher.stop();
    await endsWithin(Promise.all([heartbeat.left(), notifier.stop(), telemetry.stop()]), FAREWELL_MS);
    port?.close();
    closeKeyPort();
    // While a stage runs here it may hold a claim, which no other worker could take if the store were closed first.
    const closed = inFlight.drained().then(close);
    await endsWithin(closed, FAREWELL_MS);
    // Last, since a process that finds its record gone takes its home for deleted, and ends with a failure.
    withdraw(home, 'worker');
  }
  async function close(): Promise<void> {
    dropAllProcesses();
    await stopped.catch(() => undefined);
    await Promise.allSettled([connection.close(), client.connection.close(), service.close()]);
  }
  let leaving: Promise<void> | undefined;
  return { stopped, stop: () => (leaving ??= leave()) };
}
