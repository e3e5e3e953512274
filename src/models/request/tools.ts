import { isObject, wellFormed } from '../../text/json.js';
import { remembered } from '../../text/remembered.js';
import type { ToolDefinition } from '../model.js';
import { aliasOf } from './names.js';

type Schema = Record<string, unknown>;

/** By the longest name that the API takes. */
const repairsOf = remembered((_tool: ToolDefinition) => new Map<number, ToolDefinition>());

/**
 * Definitions that the API accepts, in the given order. Of two with one name, the first stays. They are shared between
 * requests, so never change them.
 */
export function repairTools(tools: readonly ToolDefinition[], maxNameLength: number): ToolDefinition[] {
  const byName = new Map<string, ToolDefinition>();
  for (const tool of tools) {
    const repairs = repairsOf(tool);
    const repaired = repairs.get(maxNameLength) ?? repairTool(tool, maxNameLength);
    repairs.set(maxNameLength, repaired);
    if (!byName.has(repaired.name)) byName.set(repaired.name, repaired);
  }
  return [...byName.values()];
}

function repairTool(
  { name, description, input_schema }: ToolDefinition,
  maxNameLength: number,
): ToolDefinition {
  return wellFormed({
    name: aliasOf(name, maxNameLength),
    description,
    input_schema: flattenRoot(input_schema),
  });
}

/** The APIs want a plain object at the root. The tool still checks its input against the real schema. */
function flattenRoot({ anyOf, oneOf, allOf, not: _not, enum: _enum, ...root }: Schema): Schema {
  const flatten = (list: unknown): Schema[] =>
    Array.isArray(list) ? list.filter(isObject).map((part) => flattenRoot(resolve(part, root))) : [];
  const always = [root, ...flatten(allOf)];
  const choices = [...flatten(anyOf), ...flatten(oneOf)];
  const inEveryChoice = choices
    .flatMap(requiredOf)
    .filter((key) => choices.every((choice) => requiredOf(choice).includes(key)));
  const required = [...new Set([...always.flatMap(requiredOf), ...inEveryChoice])];
  return {
    ...root,
    type: 'object',
    properties: Object.assign(mergeChoices(choices), ...always.map(propertiesOf)),
    ...(required.length > 0 && { required }),
  };
}

function resolve(part: Schema, root: Schema): Schema {
  const [, section = '', name = ''] = /^#\/([^/]+)\/([^/]+)$/.exec(String(part.$ref)) ?? [];
  const definitions = root[section];
  const target = isObject(definitions) ? definitions[name] : undefined;
  return isObject(target) ? target : part;
}

function mergeChoices(choices: Schema[]): Schema {
  const variants = new Map<string, Map<string, unknown>>();
  for (const [key, schema] of choices.flatMap((choice) => Object.entries(propertiesOf(choice))))
    variants.set(key, (variants.get(key) ?? new Map()).set(JSON.stringify(schema), schema));
  return Object.fromEntries(
    [...variants].map(([key, distinct]) => {
      const schemas = [...distinct.values()];
      return [key, schemas.length > 1 ? { anyOf: schemas } : schemas[0]];
    }),
  );
}

function propertiesOf({ properties }: Schema): Schema {
  return isObject(properties) ? properties : {};
}

function requiredOf({ required }: Schema): unknown[] {
  return Array.isArray(required) ? required : [];
}
