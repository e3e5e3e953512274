import { execFileSync } from 'node:child_process';
import { PDFDocument } from 'pdf-lib';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { readTool } from '../../../../src/tools/builtin/read/read.js';
import { latin1, utf16, workspace } from '../../files/workspace.js';

const show = async (content, more = {}, name = 'f') =>
  (await workspace({ [name]: content }).read(name, more)).content;
const lines = (count, text = 'line') =>
  Array.from({ length: count }, (_, at) => `${text} ${at + 1}\n`).join('');
const png = () =>
  sharp({ create: { width: 4, height: 4, channels: 3, background: 'red' } })
    .png()
    .toBuffer();

describe('text', () => {
  test.each([
    ['LF', 'é\n\tb\n'],
    ['no final newline', 'é\n\tb'],
    ['CRLF and a BOM', '\ufeffé\r\n\tb\r\n'],
    ['CR', 'é\r\tb\r'],
    ['Latin-1', latin1('é\n\tb\n')],
    ['UTF-16LE', utf16('\ufeffé\r\n\tb')],
    ['UTF-16BE', utf16('\ufeffé\n\tb').swap16()],
  ])('with %s reads the same', async (_, content) => {
    expect(await show(content)).toBe('     1\té\n     2\t\tb');
  });

  test('FF FE 6F 00 6B 00 is the text ok', async () => {
    expect(await show(Buffer.from('fffe6f006b00', 'hex'))).toBe('     1\tok');
  });

  test('offset and limit select lines, and a note says how to go on', async () => {
    expect(await show(lines(5), { offset: 2, limit: 2 })).toBe(
      '     2\tline 2\n     3\tline 3\n\n[Lines 2 to 3 of 5. To read on, set offset to 4.]',
    );
  });

  test('an empty file, an empty line and an offset past the end differ', async () => {
    expect([await show(''), await show('\n'), await show('a\n', { offset: 9 })]).toEqual([
      '[The file is empty.]',
      '     1\t',
      expect.stringContaining('only 1 line'),
    ]);
  });

  test('limits itself by lines and by characters, unless allow_large is set', async () => {
    expect(await show(lines(2500))).toContain('set offset to 2001');
    const wide = lines(2500, 'x'.repeat(200));
    expect((await show(wide)).length).toBeLessThan(101_000);
    expect(await show(wide, { allow_large: true })).toMatch(/x 2500$/);
  });

  test('cuts a huge line between characters, and goes on with the next', async () => {
    const content = await show(`a${'😀'.repeat(500_000)}\nnext\n`);
    expect(content).toMatch(/^ {5}1\ta(😀){999}… \[line truncated.*allow_large.*\]\n {5}2\tnext$/u);
  });

  test.each(['utf8', 'utf16le'] as const)(
    '%s characters survive the boundaries of chunks',
    async (encoding) => {
      const text = lines(20_000, '日本語😀é😀');
      const { data } = await workspace({ f: Buffer.from(`\ufeff${text}`, encoding) }).read('f', {
        allow_large: true,
      });
      expect(data.file).toMatchObject({ content: text.trimEnd(), totalLines: 20_000 });
    },
  );

  test("a hook's redaction of the content reaches the model", () => {
    const file = { filePath: '/f', content: 'key=***', numLines: 1, startLine: 1, totalLines: 1 };
    expect(readTool.render(readTool.output!.parse({ type: 'text', file }))).toBe('     1\tkey=***');
  });
});

describe('other files', () => {
  test('an image is known by its bytes, not its name', async () => {
    expect(await show(await png(), {}, 'a.jpg')).toMatchObject([
      { type: 'image', source: { media_type: 'image/png' } },
    ]);
    expect(await show('<html>', {}, 'pic.png')).toBe('     1\t<html>');
  });

  test('a broken image, a broken PDF and a binary file are errors', async () => {
    await expect(show((await png()).subarray(0, 50))).rejects.toThrow('damaged');
    await expect(show('%PDF-1.7\nnothing', {}, 'a.pdf')).rejects.toThrow(
      /cannot be read as a PDF.*Invalid PDF/,
    );
    await expect(show(Buffer.from([1, 0, 0, 2]))).rejects.toThrow('binary');
  });

  test('a PDF gives the text of up to 20 pages', async () => {
    const pdf = await PDFDocument.create();
    for (let page = 1; page <= 22; page++) pdf.addPage().drawText(`Words on ${page}.`);
    const w = workspace({ 'a.pdf': await pdf.save() });
    expect((await w.read('a.pdf')).content).toMatch(/Words on 20\.\n\n.*"21-22"\.\]$/);
    expect((await w.read('a.pdf', { pages: 22 })).content).toBe('--- Page 22 of 22 ---\nWords on 22.');
    await expect(w.read('a.pdf', { pages: '1-21' })).rejects.toThrow('at most 20');
    await expect(w.read('a.pdf', { pages: '5-2' })).rejects.toThrow('must look like');
    await expect(w.read('a.pdf', { pages: '30' })).rejects.toThrow('ends at page 22');
  });

  test('a notebook gives cells, output and images; a broken one gives its text', async () => {
    const outputs = [
      { text: ['hi\n'] },
      { ename: 'E', evalue: 'bad', traceback: ['\x1b[31mtrace\x1b[0m'] },
      { data: { 'image/png': (await png()).toString('base64') } },
    ];
    const cells = [{ cell_type: 'code', source: ['a\n', 'b'], outputs }];
    expect(await show(JSON.stringify({ cells }), {}, 'n.ipynb')).toMatchObject([
      {
        text: expect.stringContaining(
          '<cell id="cell-0" type="code">\na\nb\n<output>\nhi\nE: bad\ntrace\n[Image 1',
        ),
      },
      { type: 'image' },
    ]);
    expect(await show('{"cells": [', {}, 'n.ipynb')).toBe('     1\t{"cells": [');
  });

  test('a directory lists what may be read', async () => {
    const w = workspace({ b: '', 'a/x': '', secret: '' });
    const { content } = await w.call(readTool, { file_path: '.' }, w.denying('secret'));
    expect(content).toBe(`${w.root} is a directory with 2 entries.\na/\nb`);
  });

  test('FIFOs and devices are refused', async () => {
    const w = workspace();
    execFileSync('mkfifo', [w.path('pipe')]);
    await expect(w.read('pipe')).rejects.toThrow('FIFO');
    await expect(w.read('/dev/zero')).rejects.toThrow('device');
  });
});

describe('a missing path', () => {
  test.each([
    ['src/index.ts', 'src/indx.ts', 'src/index.ts?'],
    ['src/a.tsx', 'src/a.js', 'src/a.tsx?'],
    ['source/a.ts', 'sorce/a.ts', 'source/a.ts?'],
    ['Shot 9.41\u202fAM.png', 'Shot 9.41 AM.png', '9.41\u202fAM.png (its name contains U+202F'],
  ])('suggests %s for %s', async (real, asked, hint) => {
    await expect(workspace({ [real]: '' }).read(asked)).rejects.toThrow(hint);
  });

  test('suggests no denied name', async () => {
    const w = workspace({ 'secrets.env': '' });
    await expect(w.call(readTool, { file_path: 'secret.env' }, w.denying('secrets'))).rejects.toThrow(
      'does not exist. The current directory',
    );
  });
});

test('a cancelled read says so', async () => {
  const w = workspace({ f: 'a' });
  const context = w.context({ signal: AbortSignal.abort() });
  await expect(w.call(readTool, { file_path: 'f' }, context)).rejects.toMatchObject({ kind: 'cancelled' });
});
