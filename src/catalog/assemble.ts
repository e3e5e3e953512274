// Builds a turn's tools from the descriptions saved in its settings. It starts no server, and loads no module.
import { LRUCache } from 'lru-cache';
import type { CatalogSnapshot, ExternalRecord } from '../runtime/catalog-record.js';
import type { Service } from '../runtime/service.js';
import { namesOf } from '../tools/offered.js';
import type { Tool } from '../tools/tool.js';
import { standIn } from './custom/descriptor.js';
import { keyWith, type Variables } from './custom/environment.js';
import { listToolWorkers, standInsOf, versionOf, type ToolWorker } from './custom/tool-workers.js';
import type { LoadScope, Running } from './mcp/tools.js';
import type { Sources } from './record.js';
import { sourcesOf } from './sources.js';

// The same record gives the same objects, so what is compiled from a tool can be cached beside it.
const catalogs = new WeakMap<readonly Tool[], LRUCache<string, Promise<readonly Tool[]>>>();

/** The tools of a turn with these settings, before rules and flags narrow them. */
export async function toolsOf(
  service: Service,
  { external }: CatalogSnapshot,
  variables: Variables,
  loadScope: LoadScope,
): Promise<readonly Tool[]> {
  let known = catalogs.get(service.tools);
  if (!known) catalogs.set(service.tools, (known = new LRUCache({ max: 64 })));
  const workers = listToolWorkers(service.home, service.env);
  const id = `${external?.id ?? ''} ${versionOf(workers)}`;
  const key = external?.modules.length ? keyWith(variables, id) : id;
  const catalog =
    known.get(key) ??
    assemble(service.tools, external, sourcesOf(service), () => ({ service, loadScope }), {
      variables,
      workers,
    });
  known.set(key, catalog);
  return catalog;
}

/** Built-in tools by name, then the others by name. */
export async function assemble(
  own: readonly Tool[],
  record: ExternalRecord | undefined,
  sources: Sources | undefined,
  running: () => Running,
  { variables = {}, workers = [] }: { variables?: Variables; workers?: readonly ToolWorker[] } = {},
): Promise<readonly Tool[]> {
  const custom = (record?.modules ?? []).flatMap(
    (module) =>
      sources?.modules.toolsOf(module, variables) ??
      module.tools.map((tool) => standIn(tool, { kind: 'custom', module: module.path })),
  );
  // Its schema validators are slow to import, and most turns need none.
  const mcp = record?.mcp.length || record?.hasResources ? await import('./mcp/tools.js') : undefined;
  // The earlier one wins a name, so a program that has ended hides no tool that can run.
  const all = [
    ...own,
    ...workers.filter(({ status }) => status === 'running').flatMap(standInsOf),
    ...custom,
    ...((record && mcp?.mcpTools(record, running)) ?? []),
    ...workers.filter(({ status }) => status !== 'running').flatMap(standInsOf),
  ];
  const builtIn = all.filter(isBuiltIn);
  const taken = new Set(builtIn.flatMap(namesOf));
  const others: Tool[] = [];
  for (const tool of all.filter((one) => !isBuiltIn(one))) {
    if (namesOf(tool).some((name) => taken.has(name))) continue;
    for (const name of namesOf(tool)) taken.add(name);
    others.push(tool);
  }
  return [...builtIn.sort(byName), ...others.sort(byName)];
}

function isBuiltIn({ source }: Tool): boolean {
  return source?.kind === 'built-in';
}

function byName(a: Tool, b: Tool): number {
  return a.name < b.name ? -1 : 1;
}
