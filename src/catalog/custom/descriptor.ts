// A custom tool as plain JSON, for processes that must not run its code.
import { z } from 'zod';
import { ToolError } from '../../errors/tool-error.js';
import type { CustomToolDescriptor } from '../../runtime/catalog-record.js';
import { digest } from '../../text/ids.js';
import { buildTool } from '../../tools/build-tool.js';
import { definitionOf, holdsAlways } from '../../tools/offered.js';
import type { Tool, ToolSource } from '../../tools/tool.js';

export function describeCustom(tool: Tool): CustomToolDescriptor {
  const { aliases, shouldDefer, alwaysLoad, unconfined } = tool;
  const definition = definitionOf(tool);
  const fingerprint = digest(JSON.stringify(definition));
  const isReadOnly = holdsAlways(tool, 'isReadOnly');
  const isConcurrencySafe = holdsAlways(tool, 'isConcurrencySafe');
  const limitsItself = tool.maxResultSizeChars === Infinity;
  return {
    definition,
    fingerprint,
    isReadOnly,
    isConcurrencySafe,
    limitsItself,
    aliases,
    shouldDefer,
    alwaysLoad,
    unconfined,
  };
}

/** Holds the tool's place in the catalogue. It cannot be judged or run until it is given its code. */
export function standIn(
  { definition, limitsItself, ...traits }: CustomToolDescriptor,
  source: ToolSource,
): Tool {
  const problem = `${definition.name} cannot run: only a worker loads it.`;
  return buildTool<unknown, never>({
    ...traits,
    name: definition.name,
    description: definition.description,
    input: z.unknown().meta(definition.input_schema),
    source,
    maxResultSizeChars: limitsItself ? Infinity : undefined,
    isStandIn: true,
    validateInput: () => problem,
    call: () => Promise.reject(new ToolError(problem)),
  });
}
