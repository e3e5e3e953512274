// DBOS on PostgreSQL: the loop is a workflow, which `launch` recovers after a crash.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { loop } from './loop.js';
import { serve } from './serve.js';

const agent = DBOS.registerWorkflow(
  (prompt: string) => loop(prompt, (name, step) => DBOS.runStep(step, { name })),
  { name: 'agent' },
);

// Its docs advise no other pool for many workflows than the default of 10, since a step holds no connection while it runs.
DBOS.setConfig({ name: 'peers', systemDatabaseUrl: process.env.DBOS_SYSTEM_DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

serve({
  run: async (id, prompt) => (await DBOS.startWorkflow(agent, { workflowID: id })(prompt)).getResult(),
  resume: (id) => DBOS.retrieveWorkflow<string>(id).getResult(),
});
