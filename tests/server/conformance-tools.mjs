// The tools that the conformance suite calls by name, as custom tools.
import { setTimeout as sleep } from 'node:timers/promises';
import { buildTool, ToolError } from 'holdfast';
import { z } from 'zod';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const tool = (name, call, more) => buildTool({ name, description: name, input: z.object({}), call, ...more });

export default [
  tool('test_simple_text', async () => ({ data: 'Some text' })),
  tool('test_image_content', async () => ({ data: PNG }), {
    render: (data) => [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }],
  }),
  tool('test_error_handling', () => Promise.reject(new ToolError('It failed'))),
  tool('test_tool_with_progress', async (_input, context) => {
    for (const text of ['one', 'two', 'three']) {
      context.progress({ text });
      await sleep(200);
    }
    return { data: 'Done' };
  }),
];
