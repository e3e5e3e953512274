// Steps 1 and 3 to 5: from a call as it was asked to one that can be judged. Nothing here touches the store.
import type { Snapshot } from '../agents/snapshot.js';
import { nearNames } from '../config/near-names.js';
import { describeIssues } from '../config/schema-errors.js';
import type { CallRequest, CallResult } from '../store/calls.js';
import type { Place } from '../tools/context.js';
import { definitionOf, findTool, isInPool, offeredTools, tailorTool } from '../tools/pool.js';
import type { Tool } from '../tools/tool.js';

export interface Prepared {
  tool: Tool;
  /** Parsed and normalised. */
  input: unknown;
  refusal?: undefined;
}

export interface Refused {
  refusal: CallResult & { content: string };
}

export interface Bench {
  tools: readonly Tool[];
  settings: Snapshot;
  place: Place;
}

export async function prepareCall(
  request: Omit<CallRequest, 'id'>,
  bench: Bench,
): Promise<Prepared | Refused> {
  const parsed = parseCall(request, bench);
  if (parsed.refusal) return parsed;
  try {
    const problem = await parsed.tool.validateInput(parsed.input, bench.place);
    return problem ? invalid(problem) : parsed;
  } catch (error) {
    return invalid(`${parsed.tool.name} could not check this input: ${messageOf(error)}`);
  }
}

/** Without `validateInput`, which a retry must not repeat: its first attempt may have changed the answer. */
export function parseCall(
  request: Omit<CallRequest, 'id'>,
  { tools, settings, place }: Bench,
): Prepared | Refused {
  const found = findTool(tools, request.name);
  if (!found || !isInPool(found, settings))
    return unknownTool(request.name, found, offeredTools(tools, settings));
  const tool = tailorTool(found, settings);
  if (request.malformedInput !== undefined) {
    const sent = request.malformedInput.slice(0, 200);
    return invalid(
      `The arguments for ${tool.name} are not a JSON object. Send them again as one. They began: ${sent}`,
    );
  }
  try {
    const parsed = tool.input.safeParse(request.input);
    if (parsed.success) return unlessItWrites({ tool, input: tool.normalize(parsed.data, place) }, settings);
    const fields = Object.keys(definitionOf(tool).input_schema.properties ?? {});
    const faults = describeIssues(parsed.error, request.input, fields).map((line) => `- ${line}`);
    return invalid(
      tool.formatSchemaError?.(parsed.error, request.input) ??
        [`The input for ${tool.name} is not valid:`, ...faults, `Its fields are: ${fields.join(', ')}.`].join(
          '\n',
        ),
    );
  } catch (error) {
    return invalid(`${tool.name} could not read this input: ${messageOf(error)}`);
  }
}

/** Every stage parses the input that it is about to use, so no mode, hook, grant or person can get past this. */
function unlessItWrites(prepared: Prepared, { readOnly }: Snapshot): Prepared | Refused {
  if (!readOnly || prepared.tool.isReadOnly(prepared.input)) return prepared;
  const content = `Permission denied. This agent is read-only, and this ${prepared.tool.name} call may change something. Nothing was run. Use calls that only read, and put any change that is needed in your report.`;
  return { refusal: { content, errorKind: 'denied' } };
}

/** One line of bounded length, whatever the tool returns or throws. */
export function summarize({ tool, input }: Prepared): string {
  try {
    const line = tool.summary(input).replace(/\s*\n\s*/g, ' ');
    return line.length > 200 ? `${line.slice(0, 200).toWellFormed()}…` : line;
  } catch {
    return tool.name;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function unknownTool(name: string, excluded: Tool | undefined, offered: readonly Tool[]): Refused {
  const names = offered.map((tool) => tool.name);
  const near = excluded ? [] : nearNames(name, names);
  const content = [
    excluded
      ? `${excluded.name} is not available in this turn.`
      : `There is no tool named ${JSON.stringify(name.slice(0, 200))}.`,
    ...(near.length > 0 ? [`Did you mean ${near.join(' or ')}?`] : []),
    `The tools are: ${names.join(', ') || 'none'}.`,
  ].join(' ');
  return { refusal: { content, errorKind: 'unknown_tool' } };
}

function invalid(content: string): Refused {
  return { refusal: { content, errorKind: 'invalid_input' } };
}
