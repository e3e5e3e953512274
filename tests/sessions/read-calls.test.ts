import { expect, it } from 'vitest';
import { readTuning } from '../../src/config/tuning.js';
import { readCalls } from '../../src/sessions/read-calls.js';

const read = (value: unknown) => readCalls(value, readTuning({}));
const call = { id: 'x', name: 'Read', input: { file_path: 'a' } };
const toolUse = { type: 'tool_use', ...call };
const toolCall = { id: 'x', type: 'function', function: { name: 'Read', arguments: '{"file_path":"a"}' } };

it.each<[string, unknown]>([
  ['one object', call],
  ['a list', [call]],
  ['a tool_use block', toolUse],
  ['content blocks', [{ type: 'thinking', thinking: '' }, { type: 'text', text: 'Hi' }, toolUse]],
  ['an Anthropic message', { id: 'msg_1', type: 'message', role: 'assistant', content: [toolUse] }],
  ['tool_calls', [toolCall]],
  ['arguments that are an object', { ...toolCall, function: { name: 'Read', arguments: call.input } }],
  ['an OpenAI message', { role: 'assistant', content: null, tool_calls: [toolCall] }],
  [
    'a whole completion',
    { choices: [{ message: { role: 'assistant', content: 'Hi', tool_calls: [toolCall] } }] },
  ],
])('reads %s', (_, value) => {
  expect(read(value)).toEqual([call]);
});

it('numbers calls without an id, around the ids that are taken', () => {
  expect(read([{ name: 'A' }, { id: 'c1', name: 'B' }, { id: 7, name: 'C' }]).map(({ id }) => id)).toEqual([
    'c1_',
    'c1',
    '7',
  ]);
});

it("keeps a model's malformed arguments as that call's own fault", () => {
  expect(read({ function: { name: 'Read', arguments: '{"file_' } })).toEqual([
    { id: 'c1', name: 'Read', input: {}, malformedInput: '{"file_' },
  ]);
});

it('holds arguments in a string to the limit on nesting', () => {
  const malformedInput = `{"a":${'['.repeat(64)}${']'.repeat(64)}}`;
  expect(read({ ...toolCall, function: { name: 'Read', arguments: malformedInput } })).toEqual([
    { ...call, input: {}, malformedInput },
  ]);
});
