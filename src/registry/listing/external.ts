import { fork } from 'node:child_process';
import { LRUCache } from 'lru-cache';
import { versionOf, type ToolWorker } from '../../catalog/custom/tool-workers.js';
import { withoutSecrets } from '../../config/environment.js';
import type { Environment } from '../../config/home.js';
import { builtFile } from '../../config/installation.js';
import type { Settings } from '../../config/settings.js';
import { digest } from '../../text/ids.js';
import type { CatalogView } from './view.js';

export interface ListingRequest {
  settings: Settings;
  env: Environment;
  holdfastHome: string;
  workers: ToolWorker[];
}

export const LISTING_TIMEOUT_MS = 120_000;

// Requests for the same settings share a listing that is under way. That also ends a loop in which a server,
// through some proxy, asks Holdfast for this very catalog.
const listings = new LRUCache<string, CatalogView, ListingRequest>({
  max: 64,
  ttl: 3_600_000,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) => listApart(context),
});

/** The catalog with its MCP and custom tools. */
export function listWithExternal(request: ListingRequest, fresh: boolean): Promise<CatalogView> {
  return listings.forceFetch(digest(JSON.stringify([request.settings, versionOf(request.workers)])), {
    context: request,
    forceRefresh: fresh,
  });
}

function listApart(request: ListingRequest): Promise<CatalogView> {
  const env = withoutSecrets(request.env);
  const child = fork(builtFile('src/registry/listing/lister.js'), {
    env: withoutSecrets(process.env),
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    timeout: LISTING_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  return new Promise((resolve, reject) => {
    child.on('error', reject).once('message', (view) => resolve(view as CatalogView));
    child.on('close', (code, signal) =>
      reject(new Error(`listing them ended with ${signal ?? `exit code ${code}`}. Try: holdfast tools`)),
    );
    child.send({ ...request, env });
  });
}
