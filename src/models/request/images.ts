import type { ImageBlock, TextBlock } from '../messages.js';

const MAX_BASE64_LENGTH = 10 * 1024 * 1024;
const SIGNATURES: [ImageBlock['source']['media_type'], RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^47494638/],
  ['image/webp', /^52494646.{8}57454250/],
];

/** One bad image would fail every later request of its session, so it is relabelled or left out. */
export function repairImage({ source }: ImageBlock): ImageBlock | TextBlock {
  const bytes = Buffer.from(source.data, 'base64');
  const start = bytes.toString('hex', 0, 12);
  const media_type = SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
  if (!media_type) return leaveOut('it is not a JPEG, PNG, GIF or WebP');
  const data = bytes.toString('base64');
  if (data.length > MAX_BASE64_LENGTH) return leaveOut('it is too large to send');
  return { type: 'image', source: { type: 'base64', media_type, data } };
}

function leaveOut(why: string): TextBlock {
  return { type: 'text', text: `[An image was left out: ${why}.]` };
}
