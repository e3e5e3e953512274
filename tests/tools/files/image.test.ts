import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { toImageBlock } from '../../../src/tools/files/image.js';

const plain = (width, height) => sharp({ create: { width, height, channels: 3, background: 'red' } });
const noise = (side) =>
  sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } });

test.each(['png', 'jpeg', 'gif', 'webp'] as const)('a small %s is passed on as it is', async (format) => {
  const bytes = await plain(8, 8).toFormat(format).toBuffer();
  expect((await toImageBlock(bytes))?.source).toMatchObject({
    media_type: `image/${format}`,
    data: bytes.toString('base64'),
  });
});

test('a TIFF is converted', async () => {
  expect((await toImageBlock(await plain(8, 8).tiff().toBuffer()))?.source.media_type).toBe('image/png');
});

test('a wide image is shrunk to 2000 pixels', async () => {
  const block = await toImageBlock(await plain(4000, 100).png().toBuffer());
  expect(await sharp(Buffer.from(block!.source.data, 'base64')).metadata()).toMatchObject({
    width: 2000,
    height: 50,
  });
});

test('a heavy image comes out under 5 MB of base64', async () => {
  const block = await toImageBlock(await noise(1300).png().toBuffer());
  expect(block!.source.data.length).toBeLessThan(5_000_000);
});

test.each(['png', 'jpeg'] as const)('half a %s is no image', async (format) => {
  const bytes = await noise(200).toFormat(format).toBuffer();
  expect(await toImageBlock(bytes.subarray(0, bytes.length >> 1))).toBeUndefined();
});
