import { expect, test } from 'vitest';
import { editTool } from '../../../src/tools/builtin/edit/edit.js';
import { fanOutTool } from '../../../src/tools/builtin/fan-out.js';
import { notebookEditTool } from '../../../src/tools/builtin/notebook-edit.js';
import { writeTool } from '../../../src/tools/builtin/write.js';
import type { Tool } from '../../../src/tools/tool.js';

const long = `${'x'.repeat(20_000)} the end`;
const items = [...Array.from({ length: 50 }, (_, at) => `file${at}`), 'the end'];

test.each<[Tool, object]>([
  [writeTool, { file_path: '/w/a', content: long }],
  [editTool, { file_path: '/w/a', old_string: 'a', new_string: long }],
  [editTool, { file_path: '/w/a', old_string: long, new_string: '' }],
  [notebookEditTool, { notebook_path: '/w/a.ipynb', new_source: long }],
  [fanOutTool(async () => ({ summary: '', ok: true })), { description: 'All', run: 'true', items }],
])('the classifier is told the whole of a long call: %#', (tool, input) => {
  expect(tool.describeForClassifier?.(input)).toContain('the end');
});
