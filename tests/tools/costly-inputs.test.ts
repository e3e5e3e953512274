// Each of these inputs once took minutes or gigabytes of the worker's own thread, so a test that ends has passed.
import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { execa } from 'execa';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import { checkRule } from '../../src/config/rules/check-rule.js';
import { validatorFor } from '../../src/mcp/tools/validate.js';
import { isPermanent } from '../../src/pipeline/permanent-fault.js';
import { oneLine } from '../../src/text/clip.js';
import { TooSlowError, withinTime } from '../../src/text/time-limit.js';
import { editTool } from '../../src/tools/builtin/edit/edit.js';
import { globTool } from '../../src/tools/builtin/glob.js';
import { grepTool } from '../../src/tools/builtin/grep/grep.js';
import { readTool } from '../../src/tools/builtin/read/read.js';
import { decode } from '../../src/tools/files/decoder.js';
import { workspace } from './files/workspace.js';

it('answers Glob and Grep for +(*).ts beside a long name', async () => {
  const w = workspace({ [`${'n'.repeat(42)}.js`]: 'x', 'a.ts': 'x' });
  expect((await w.call(globTool, { pattern: '+(*).ts' })).content).toBe('a.ts');
  expect((await w.call(grepTool, { pattern: 'x', glob: '+(*).ts' })).data.filenames).toEqual(['a.ts']);
});

it.each(['utf8', 'latin1'] as const)(
  'replaces every comma of a 32 MB CSV in %s, in a small heap',
  async (encoding) => {
    const rows = (separator: string) =>
      Buffer.from(`${['12345', 'café', 'x', '0.5'].join(separator)}\r\n`.repeat(1_700_000), encoding);
    const w = workspace({ 'a.csv': rows(',') });
    const program = `
    import { createHash } from 'node:crypto';
    import { readFileSync } from 'node:fs';
    import { editTool } from '${pathToFileURL(builtFile('src/tools/builtin/edit/edit.js')).href}';
    const file_path = process.argv[1];
    const { data } = await editTool.call({ file_path, old_string: ',', new_string: ';', replace_all: true }, {
      idempotencyKey: 'k',
      journal: { recordIntent: async () => {} },
      files: { knownHash: async () => createHash('sha256').update(readFileSync(file_path)).digest('hex') },
    });
    console.log(data.replacements);`;
    const flags = ['--max-old-space-size=300', '--input-type=module', '--eval', program];
    expect((await execa(process.execPath, [...flags, w.path('a.csv')])).stdout).toBe('5100000');
    expect(readFileSync(w.path('a.csv')).equals(rows(';'))).toBe(true);
  },
);

it('refuses an edit that would multiply a file, and searches a long old_string in linear time', async () => {
  const w = workspace({ 'a.txt': 'a'.repeat(4_000_000) });
  await w.call(readTool, { file_path: 'a.txt' });
  const edit = (old_string: string, new_string: string) =>
    w.call(editTool, { file_path: 'a.txt', old_string, new_string, replace_all: true });
  await expect(edit('a', 'b'.repeat(10_000))).rejects.toThrow('would grow past 128 MiB');
  await expect(edit(`${'a'.repeat(500_000)}b${'a'.repeat(500_000)}`, '')).rejects.toThrow('not found');
});

it('ends a decoder at its limit, and decodes the next file', async () => {
  const stream = deflateSync(Buffer.alloc(50_000_000, 'q Q '));
  const bytes = Buffer.concat([
    Buffer.from(`%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n4 0 obj<</Length ${stream.length}/Filter/FlateDecode>>stream\n`),
    stream,
    Buffer.from('\nendstream endobj\ntrailer<</Root 1 0 R>>'),
  ]);
  await expect(decode({ kind: 'pdf', bytes, pages: [1] }, 500)).rejects.toThrow('took over 0.5 s');
  expect(await decode({ kind: 'pdf', bytes, pages: [] }, 60_000)).toEqual({ totalPages: 1, pages: [] });
});

it("leaves a value to the MCP server if the server's schema takes too long on it", () => {
  const validate = validatorFor({ properties: { id: { type: 'string', pattern: '^(a+)+$' } } });
  expect(validate({ id: 'b' })).toHaveLength(1);
  expect(validate({ id: `${'a'.repeat(100)}b` })).toEqual([]);
});

it('reads long summaries and rules in linear time', () => {
  const spaces = ' '.repeat(1_000_000);
  expect(oneLine(`a${spaces}b \n c`)).toBe(`a${spaces}b c`);
  expect(checkRule(`Read(${'{,['.repeat(300_000)})`, 'deny').warnings).toHaveLength(1);
  expect(checkRule(`Bash(a${'*'.repeat(1_000_000)})`, 'allow').error).toBeUndefined();
});

it('ends synchronous work at its limit, also inside other limited work', () => {
  const spin = () => withinTime('inner', 60_000, () => /^(a+)+$/.test(`${'a'.repeat(100)}b`));
  expect(() => withinTime('outer', 50, spin)).toThrow(new TooSlowError('outer took over 50 ms'));
});

it('gives up on a fault of the code at its third time, and never on one of the machinery', () => {
  const thrice = (id: string, error: Error) => [1, 2, 3].map(() => isPermanent(id, error));
  expect(thrice('a', new TypeError('Do not know how to serialize a BigInt'))).toEqual([false, false, true]);
  expect(thrice('b', new TypeError('fetch failed', { cause: 'offline' }))).not.toContain(true);
  expect(thrice('c', new Error('The store is closed'))).not.toContain(true);
});
