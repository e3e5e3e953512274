import { expect, test } from 'vitest';
import { z } from 'zod';
import { editTool } from '../../src/tools/builtin/edit/edit.js';
import { globTool } from '../../src/tools/builtin/glob.js';
import { grepTool } from '../../src/tools/builtin/grep/grep.js';
import { notebookEditTool } from '../../src/tools/builtin/notebook-edit.js';
import { readTool } from '../../src/tools/builtin/read/read.js';
import { writeTool } from '../../src/tools/builtin/write.js';
import { lenientObject } from '../../src/tools/lenient.js';

const schema = lenientObject({ name: z.string(), size: z.int().optional(), all: z.boolean().default(false) });

test('takes numbers and booleans sent as strings, and leaves text fields alone', () => {
  expect(schema.parse({ name: '12', size: '3', all: 'True' })).toEqual({ name: '12', size: 3, all: true });
});

test('takes null for an optional field as its absence', () => {
  expect(schema.parse({ name: 'a', size: null, all: null })).toStrictEqual({ name: 'a', all: false });
});

test.each([
  { name: null },
  { name: 'a', size: '' },
  { name: 'a', all: 'no' },
  { name: 'a', sise: null },
  [],
  null,
])('refuses %j', (raw) => expect(schema.safeParse(raw).success).toBe(false));

test.each([
  ['Read', readTool, ['file_path']],
  ['Edit', editTool, ['file_path', 'old_string', 'new_string']],
  ['Write', writeTool, ['file_path', 'content']],
  ['Glob', globTool, ['pattern']],
  ['Grep', grepTool, ['pattern']],
  ['NotebookEdit', notebookEditTool, ['notebook_path', 'new_source']],
])('%s shows a model a plain object schema', (_, tool, required) => {
  const json = z.toJSONSchema(tool.input, { io: 'input' });
  expect(json).toMatchObject({ type: 'object', additionalProperties: false, required });
  for (const field of Object.values(json.properties!)) {
    expect(field).toMatchObject({ type: expect.any(String), description: expect.any(String) });
  }
});
