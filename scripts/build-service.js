import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { bundleHoldfast } from './bundle-holdfast.js';
import { bundleTemporal, WORKFLOW_THREAD } from './bundle-temporal.js';
import { licencesOf } from './licences.js';

export const BIN = 'src/cli/main.js';

/** The file that starts each program, and the compiled module that it runs. */
export const PROGRAMS = {
  [BIN]: BIN,
  'src/cli/service/repair-main.js': 'src/cli/service/repair-main.js',
  'src/registry/listing/lister.js': 'src/registry/listing/lister.js',
  'service/worker.js': 'worker.js',
  'service/api.js': 'src/server/main.js',
  'service/tool-process.js': 'src/tool-process/main.js',
  'service/decoder.js': 'src/tools/files/decoder-main.js',
  'service/script-process.js': 'src/scripts/runner/main.js',
};

/**
 * Joins Holdfast's programs into one script, and Temporal's SDK into another, which src/processes/run-bundled.ts runs.
 * As two thousand modules they take several times as long to start, and work that was cut off by a crash waits for
 * that start. A joined module is no longer beside its original, so it finds other files with `builtFile`.
 * @param {string} compiled
 * @returns {Promise<void>}
 */
export async function bundleService(compiled) {
  const [holdfast, temporal] = await Promise.all([
    bundleHoldfast(compiled, Object.values(PROGRAMS)),
    bundleTemporal(compiled),
  ]);
  const folder = join(compiled, 'service');
  mkdirSync(folder);
  writeFileSync(join(folder, 'holdfast.bundle.js'), holdfast.code);
  writeFileSync(join(folder, 'temporal.bundle.js'), temporal.code);
  writeFileSync(join(folder, 'LICENSES.txt'), licencesOf(compiled, [...holdfast.inputs, ...temporal.inputs]));
  for (const [file, module] of Object.entries(PROGRAMS)) writeStarter(compiled, file, 'holdfast', module);
  writeStarter(compiled, `service/${WORKFLOW_THREAD}.js`, 'temporal', WORKFLOW_THREAD);
}

/**
 * @param {string} compiled
 * @param {string} file
 * @param {string} bundle
 * @param {string} module
 * @returns {void}
 */
function writeStarter(compiled, file, bundle, module) {
  const runner = relative(dirname(file), 'src/processes/run-bundled.js');
  const [first, names, cacheName] =
    file === BIN
      ? ['#!/usr/bin/env node\n', 'commandCacheName, runBundled', 'commandCacheName(process.argv.slice(2))']
      : ['', 'runBundled', `'${/([^/]+)\.js$/.exec(file)[1]}'`];
  writeFileSync(
    join(compiled, file),
    `${first}import { ${names} } from '${runner}';\n\nawait runBundled('${bundle}', '${module}', ${cacheName});\n`,
  );
  rmSync(join(compiled, `${file}.map`), { force: true });
}
