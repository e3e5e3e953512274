import { assemble } from '../../catalog/assemble.js';
import { listToolWorkers } from '../../catalog/custom/tool-workers.js';
import { lacksRecord } from '../../catalog/record.js';
import { requireWithin, type Confinement } from '../../config/confinement.js';
import type { Environment } from '../../config/home.js';
import { requireDirectory } from '../../config/require-directory.js';
import type { SettingsFlags } from '../../config/settings.js';
import type { ToolsRequest, ToolsView } from '../../contract/tools.js';
import { InputError } from '../../errors/input-error.js';
import type { Inspection } from '../../hosts/inspect-workspace.js';
import { askInTurn, candidatesFor } from '../../hosts/place.js';
import { askHost, defineHostRequest } from '../../hosts/requests.js';
import { ModelChooser } from '../../models/choose.js';
import { commandEnvironment } from '../../processes/command-environment.js';
import { readSettings } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import { placeOfWork } from '../../store/agents.js';
import { findSession } from '../../store/sessions.js';
import { checkToolNames } from '../../tools/offered.js';
import { noService } from '../builtin.js';
import { LISTING_TIMEOUT_MS, listWithExternal } from './external.js';
import { viewCatalog, type CatalogView } from './view.js';

interface Listing extends Pick<ToolsRequest, 'external' | 'model'> {
  directory: string;
  flags: SettingsFlags;
  env?: Environment;
  confined?: Inspection['confined'];
}

export async function listToolsOnHost(
  api: Service,
  request: ToolsRequest,
  confinement?: Confinement,
): Promise<ToolsView> {
  const { session: sessionId, cwd, defaultCwd, env, model, external, pool, host, ...rest } = request;
  const { metadata: _metadata, ...flags } = rest;
  const session = sessionId === undefined ? undefined : await findSession(api.store.db, sessionId);
  const directory = cwd ?? session?.workspace ?? defaultCwd;
  if (directory === undefined) throw new InputError('Give a `cwd`, or a `session` that exists.');
  checkToolNames(api.tools, flags.tools ?? []);
  const confined = confinement && {
    confinement,
    directory: await placeOfWork(api.store.db, session, directory),
  };
  const listed = await askInTurn(api, await candidatesFor(api, { pool, host }, session), (id) => {
    const listing = { directory, flags, confined, external, model, env: id === api.host ? env : undefined };
    return askHost(api, id, listToolsHere, listing, { timeoutMs: LISTING_TIMEOUT_MS });
  });
  return { ...listed, mode: flags.mode ?? session?.mode ?? undefined };
}

export const listToolsHere = defineHostRequest(
  'listTools',
  async (service, listing: Listing): Promise<Omit<ToolsView, 'mode'>> => {
    const { directory, flags, confined, env = commandEnvironment(service.env), external = 'fresh' } = listing;
    if (confined) requireWithin(service, confined.confinement, confined.directory);
    const cwd = requireDirectory(directory, 'The working directory');
    const settings = readSettings(service, cwd, flags, env);
    if (listing.model !== undefined)
      new ModelChooser(settings, {}, listing.env ?? service.env).resolve(listing.model);
    const workers = external === 'none' ? [] : listToolWorkers(service.home, service.env);
    const builtIn = viewCatalog(
      await assemble(service.tools, undefined, undefined, noService, { workers }),
      settings,
    );
    if (external === 'none' || !lacksRecord(settings)) return { cwd, ...builtIn };
    const request = { settings, env, holdfastHome: service.home.root, workers };
    const catalog = await listWithExternal(request, external === 'fresh').catch(
      (error: Error): CatalogView => ({
        ...builtIn,
        notices: [...builtIn.notices, `MCP and custom tools are left out: ${error.message}`],
      }),
    );
    return { cwd, ...catalog };
  },
);
