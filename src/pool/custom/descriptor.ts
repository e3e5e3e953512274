// A custom tool as plain JSON, for processes that must not run its code.
import { z } from 'zod';
import type { ToolDefinition } from '../../models/model.js';
import { digest } from '../../store/ids.js';
import { buildTool } from '../../tools/build-tool.js';
import { definitionOf } from '../../tools/pool.js';
import { ToolError, type Tool } from '../../tools/tool.js';

export interface CustomToolDescriptor extends Pick<
  Tool,
  'aliases' | 'shouldDefer' | 'alwaysLoad' | 'unconfined'
> {
  definition: ToolDefinition;
  fingerprint: string;
}

export function describeCustom(tool: Tool): CustomToolDescriptor {
  const { aliases, shouldDefer, alwaysLoad, unconfined } = tool;
  const definition = definitionOf(tool);
  const fingerprint = digest(JSON.stringify(definition));
  return { definition, fingerprint, aliases, shouldDefer, alwaysLoad, unconfined };
}

/** Holds the tool's place in the pool. It cannot be judged or run. */
export function standIn({ definition, ...traits }: CustomToolDescriptor, module: string, why: string): Tool {
  const problem = `${definition.name} cannot run: ${why}.`;
  return buildTool<unknown, never>({
    ...traits,
    name: definition.name,
    description: definition.description,
    input: z.unknown().meta(definition.input_schema),
    source: { kind: 'custom', module },
    isStandIn: true,
    validateInput: () => problem,
    call: () => Promise.reject(new ToolError(problem)),
  });
}
