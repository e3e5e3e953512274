// The session keeps the names that it has loaded, so they outlast summaries and restarts.
import { asMachinery } from '../errors/machinery-error.js';
import type { Service } from '../runtime/service.js';
import { loadDocument } from '../store/documents.js';
import { fromJson, toJson } from '../store/json.js';
import { getSession, updateSession } from '../store/sessions.js';
import type { Found, ToolLoader, Wanted } from '../tools/builtin/tool-search.js';
import { firstListing, loadedTools } from '../tools/deferred-listing.js';
import { offeredTools } from '../tools/offered.js';
import type { Tool } from '../tools/tool.js';
import { loadTurnScopeById } from './load-scope.js';

export function toolLoader(service: () => Service): ToolLoader {
  return (wanted, { caller }) => asMachinery(load(service(), caller.turn, wanted));
}

async function load(service: Service, turnId: string, wanted: Wanted): Promise<Found> {
  const { store } = service;
  const scope = await loadTurnScopeById(service, turnId);
  const { session, settings, request } = scope;
  const offered = offeredTools(scope.tools, settings);
  const listed = (session.profile ? await loadDocument(store.db, session.profile) : firstListing(offered))
    .tools;
  const deferred = offered.filter((tool) => !listed.some(({ name }) => name === tool.name));
  const { tools, unknown } = await find(wanted, offered, deferred);
  await store.write(
    async (tx) => {
      const earlier = fromJson((await getSession(tx.db, session.id)).loadedTools) ?? [];
      const shown = loadedTools(listed, earlier, offered);
      const added = tools
        .filter((tool) => deferred.includes(tool) && !shown.includes(tool))
        .map(({ name }) => name);
      const names = [...earlier.filter((name) => !added.includes(name)), ...added];
      if (added.length > 0) await updateSession(tx, session.id, { loadedTools: toJson(names) });
    },
    { session: session.id },
  );
  return { tools, unknown, joinsList: request.prompt !== undefined };
}

async function find(wanted: Wanted, offered: Tool[], deferred: Tool[]): Promise<Omit<Found, 'joinsList'>> {
  const { rankTools, selectTools } = await import('../catalog/deferral/search.js');
  if ('keywords' in wanted)
    return { tools: rankTools(deferred, wanted.keywords).slice(0, wanted.most), unknown: [] };
  return {
    tools: [...new Set(wanted.names.flatMap((name) => selectTools(offered, name)))],
    unknown: wanted.names.filter((name) => selectTools(offered, name).length === 0),
  };
}
