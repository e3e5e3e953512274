import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readResponse } from '../../src/client/toolkit/read-response.js';
import { scratch } from '../support/scratch.js';

const ROOT = join(import.meta.dirname, '../..');
const use = { type: 'tool_use', id: 'a', name: 'Read', input: {} };
const call = { type: 'function', id: 'a', function: { name: 'Read', arguments: '{}' } };
const item = { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'Read', arguments: '{}' };
const chatMessage = { role: 'assistant', content: null, tool_calls: [call] };
const hosted = [
  { type: 'shell_call', call_id: 'b' },
  { type: 'shell_call_output', call_id: 'b' },
];

test.each([
  ['anthropic', [{ type: 'thinking' }, { type: 'server_tool_use', id: 'b', input: {} }, use]],
  ['anthropic', { role: 'assistant', content: [{ type: 'a_new_kind_of_block' }, use] }],
  ['chat', [call]],
  ['chat', chatMessage],
  ['chat', { choices: [{ message: chatMessage }] }],
  ['responses', [{ type: 'reasoning' }, { type: 'web_search_call' }, ...hosted, item]],
  ['responses', { output: [{ type: 'message' }, item] }],
])('it finds the call of %s in %j', (format, response) => {
  expect(readResponse(response).calls).toMatchObject([{ format, id: 'a', name: 'Read' }]);
});

test.each([
  [[]],
  [[{ type: 'text', text: 'Done.' }]],
  [{ role: 'assistant', content: 'Done.', tool_calls: null }],
  [{ output: [{ type: 'message' }] }],
])('%j has no calls', (response) => {
  expect(readResponse(response).calls).toEqual([]);
});

test.each([
  [undefined, 'given undefined'],
  ['Done.', 'given a string'],
  [{ role: 'user', content: [] }, "no assistant's message"],
  [{ candidates: [] }, 'candidates'],
  [[chatMessage], 'Item 1 is an object with the keys'],
  [[null], 'Item 1 is null'],
  [[{ type: 'unheard_of' }], 'unheard_of'],
  [[{ type: 'text' }, { type: 'tool-call', toolName: 'Read' }], 'Item 2 is of the type "tool-call"'],
  [[{ type: 'text' }, { functionCall: { name: 'Read' } }], 'functionCall'],
  [[item, { type: 'computer_call', call_id: 'b' }], 'computer_call'],
  [[item, { type: 'tool_search_call', execution: 'client' }], 'tool_search_call'],
  [[call, { type: 'custom', id: 'b', custom: {} }], 'custom'],
  [[use, call], 'several APIs'],
  [[{ ...item, call_id: undefined }], 'no `call_id`'],
  [{ role: 'assistant', function_call: call.function }, '`function_call`'],
  [{ choices: [{ message: chatMessage }, { message: chatMessage }] }, '2 choices'],
])('it refuses %j', (response, words) => {
  expect(() => readResponse(response)).toThrow(words);
});

test("the manual's code fits the types of both SDKs", async () => {
  const page = readFileSync(join(ROOT, 'docs/toolkit.md'), 'utf8');
  const blocks = [...page.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => `{\n${code}}`);
  const folder = scratch();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(
    join(folder, 'page.mts'),
    `import Anthropic from '@anthropic-ai/sdk';
    import OpenAI from 'openai';
    import { connect, type Toolkit } from '${ROOT}/dist/src/client/node.js';
    declare const anthropic: Anthropic, openai: OpenAI, tools: Toolkit, model: string, session: string;
    declare const messages: Anthropic.MessageParam[], chat: OpenAI.ChatCompletionMessageParam[];
    declare const save: (state: object) => Promise<void>, data: { session: string; turn: string };
    declare let input: OpenAI.Responses.ResponseInput, previous: string;
    declare const message: Anthropic.Message, said: OpenAI.ChatCompletionMessage, whole: OpenAI.Responses.Response;
    messages.push({ role: 'user', content: await tools.run(message.content, AbortSignal.abort()) });
    chat.push(...(await tools.run(said)), ...(await tools.run(said.tool_calls ?? [])));
    input = await tools.run(whole.output);
    ${blocks.join('\n')}`,
  );
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node'.split(' ');
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  const { stdout, exitCode } = await execa(tsc, [...flags, 'page.mts'], { cwd: folder, reject: false });
  expect({ stdout, exitCode, blocks: blocks.length }).toEqual({ stdout: '', exitCode: 0, blocks: 5 });
});
