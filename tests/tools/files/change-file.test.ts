import { rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { editTool } from '../../../src/tools/builtin/edit/edit.js';
import { writeTool } from '../../../src/tools/builtin/write.js';
import { workspace } from './workspace.js';

test('an unread file is neither edited nor overwritten', async () => {
  const w = workspace({ f: 'a' });
  await expect(w.edit('f', 'a', 'b')).rejects.toThrow('Read it first');
  await expect(w.call(writeTool, { file_path: 'f', content: 'b' })).rejects.toMatchObject({ kind: 'failed' });
  expect(w.text('f')).toBe('a');
});

test('new content makes a read stale; a new timestamp or an own edit does not', async () => {
  const w = workspace({ f: 'a\nz\n' });
  await w.read('f', { limit: 1 });
  utimesSync(w.path('f'), 1, 1);
  await w.edit('f', 'a', 'b');
  await w.edit('f', 'b', 'c');
  writeFileSync(w.path('f'), 'c\ny\n');
  await expect(w.edit('f', 'c', 'd')).rejects.toThrow('changed since it was last read');
});

test('an approval applies exactly the diff that was shown', async () => {
  const w = workspace({ f: 'a\n' });
  await w.read('f');
  const preview = await editTool.preview!(
    { file_path: w.path('f'), old_string: 'a', new_string: 'b' },
    w.context(),
  );
  expect(w.text('f')).toBe('a\n');
  const { content } = await w.edit('f', 'a', 'b', w.context({ approved: preview!.pinned }));
  expect(preview!.diff).toContain('-a\n+b\n');
  expect(content).toContain(preview!.diff);
});

test.each([
  ['changed', (w) => writeFileSync(w.path('f'), 'a\nmore\n')],
  ['became a link to another file', (w) => (rmSync(w.path('f')), symlinkSync('g', w.path('f')))],
])('an approval does not apply to a file that %s, even if it was read again', async (_, meddle) => {
  const w = workspace({ f: 'a\n', g: 'a\n' });
  const preview = await writeTool.preview!({ file_path: w.path('f'), content: 'b' }, w.context());
  meddle(w);
  await w.read('f');
  const approved = w.context({ approved: preview!.pinned });
  await expect(w.call(writeTool, { file_path: 'f', content: 'b' }, approved)).rejects.toThrow(
    'shown for approval',
  );
  expect(w.text('f')).toMatch(/^a\n/);
});

test('the preview of an edit that cannot be made says why', async () => {
  const w = workspace({ f: 'a\n' });
  const preview = await editTool.preview!(
    { file_path: w.path('f'), old_string: 'x', new_string: 'b' },
    w.context(),
  );
  expect(preview).toMatchObject({ text: expect.stringContaining('not found'), pinned: expect.anything() });
});
