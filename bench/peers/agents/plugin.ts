// Temporal's own agent plugin: the agent is a workflow, and each request and command an activity.
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createPlugin, WORKFLOW_BUNDLE } from './plugin-options.js';
import { bash, MOST_AT_ONCE, MOST_STEPS, serve } from './serve.js';

const address = process.env.TEMPORAL_ADDRESS;
const taskQueue = 'agents';

Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'ERROR' } } });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowBundle: { codePath: join(import.meta.dirname, WORKFLOW_BUNDLE) },
  activities: { Bash: bash },
  // Temporal's tuning guide: a slot for each activity that waits, and room in the cache for each open workflow.
  maxConcurrentActivityTaskExecutions: MOST_AT_ONCE,
  maxCachedWorkflows: MOST_AT_ONCE,
  plugins: [createPlugin()],
});
const client = new Client({ connection: await Connection.connect({ address }), plugins: [createPlugin()] });

serve({
  run: (workflowId, prompt) =>
    client.workflow.execute('agent', { workflowId, taskQueue, args: [prompt, MOST_STEPS] }),
  resume: (id) => client.workflow.getHandle(id).result(),
});
await worker.run();
