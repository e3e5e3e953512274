// A process that lists one catalog and exits. The API must not start a project's servers or import its modules.
import { once } from 'node:events';
import { assemble } from '../../catalog/assemble.js';
import { withExternalTools } from '../../catalog/record.js';
import { openSources } from '../../catalog/sources.js';
import { builtinTools, noService } from '../builtin.js';
import type { ListingRequest } from './external.js';
import { viewCatalog } from './view.js';

/** Every server starts cold here, and one that is late gets no second chance as it does in a worker. */
const SHORTEST_WAIT_MS = 15_000;

const [{ settings, env, holdfastHome, workers }] = (await once(process, 'message')) as [ListingRequest];
const builtIn = builtinTools();
const sources = openSources(holdfastHome, builtIn);
const options = { ...settings.options, mcpWaitMs: Math.max(settings.options.mcpWaitMs, SHORTEST_WAIT_MS) };
const recorded = await withExternalTools(sources, { ...settings, options }, env);
const view = viewCatalog(
  await assemble(builtIn, recorded.external, sources, noService, { workers }),
  recorded,
);
await sources.servers.close();
process.send?.(view, () => process.exit());
