// Bundles the plugin's workflow ahead of time, as its guide advises, so that webpack is not counted in its memory.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { createPlugin, WORKFLOW_BUNDLE } from './plugin-options.js';

const { code } = await bundleWorkflowCode({
  workflowsPath: join(import.meta.dirname, 'plugin-workflow.js'),
  plugins: [createPlugin()],
  logger: new DefaultLogger('ERROR'),
  // The bundle does not load if webpack splits it.
  webpackConfigHook: (config) => ({ ...config, output: { ...config.output, asyncChunks: false } }),
});
writeFileSync(join(import.meta.dirname, WORKFLOW_BUNDLE), code);
