// Tools, as each model API wants them declared.
import type { CallFormat } from '../../contract/loop.js';
import { HoldfastError } from '../error.js';
import { strictForm, type ObjectSchema } from '../strict-schema.js';

/** For Anthropic's Messages API. */
export interface ToolDefinition {
  name: string;
  description: string;
  input_schema: ObjectSchema;
}

interface FunctionDefinition {
  name: string;
  description: string;
  parameters: ObjectSchema;
}

export interface Definitions {
  anthropic: ToolDefinition[];
  chat: { type: 'function'; function: FunctionDefinition & { strict?: boolean } }[];
  responses: (FunctionDefinition & { type: 'function'; strict: boolean })[];
}

export interface DefinitionOptions {
  /** OpenAI's strict mode, for each tool whose input it can express. */
  strict?: boolean;
}

export function definitionsFor(
  tools: ToolDefinition[],
  format: CallFormat,
  { strict = false }: DefinitionOptions = {},
): Definitions[CallFormat] {
  switch (format) {
    case 'anthropic':
      if (!strict) return tools;
      throw new HoldfastError('invalid_request', "`strict` is for 'chat' and 'responses', not 'anthropic'.");
    case 'chat':
      return tools.map((tool) => ({ type: 'function', function: asFunction(tool, strict) }));
    case 'responses':
      // This API takes a function for strict unless it is told otherwise.
      return tools.map((tool) => ({ type: 'function', strict: false, ...asFunction(tool, strict) }));
    default:
      throw new HoldfastError(
        'invalid_request',
        `The format is 'anthropic', 'chat' or 'responses'; got ${JSON.stringify(format)}.`,
      );
  }
}

function asFunction(
  { name, description, input_schema }: ToolDefinition,
  wantsStrict: boolean,
): FunctionDefinition & { strict?: boolean } {
  if (!wantsStrict) return { name, description, parameters: input_schema };
  const { schema, strict } = strictForm(input_schema);
  return { name, description, parameters: schema, strict };
}
