import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * Leaves a link to a Temporal server in node_modules/.cache/holdfast. Tests run with a scratch HOME and a clean
 * environment, so they could not find the developer's own.
 * @param {string} root
 * @returns {Promise<void>}
 */
export async function provideServer(root) {
  const cache = join(root, 'node_modules', '.cache', 'holdfast');
  const { findServer } = await import(pathToFileURL(join(root, 'dist/src/engine/find-server.js')).href);
  const server = await findServer({ ...process.env, HOLDFAST_CACHE: cache }).catch((error) => {
    // With a cluster, the service itself runs without one.
    if (!process.env.TEMPORAL_ADDRESS) throw error;
    console.error(`Tests will not run. ${error.message}`);
  });
  if (!server) return;
  const draft = join(cache, `temporal.${process.pid}`);
  mkdirSync(cache, { recursive: true });
  symlinkSync(dirname(server) === cache ? relative(cache, server) : server, draft);
  renameSync(draft, join(cache, 'temporal'));
}
