// StructuredOutput is made for a turn from its schema, so it is in no catalogue.
import { LRUCache } from 'lru-cache';
import { OUTPUT_TOOL } from '../../lifecycle/output.js';
import { clip } from '../../text/clip.js';
import { buildTool } from '../../tools/build-tool.js';
import type { CourseResult, Tool } from '../../tools/tool.js';
import { isWrapped } from './for-models.js';
import { inputFor } from './input.js';
import type { OutputSchema } from './schema.js';

const made = new LRUCache<string, Tool>({ max: 200 });

/** The turn's tools. With a schema, its own takes the place of any other of that name. */
export function withOutputTool(tools: readonly Tool[], schema: OutputSchema | undefined): readonly Tool[] {
  if (schema === undefined) return tools;
  const text = JSON.stringify(schema);
  const tool = made.get(text) ?? outputTool(schema);
  made.set(text, tool);
  return [...tools.filter(({ name }) => name !== OUTPUT_TOOL), tool];
}

function outputTool(schema: OutputSchema): Tool {
  const wrapped = isWrapped(schema);
  const { input, judge } = inputFor(schema);
  return buildTool({
    name: OUTPUT_TOOL,
    description: `Gives your final answer${wrapped ? ', as `value`,' : ''} and ends your turn. Call it once, when the work is done: later calls of the same response are cancelled, and you do not speak again.`,
    input,
    formatSchemaError: ({ issues }) =>
      [
        'The output does not fit its schema:',
        ...issues.map(({ message }) => `- ${message}`),
        `Call ${OUTPUT_TOOL} again, with the whole output corrected.`,
      ].join('\n'),
    source: { kind: 'built-in' },
    givesOutput: true,
    recovery: 'repeat',
    isReadOnly: true,
    summary: (value) => clip(JSON.stringify(value), 200),
    call(value): Promise<CourseResult<string>> {
      const output = judge(value);
      return Promise.resolve(
        'faults' in output
          ? { data: output.faults.join('\n'), errorKind: 'invalid_input' }
          : { data: 'Accepted.', ended: 'it has given its output', output },
      );
    },
  });
}
