import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writeTool } from '../../../src/tools/builtin/write.js';
import { latin1, utf16, workspace } from '../files/workspace.js';

test('creates a file and its folders with exactly the content, ready to edit', async () => {
  const w = workspace();
  const { data } = await w.call(writeTool, { file_path: 'a/b/c.txt', content: 'x\r\ny' });
  expect(data).toMatchObject({ type: 'create', filePath: w.path('a/b/c.txt'), originalFile: null });
  await w.edit('a/b/c.txt', 'y', 'z');
  expect(w.text('a/b/c.txt')).toBe('x\r\nz');
});

test.each([
  ['keeps CRLF and a BOM', '\ufeffa\r\nb\r\n', 'x\ny\nz\n', '\ufeffx\r\ny\r\nz\r\n'],
  ['does not double a BOM', '\ufeffa', '\ufeffb', '\ufeffb'],
  ['keeps the ends of unchanged lines', 'a\nb\r\nc\n', 'new\na\nb\nc\n', 'new\na\nb\r\nc\n'],
  ['writes CRLF that is asked for', 'a\n', 'a\r\n', 'a\r\n'],
  ['keeps UTF-16', utf16('\ufeffa'), 'é', utf16('\ufeffé')],
  ['keeps Latin-1', latin1('é'), 'ü', latin1('ü')],
  ['empties a file', 'a\n', '', ''],
  ['accepts the same content', 'a\n', 'a\n', 'a\n'],
])('overwriting %s', async (_, before, content, after) => {
  const w = workspace({ f: before });
  await w.read('f');
  expect((await w.call(writeTool, { file_path: 'f', content })).data.type).toBe('update');
  expect(w.bytes('f')).toEqual(Buffer.from(after));
});

test.each([
  ['dir', /is a directory/],
  ['new/', /names a directory/],
  ['dir/f/below', /is a file, not a directory/],
])('writing to %s is a path error', async (file_path, message) => {
  const w = workspace({ 'dir/f': '' });
  await expect(w.call(writeTool, { file_path, content: 'x' })).rejects.toMatchObject({
    kind: 'failed',
    message: expect.stringMatching(message),
  });
  expect(existsSync(w.path('new'))).toBe(false);
});

test('rules see the absolute path', () => {
  const place = { cwd: '/w/src', workingDirectories: ['/w'], userHome: '/home/u' };
  const seen = (file_path) => writeTool.access(writeTool.normalize({ file_path, content: '' }, place));
  expect([...seen('~/a'), ...seen('../b')]).toEqual([
    { kind: 'write', path: '/home/u/a' },
    { kind: 'write', path: '/w/b' },
  ]);
});
