import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readOutput } from '../../src/processes/output.js';
import { scratch, writeFiles } from '../support/scratch.js';

it('reads any text in slices of any size without splitting a character', async () => {
  const spool = scratch({ state: 'end exited 0\n' });
  const property = fc.asyncProperty(
    fc.string({ unit: 'binary' }),
    fc.integer({ min: 4, max: 9 }),
    async (text, maxBytes) => {
      writeFiles(spool, { stdout: text });
      let read = '';
      for (let offset = 0; offset < Buffer.byteLength(text);) {
        const slice = await readOutput(spool, { offset, maxBytes });
        read += slice.text;
        offset = slice.nextOffset;
      }
      expect(read).toBe(text);
    },
  );
  await fc.assert(property, { seed: 1 });
});

it('holds back half a character until the rest comes, or the command ends', async () => {
  const spool = scratch({ stdout: Buffer.from('a€').subarray(0, 3) });
  expect(await readOutput(spool, { maxBytes: 9 })).toMatchObject({ text: 'a', nextOffset: 1 });
  writeFiles(spool, { state: 'end exited 0\n' });
  expect(await readOutput(spool, { maxBytes: 9 })).toMatchObject({ text: 'a\uFFFD', nextOffset: 3 });
});

it('moves an offset inside a character on to the next', async () => {
  expect((await readOutput(scratch({ stdout: '€b' }), { offset: 1, maxBytes: 9 })).text).toBe('b');
});

it('reads a large slice', async () => {
  const text = 'é'.repeat(200_000);
  expect((await readOutput(scratch({ stdout: `ab${text}` }), { offset: 2, maxBytes: 1e6 })).text).toBe(text);
});

it('is empty before the command has printed anything', async () => {
  expect(await readOutput(scratch(), { maxBytes: 9 })).toEqual({
    text: '',
    nextOffset: 0,
    totalBytes: 0,
    dropped: false,
  });
});
