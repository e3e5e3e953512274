import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { describeProtos } from './bundle-protos.js';
import { bundleScript, INSTALLED } from './bundle-script.js';

export const TEMPORAL_PACKAGES = ['activity', 'client', 'common', 'worker'].map(
  (name) => `@temporalio/${name}`,
);
export const WORKFLOW_THREAD = 'workflow-thread';

/** A `require` that finds what the installed SDK depends on. package.json pins it to the version that is bundled. */
const SDK_REQUIRE = `require('node:module').createRequire(__host.require.resolve('@temporalio/worker'))`;

/** Keeps a value only until the function first waits, which is all that src/activities/in-flight.ts needs. */
const BRIEF_STORAGE = `{
  getStore() { return this.store; },
  run(store, work) { this.store = store; try { return work(); } finally { this.store = undefined; } },
}`;

/** Most are places where the SDK looks for a file beside its own. The build fails if an update changes one. */
const EDITS = {
  'worker/lib/workflow/threaded-vm.js': [
    `require.resolve('./workflow-worker-thread')`,
    `new URL('${WORKFLOW_THREAD}.js', __host.url)`,
  ],
  // Only the SDK's own bundler of workflows would open it.
  'worker/lib/worker.js': [`require.resolve('./workflow-log-interceptor')`, `'workflow-log-interceptor'`],
  // Once an AsyncLocalStorage is in use, Node 20 runs three hooks for every promise of the process.
  'activity/lib/index.js': ['new node_async_hooks_1.AsyncLocalStorage()', BRIEF_STORAGE],
  // The same for the one that would abort an activity's own requests to Temporal. Holdfast's make none.
  'worker/lib/activity.js': ['if (this._client) {', 'if (false) {'],
  // The native code.
  'core-bridge/index.js': [
    `require('./common')`,
    `${SDK_REQUIRE}(require('node:path').join(${SDK_REQUIRE}.resolve('@temporalio/core-bridge'), '../common.js'))`,
  ],
};

/** Never run by a service: the bundler of workflows, the debugger of histories, and gRPC's reader of .proto files. */
const UNUSED = /^(\.\/(workflow\/)?bundler\.js|\.\/debug-replayer|@grpc\/proto-loader)$/;

/**
 * Bundles Temporal's SDK for the service's own processes. A program that embeds a worker uses the installed one.
 * @param {string} folder
 * @returns {Promise<import('./bundle-script.js').Bundle>}
 */
export function bundleTemporal(folder) {
  const sdk = dirname(createRequire(import.meta.url).resolve('@temporalio/worker'));
  /** @type {import('esbuild').Plugin['setup']} */
  const setup = (bundler) => {
    bundler.onResolve({ filter: UNUSED }, ({ path, kind }) =>
      kind === 'dynamic-import'
        ? { path: INSTALLED + path, external: true }
        : { path, namespace: 'replaced', pluginData: '' },
    );
    // It reads WebAssembly from its own folder.
    bundler.onResolve({ filter: /^source-map$/ }, ({ path }) => ({
      path,
      namespace: 'replaced',
      pluginData: `module.exports = ${SDK_REQUIRE}('${path}');`,
    }));
    bundler.onLoad({ filter: /./, namespace: 'replaced' }, ({ pluginData }) => ({ contents: pluginData }));
    bundler.onLoad({ filter: /@temporalio\/proto\/protos\/json-module\.js$/ }, ({ path }) => ({
      contents: describeProtos(path),
    }));
    for (const [file, [before, after]] of Object.entries(EDITS)) {
      bundler.onLoad({ filter: new RegExp(`@temporalio/${file}$`) }, ({ path }) => {
        const text = readFileSync(path, 'utf8');
        if (!text.includes(before)) throw new Error(`${path} no longer has ${before}`);
        return { contents: text.replace(before, after) };
      });
    }
  };
  const modules = {
    ...Object.fromEntries(TEMPORAL_PACKAGES.map((name) => [name, `require('${name}')`])),
    [WORKFLOW_THREAD]: `require(${JSON.stringify(join(sdk, 'workflow', 'workflow-worker-thread.js'))})`,
  };
  return bundleScript(folder, modules, { format: 'cjs', plugins: [{ name: 'files of the SDK', setup }] });
}
