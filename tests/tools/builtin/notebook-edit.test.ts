import { expect, test } from 'vitest';
import { notebookEditTool } from '../../../src/tools/builtin/notebook-edit.js';
import { workspace } from '../files/workspace.js';

const code = {
  cell_type: 'code',
  execution_count: 3,
  id: 'a',
  metadata: { tags: ['t'] },
  outputs: [{ text: '1' }],
  source: ['x'],
};
const prose = { cell_type: 'markdown', id: 'b', metadata: {}, source: ['# T'] };
const added = { cell_type: 'markdown', id: 'NEW', metadata: {}, source: ['new'] };
const insert = { edit_mode: 'insert', cell_type: 'markdown' };

/** As Jupyter saves it, with a number that JavaScript would spell differently. */
const save = (cells, nbformat_minor = 5) =>
  `${JSON.stringify({ cells, metadata: { scale: 7 }, nbformat: 4, nbformat_minor }, null, 1)}\n`.replace(
    ': 7',
    ': 7.0',
  );

async function change(text: string, input) {
  const w = workspace({ 'n.ipynb': text });
  await w.read('n.ipynb');
  const context = w.context();
  const call = () =>
    w.call(notebookEditTool, { notebook_path: 'n.ipynb', new_source: 'new', ...input }, context);
  const first = await call();
  expect(await call(), 'a retry').toEqual(first);
  return w.text('n.ipynb').replace(/"id": "[\da-f]{8}"/, '"id": "NEW"');
}

test.each([
  [
    'replaces a source and clears the output',
    { cell_id: 'a', new_source: 'y\n"z"' },
    [{ ...code, execution_count: null, outputs: [], source: ['y\n', '"z"'] }, prose],
  ],
  [
    'turns code into markdown',
    { cell_id: 'a', cell_type: 'markdown' },
    [{ ...added, id: 'a', metadata: code.metadata }, prose],
  ],
  ['inserts first', insert, [added, code, prose]],
  ['inserts after a cell', { ...insert, cell_id: 'a' }, [code, added, prose]],
  ['inserts last', { ...insert, cell_id: 'b' }, [code, prose, added]],
  ['deletes the first cell', { edit_mode: 'delete', cell_id: 'a' }, [prose]],
  ['deletes the last cell by position', { edit_mode: 'delete', cell_id: 'cell-1' }, [code]],
])('%s, and changes no other byte', async (_, input, cells) => {
  expect(await change(save([code, prose]), input)).toBe(save(cells));
});

test('empties a notebook, and fills an old one without giving the cell an id', async () => {
  expect(await change(save([code]), { edit_mode: 'delete', cell_id: 'a' })).toBe(save([]));
  expect(await change(save([], 2), insert)).toBe(save([{ ...added, id: undefined }], 2));
});

test('keeps a BOM and CRLF', async () => {
  const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect(await change(windows(save([code])), insert)).toBe(windows(save([added, code])));
});

test.each([
  [{ cell_id: 'zz' }, /no cell "zz".*a, b/],
  [{}, /set cell_id/],
  [{ edit_mode: 'insert' }, /set cell_type/],
  [{ notebook_path: 'n.py', cell_id: 'a' }, /use Edit/],
])('refuses %j', async (input, message) => {
  await expect(change(save([code, prose]), input)).rejects.toThrow(message);
});

test('refuses a file that is not a notebook', async () => {
  await expect(change('{"cells": [', insert)).rejects.toThrow('not a valid Jupyter notebook');
});
