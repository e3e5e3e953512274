import { expect, test } from 'vitest';
import { grepTool } from '../../../../src/tools/builtin/grep/grep.js';
import { latin1, utf16, workspace } from '../../files/workspace.js';

const TREE = {
  'a.ts': 'one\nhit 1\ntwo\nthree\nfour\nHIT 2\n',
  'src/b.py': 'hit hit\n--flag\n',
  '.hidden': 'hit\n',
  'ignored.ts': 'hit\n',
  '.gitignore': 'ignored.ts\n',
  '.git/x': 'hit\n',
  'src/.hg/x': 'hit\n',
};
const MODES = ['files_with_matches', 'content', 'count'];
const content = { output_mode: 'content' };
const grep = async (input, files: Record<string, string | Buffer> = TREE) =>
  (await workspace(files).call(grepTool, { pattern: 'hit', ...input })).content;

test.each([
  [{}, '.hidden\na.ts\nsrc/b.py'],
  [{ type: 'py' }, 'src/b.py'],
  [{ glob: '*.ts' }, 'a.ts'],
  [{ glob: '*.{ts,py}' }, 'a.ts\nsrc/b.py'],
  [{ glob: '*.ts, *.py' }, 'a.ts\nsrc/b.py'],
  [{ glob: '.hidden' }, '.hidden'],
  [{ glob: 'src/**', path: 'src' }, 'src/b.py'],
  [{ glob: '!src' }, '.hidden\na.ts'],
  [{ path: 'ignored.ts' }, 'ignored.ts'],
  [{ pattern: '--flag' }, 'src/b.py'],
  [{ pattern: 'absent' }, 'No matches found.'],
  [{ offset: 9 }, 'No matches at offset 9 or later.'],
  [{ output_mode: 'count', '-i': true }, '.hidden:1\na.ts:2\nsrc/b.py:1\n\n[4 matching lines in 3 files.]'],
  [{ ...content, path: 'a.ts' }, 'a.ts:2:hit 1'],
  [{ ...content, path: 'src', '-o': true, '-n': false }, 'src/b.py:hit\nsrc/b.py:hit'],
  [
    { ...content, path: 'a.ts', '-i': true, '-B': 1 },
    'a.ts-1-one\na.ts:2:hit 1\n--\na.ts-5-four\na.ts:6:HIT 2',
  ],
  [{ ...content, path: 'a.ts', '-C': 1, '-B': 0 }, 'a.ts:2:hit 1\na.ts-3-two'],
  [{ ...content, pattern: 'two.three', multiline: true }, 'a.ts:3:two\na.ts:4:three'],
])('%j', async (input, expected) => expect(await grep(input)).toBe(expected));

test('.gitignore holds outside a repository too', async () => {
  expect(await grep({}, { '.gitignore': 'b\n', a: 'hit', b: 'hit' })).toBe('a');
});

test.each([
  ['CRLF and a BOM', '\ufeffhit é\r\nnext\r\n'],
  ['UTF-16', utf16('\ufeffhit é\r\nnext\r\n')],
])('a file with %s gives the same lines', async (_, f) => {
  expect(await grep({ ...content, pattern: '^hit é$' }, { f })).toBe('f:1:hit é');
  expect(await grep({ ...content, pattern: 'é\\nnext', multiline: true }, { f })).toBe('f:1:hit é\nf:2:next');
});

test('a pattern may name CR, and Latin-1 lines are shown as text', async () => {
  expect(await grep({ ...content, pattern: '\\r$' }, { f: latin1('café\r\n'), g: 'x\n' })).toBe('f:1:café');
});

test('a huge line is cut, and a binary file gives no bytes', async () => {
  const files = { long: `hit${'x'.repeat(1e6)}`, binary: 'hit\0' };
  expect(await grep(content, files)).toMatch(/^long:1:hitx{400,500} \[.*\]$/);
  expect(await grep({ ...content, path: 'binary' }, files)).toMatch(/^binary: binary file matches/);
});

test.each(MODES)('%s leaves no trace of a denied file, whatever its name', async (output_mode) => {
  const open = { 'a:1\nb': 'hit\n', z: 'hit\n' };
  const w = workspace({ ...open, 'm/secret\nz': 'x\nhit\ny\n', 'secret.bin': `hit\n${'x\n'.repeat(1e5)}\0` });
  const input = { pattern: 'hit', output_mode, '-C': 1, head_limit: 2 };
  const { data } = await w.call(grepTool, input, w.denying('secret'));
  expect(data).toEqual((await workspace(open).call(grepTool, input)).data);
  expect(data.filenames).toEqual(Object.keys(open));
});

test.each(MODES)('%s pages through every match once', async (output_mode) => {
  const names = Array.from({ length: 300 }, (_, index) => `d${index % 7}/f${index}`);
  const w = workspace(Object.fromEntries(names.map((name) => [name, 'hit\n'])));
  const page = (more) => w.call(grepTool, { pattern: 'hit', output_mode, ...more });
  const [first, second, all] = [await page({}), await page({ offset: 250 }), await page({ head_limit: 0 })];
  expect(first.content).toContain('set offset to 250');
  expect(second.content).not.toContain('Truncated');
  expect([...first.data.filenames, ...second.data.filenames]).toEqual(all.data.filenames);
  expect(all.data.filenames).toEqual(names.sort());
});

test.each([
  [{ pattern: 'call(' }, /unclosed group[^]*backslash/],
  [{ pattern: 'a\\nb' }, /set `multiline`/],
  [{ pattern: 'a(?=b)' }, /look-around/],
  [{ type: 'cobolish' }, /filter with `glob`/],
  [{ path: 'scr' }, /does not exist.*src/],
])('explains %j', async (input, message) => {
  await expect(grep(input)).rejects.toMatchObject({
    kind: 'path' in input ? 'failed' : 'invalid_input',
    message: expect.stringMatching(message),
  });
});

test('a cancelled search says so', async () => {
  const w = workspace(TREE);
  const context = w.context({ signal: AbortSignal.abort() });
  await expect(w.call(grepTool, { pattern: 'hit' }, context)).rejects.toMatchObject({ kind: 'cancelled' });
});
