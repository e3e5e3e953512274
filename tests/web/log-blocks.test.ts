import { expect, it } from 'vitest';
import { LogBlocks } from '../../web/jobs/log/blocks.js';

const output = (text: string) => ({ type: 'output' as const, text });

it('keeps every character, in small blocks that end with lines and split no character', () => {
  const lines = Array.from({ length: 1000 }, (_, n) => `line ${n}\n`).join('');
  const pieces = [lines, 'half a', ' line\n', `x${'😀'.repeat(30_000)}`, '\nend'];
  const log = new LogBlocks(Infinity);
  for (const piece of pieces) log.add(output(piece));
  const texts = log.blocks.map(({ text }) => text);
  expect(texts.join('')).toBe(pieces.join(''));
  expect(texts.filter((text) => text.length > 20_000 || !text.isWellFormed())).toEqual([]);
  expect(texts.filter((text) => text.includes('half a line\n'))).toHaveLength(1);
  expect(log.blocks.map(({ number }) => number)).toEqual([...texts.keys()]);
});

it('drops the earliest blocks past its limit', () => {
  const log = new LogBlocks(50_000);
  for (let piece = 0; piece < 100; piece += 1) log.add(output(`${String(piece).padEnd(999)}\n`));
  expect(log.blocks[0]?.number).toBeGreaterThan(0);
  expect(log.blocks.map(({ text }) => text).join('').length).toBeLessThanOrEqual(50_000);
  expect(log.blocks.at(-1)?.text).toMatch(/99 +\n$/);
});
