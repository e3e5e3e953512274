import { assemble } from '../catalog/assemble.js';
import { listToolWorkers } from '../catalog/custom/tool-workers.js';
import { lacksRecord, withExternalTools } from '../catalog/record.js';
import { openSources } from '../catalog/sources.js';
import { homeAt } from '../config/home.js';
import { loadSettings } from '../config/load-settings.js';
import type { SettingsRequest } from '../config/settings-files.js';
import { withAgentTypes } from '../definitions/agents/load-types.js';
import { tokensIn } from '../models/tokens.js';
import type { CatalogSnapshot } from '../runtime/catalog-record.js';
import { firstListing } from '../tools/deferred-listing.js';
import { checkToolNames, definitionOf, offeredTools } from '../tools/offered.js';
import type { Tool, ToolSource } from '../tools/tool.js';
import { builtinTools, noService } from './builtin.js';

export interface CatalogEntry {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  source: ToolSource;
  /** A model is told only its name, until it asks ToolSearch for it. */
  deferred: boolean;
  /** An estimate of what its definition adds to each request, once it is loaded. */
  tokens: number;
}

export interface CatalogListing {
  tools: CatalogEntry[];
  notices: string[];
}

/**
 * The tools that a turn would get. It starts the MCP servers for a moment and imports the custom
 * tools' modules, which the API must not do.
 * @throws {InputError} for settings that cannot be read.
 */
export async function listCatalog(request: SettingsRequest): Promise<CatalogListing> {
  const builtIn = builtinTools();
  checkToolNames(builtIn, request.flags.tools ?? []);
  const read = withAgentTypes(loadSettings(request), request);
  const workers = listToolWorkers(homeAt(request.holdfastHome), request.env);
  const sources = openSources(request.holdfastHome, builtIn);
  try {
    const settings: CatalogSnapshot = lacksRecord(read)
      ? await withExternalTools(sources, read, request.env)
      : read;
    return describeCatalog(
      await assemble(builtIn, settings.external, sources, noService, { workers }),
      settings,
    );
  } finally {
    sources.modules.close();
    await sources.servers.close();
  }
}

function describeCatalog(tools: readonly Tool[], settings: CatalogSnapshot): CatalogListing {
  const offered = offeredTools(tools, settings);
  const upFront = new Map(firstListing(offered).tools.map((definition) => [definition.name, definition]));
  return {
    notices: settings.notices,
    tools: offered.map((tool) => {
      const definition = upFront.get(tool.name) ?? definitionOf(tool);
      return {
        name: tool.name,
        description: definition.description,
        inputSchema: definition.input_schema,
        source: tool.source ?? { kind: 'worker' },
        deferred: !upFront.has(tool.name),
        tokens: tokensIn(JSON.stringify(definition)),
      };
    }),
  };
}
