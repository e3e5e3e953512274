import { z } from 'zod';
import { matchesWildcard } from '../config/rules/wildcard.js';
import type { Settings } from '../config/settings.js';
import type { Snapshot, ToolLimit } from '../config/turn-settings.js';
import { InputError } from '../errors/input-error.js';
import type { ToolDefinition } from '../models/model.js';
import { withholdingNames } from '../permissions/powershell/names.js';
import { isToolHidden } from '../permissions/visibility.js';
import { nearNames } from '../text/near-names.js';
import { OUTLETS, type Outlet, type Tool } from './tool.js';

export function namesOf(tool: Tool): string[] {
  return [tool.name, ...tool.aliases];
}

export function findTool(tools: readonly Tool[], name: string): Tool | undefined {
  return tools.find((tool) => tool.name === name) ?? tools.find((tool) => tool.aliases.includes(name));
}

export function outletsOf({ source, offeredIn = [] }: Tool): readonly Outlet[] {
  return source?.kind === 'built-in' ? offeredIn : OUTLETS;
}

/** False if `--tools`, `--restricted`, or the type of this agent or of one above it, leaves the tool out. */
export function isOffered(tool: Tool, settings: Snapshot): boolean {
  const { tools, restricted, poolLimits = [] } = settings;
  if (tool.givesOutput) return true;
  if (tool.endsItem) return settings.isItemAgent === true;
  if (tool.isEnabled?.(settings) === false) return false;
  if (settings.inItemWorktree && !outletsOf(tool).includes('item')) return false;
  if (!poolLimits.every((limit) => isWithinLimit(namesOf(tool), limit))) return false;
  if (!poolLimits.every(({ never }) => isWithinLimit(withholdingNames([tool.name]), { never }))) return false;
  // To declare a tool for a turn is to name it.
  if (tool.source?.kind === 'client') return true;
  const server = tool.source?.kind === 'mcp' ? [`mcp__${tool.source.server}`] : [];
  if (tools) return [...namesOf(tool), ...server].some((name) => tools.includes(name));
  return !tool.internal && !(restricted && tool.unconfined);
}

/** True if the type of this agent, or of one above it, rules out every tool of the MCP server. */
export function isServerLeftOut(server: string, { poolLimits = [] }: Snapshot): boolean {
  return poolLimits.some(({ never }) => !isWithinLimit([`mcp__${server}__\0`], { never }));
}

function isWithinLimit(toolNames: readonly string[], { only, never = [] }: ToolLimit): boolean {
  const names = toolNames.map((name) => name.toLowerCase());
  // The name of an MCP server, `mcp__github`, stands for all its tools.
  const covers = (pattern: string): boolean =>
    names.some(
      (name) =>
        matchesWildcard(pattern.toLowerCase().split('*'), name) ||
        name.startsWith(`${pattern.toLowerCase()}__`),
    );
  return (only?.some(covers) ?? true) && !never.some(covers);
}

const tailored = new WeakMap<Snapshot, WeakMap<Tool, Tool>>();

export function tailorTool(tool: Tool, settings: Snapshot): Tool {
  if (!tool.tailor) return tool;
  const known = tailored.get(settings) ?? new WeakMap<Tool, Tool>();
  // What the registry has set is kept.
  const fitted = known.get(tool) ?? { ...tool, ...tool.tailor(settings) };
  tailored.set(settings, known.set(tool, fitted));
  return fitted;
}

/** The tools that a model is told about. */
export function offeredTools(tools: readonly Tool[], settings: Settings): Tool[] {
  return tools.filter(
    (tool) => !tool.isUnlisted && isOffered(tool, settings) && !isToolHidden(tool, settings),
  );
}

export function isAlwaysReadOnly(tool: Tool): boolean {
  return holdsAlways(tool, 'isReadOnly');
}

export function holdsAlways(tool: Tool, trait: 'isReadOnly' | 'isConcurrencySafe'): boolean {
  // A trait that looks at this input throws, and so fails closed. Only one that holds for every input is true.
  const { proxy: anyInput, revoke } = Proxy.revocable({}, {});
  revoke();
  return tool[trait](anyInput);
}

const definitions = new WeakMap<Tool, ToolDefinition>();

export function definitionOf(tool: Tool): ToolDefinition {
  let definition = definitions.get(tool);
  if (!definition) {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(tool.input, {
      io: 'input',
      unrepresentable: 'any',
    });
    definition = { name: tool.name, description: tool.description, input_schema: schema };
    definitions.set(tool, definition);
  }
  return definition;
}

/** @throws {InputError} for a name in `--tools` that is a misspelling. Others may be tools that only a worker has. */
export function checkToolNames(tools: readonly Tool[], names: readonly string[]): void {
  for (const name of names.filter((candidate) => !findTool(tools, candidate))) {
    const near = nearNames(name, tools.flatMap(namesOf)).find(
      (known) => Math.abs(known.length - name.length) < 2,
    );
    if (near)
      throw new InputError(
        `--tools names ${JSON.stringify(name)}, which is not a tool. Did you mean ${near}?`,
      );
  }
}
