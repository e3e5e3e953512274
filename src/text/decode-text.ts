// Where bytes become text. The library tells their encoding; a caller only says which encodings it accepts.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import type { chardet } from 'jschardet';
import { LRUCache } from 'lru-cache';

/** The detector's names for some encodings. Bytes that fit none of them are taken for the first. */
type Candidates = readonly [string, ...string[]];

/** UTF-16 counts only with a byte-order mark. For names between NULs, which would pass for UTF-16 without one. */
export const MARKED_UNICODE: Candidates = ['utf-8', 'ascii', 'utf-16'];
const UNICODE: Candidates = [...MARKED_UNICODE, 'utf-16-le', 'utf-16-be'];
export const WESTERN: Candidates = ['cp1252', ...UNICODE];

/** The web's names for them, which decoders take. */
const LABELS = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  cp1252: 'windows-1252',
} as const;

export type Encoding = (typeof LABELS)[keyof typeof LABELS];

// The detector takes about 90 ms to start, which a process that reads only plain UTF-8 is spared.
const load = createRequire(import.meta.url);

/** By content. Each turn reads the same settings, skills and instructions again, and the detector is slow. */
const detected = new LRUCache<string, Encoding>({ max: 2000 });

/** Bytes that are not text at all count as UTF-8. */
export function detectEncoding(bytes: Uint8Array, among: Candidates = UNICODE): Encoding {
  const key = createHash('sha256').update(`${among.join()}\n`).update(bytes).digest('base64');
  const encoding = detected.get(key) ?? askDetector(bytes, among);
  detected.set(key, encoding);
  return encoding;
}

function askDetector(bytes: Uint8Array, among: Candidates): Encoding {
  // UTF-16 without a mark can be valid UTF-8 too, and is told by its NULs.
  if (isUtf8(bytes) && !bytes.includes(0)) return 'utf-8';
  const { encoding } = (load('jschardet') as { chardet: typeof chardet }).chardet.detect(bytes, {
    includeEncodings: [...among],
    noMatchEncoding: among[0],
    maxBytes: bytes.length + 1,
    compatNames: false,
  });
  // It has one name for both byte orders of a file with a mark.
  if (encoding === 'utf-16') return bytes[0] === 0xff ? 'utf-16le' : 'utf-16be';
  return LABELS[(encoding ?? 'utf-8') as keyof typeof LABELS];
}

/** Without the byte-order mark, of which a file that was converted twice has two. */
export function decodeText(bytes: Uint8Array, encoding: Encoding = detectEncoding(bytes)): string {
  const decoder = new TextDecoder(encoding);
  // Unless it streams, Node 20 takes Windows-1252 for Latin-1, and loses quotation marks and the euro sign.
  const text = decoder.decode(bytes, { stream: encoding === 'windows-1252' });
  return text.replace(/^\uFEFF+/, '');
}

/** As a browser does it: by a byte-order mark, the header, what the markup declares, and then the bytes. */
export async function decodeResponse(bytes: Buffer, contentType: string): Promise<string> {
  const { decodeBuffer } = await import('encoding-sniffer');
  return decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
    // Other text may quote a <meta> tag, so only its mark is looked at.
    maxBytes: /^$|html|xml/i.test(contentType) ? 4096 : 3,
    defaultEncoding: detectEncoding(bytes, WESTERN),
  });
}
