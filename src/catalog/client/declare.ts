// What can be refused of a turn's client tools is refused before the turn is stored.
import type { z } from 'zod';
import type { clientToolDeclaration } from '../../contract/client-tools.js';
import { InputError } from '../../errors/input-error.js';
import { OUTPUT_TOOL } from '../../lifecycle/output.js';
import { toJson } from '../../store/json.js';
import type { ClientTool, ClientTools } from '../../store/tables/client-calls.js';
import { namesOf } from '../../tools/offered.js';
import type { Tool } from '../../tools/tool.js';
import { SchemaError } from '../output/compile.js';
import { isWrapped } from '../output/for-models.js';
import { checkOutputSchema } from '../output/schema.js';

type Declaration = z.output<typeof clientToolDeclaration>;

/** Every stage of every call of the turn loads them. */
const MOST_CHARS = 200_000;
const CLAIM_TIMEOUT_MS = 60_000;

/** @throws {InputError} that names the tool and its fault. */
export function declareClientTools(
  own: readonly Tool[],
  declared: readonly Declaration[],
  submitter: string,
): ClientTools | undefined {
  if (declared.length === 0) return undefined;
  const { length } = JSON.stringify(declared);
  if (length > MOST_CHARS)
    throw new InputError(`\`clientTools\` has ${length} characters, and the limit is ${MOST_CHARS}.`);
  // Some rules and limits ignore the case of a name.
  const taken = new Set([OUTPUT_TOOL, ...own.flatMap(namesOf)].map((name) => name.toLowerCase()));
  for (const { name } of declared) {
    if (name.startsWith('mcp__')) refuse(name, 'only the tools of MCP servers start with mcp__');
    if (taken.has(name.toLowerCase())) refuse(name, 'another tool has that name');
    taken.add(name.toLowerCase());
  }
  return { submitter, tools: toJson(declared.map(check)) };
}

function check({ recovery, claimTimeoutMs, ...tool }: Declaration): ClientTool {
  if (recovery !== 'repeat' && claimTimeoutMs !== undefined)
    refuse(tool.name, '`claimTimeoutMs` needs `recovery: "repeat"`, since no other claim lapses');
  try {
    checkOutputSchema(tool.inputSchema);
  } catch (error) {
    if (error instanceof SchemaError) refuse(tool.name, `in its inputSchema, ${error.fault}`);
    throw error;
  }
  if (isWrapped(tool.inputSchema)) {
    refuse(
      tool.name,
      'model APIs need an inputSchema of {"type": "object"}, with no anyOf, oneOf, allOf, not, enum, const or $ref at its top, and with properties named by up to 64 letters, digits, "_", "." or "-"',
    );
  }
  return {
    ...tool,
    claimTimeoutMs: recovery === 'repeat' ? (claimTimeoutMs ?? CLAIM_TIMEOUT_MS) : undefined,
  };
}

function refuse(name: string, fault: string): never {
  throw new InputError(`The client tool ${name} is not valid: ${fault}.`);
}
