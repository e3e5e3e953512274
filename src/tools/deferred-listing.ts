// Which definitions a model is sent. A deferred tool's is not sent at all until it is loaded, which works with any
// API, and unlike Anthropic's `defer_loading` also keeps it out of the request's bytes.
import { isDeepStrictEqual } from 'node:util';
import type { ToolDefinition } from '../models/model.js';
import { definitionOf } from './offered.js';
import type { Tool } from './tool.js';

/** Chat Completions refuses more. */
const MOST_TOOLS = 128;
const MOST_UP_FRONT = 112;
const MOST_NAMES_OF_A_SERVER = 300;

export interface Listing {
  tools: ToolDefinition[];
  /** The deferred tools that the model has been told of. */
  deferred?: string[];
}

/** Without the tool that loads them, nothing is deferred. */
export function firstListing(offered: readonly Tool[]): Listing {
  if (!offered.some((tool) => tool.loadsDeferred)) return { tools: offered.map(definitionOf) };
  const upFront = offered.filter((tool) => !isDeferrable(tool)).slice(0, MOST_UP_FRONT);
  const deferred = offered.filter((tool) => !upFront.includes(tool));
  const tools = upFront.map((tool) =>
    tool.loadsDeferred
      ? {
          ...definitionOf(tool),
          description: `${tool.description}\n\nDeferred tools:\n${nameTools(deferred)}`,
        }
      : definitionOf(tool),
  );
  return { tools, deferred: deferred.map(({ name }) => name) };
}

/**
 * A later turn's listing. It stays as it was, unless a listed tool has changed or been taken away, or a built-in one
 * has been added. `arrived` are the deferred tools that the model has yet to hear of.
 */
export function nextListing(
  earlier: Listing,
  offered: readonly Tool[],
  absentServers: readonly string[],
): Listing & { arrived: Tool[] } {
  const listed = new Set(earlier.tools.map(({ name }) => name));
  const known = new Set([...listed, ...(earlier.deferred ?? [])]);
  const canDefer = offered.some((tool) => tool.loadsDeferred);
  const mustBeListed = (tool: Tool): boolean =>
    !canDefer || tool.source?.kind === 'client' || (tool.source?.kind === 'built-in' && !isDeferrable(tool));
  if (offered.some((tool) => mustBeListed(tool) && !listed.has(tool.name)))
    return { ...firstListing(offered), arrived: [] };

  const byName = new Map(offered.map((tool) => [tool.name, tool]));
  const tools = earlier.tools.flatMap((definition) => {
    const tool = byName.get(definition.name);
    if (!tool)
      return absentServers.some((name) => definition.name.startsWith(`mcp__${name}__`)) ? [definition] : [];
    const isSame = tool.source?.kind === 'built-in' || isDeepStrictEqual(definitionOf(tool), definition);
    return [isSame ? definition : definitionOf(tool)];
  });
  const arrived = offered.filter(({ name }) => !known.has(name));
  const deferred = earlier.deferred && [...earlier.deferred, ...arrived.map(({ name }) => name)];
  return { tools, deferred, arrived };
}

/** The loaded tools that follow the listed ones, in the order loaded. The earliest give way when there is no room. */
export function loadedTools(
  listed: readonly ToolDefinition[],
  loaded: readonly string[],
  offered: readonly Tool[],
): Tool[] {
  const tools = loaded
    .filter((name) => !listed.some((definition) => definition.name === name))
    .flatMap((name) => offered.find((tool) => tool.name === name) ?? []);
  return tools.slice(Math.max(0, tools.length - (MOST_TOOLS - listed.length)));
}

export function isDeferrable({ shouldDefer, alwaysLoad }: Tool): boolean {
  return shouldDefer === true && alwaysLoad !== true;
}

/** A line for each server, without its prefix on every name. */
export function nameTools(tools: readonly Tool[]): string {
  const groups = new Map<string, string[]>();
  for (const { name, source } of tools) {
    const prefix = source?.kind === 'mcp' ? `mcp__${source.server}__` : '';
    if (!groups.get(prefix)?.push(name.slice(prefix.length))) groups.set(prefix, [name.slice(prefix.length)]);
  }
  const lines = [...groups].map(([prefix, names]) => {
    const more = names.length - MOST_NAMES_OF_A_SERVER;
    const shown = [...names.slice(0, MOST_NAMES_OF_A_SERVER), ...(more > 0 ? [`and ${more} more`] : [])];
    return `${prefix && `With the prefix ${prefix}: `}${shown.join(', ')}`;
  });
  return lines.join('\n') || 'None yet.';
}
