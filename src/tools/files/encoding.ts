// Bytes to text and back, without loss. A byte that is not UTF-8 is held as a lone surrogate (U+DC80 to U+DCFF),
// and shown as its Windows-1252 character.
import { isUtf8 } from 'node:buffer';

export interface TextFormat {
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be';
  bomBytes: number;
  /** Lines end in a lone CR, as some spreadsheet exports do. */
  carriageReturns: boolean;
}

/** How much of a file decides its format. */
export const HEAD_BYTES = 8192;

const ESCAPE_BASE = 0xdc00;
const ESCAPES = /[\udc80-\udcff]/gu;
const WINDOWS_1252 =
  '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ' +
  String.fromCharCode(...Array.from({ length: 96 }, (_, index) => 0xa0 + index));
/** Over bytes read as Latin-1: what has the form of a UTF-8 sequence, or else one high byte. */
const HIGH_BYTES = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** Undefined for a binary file. */
export function detectFormat(bytes: Buffer): TextFormat | undefined {
  const head = bytes.subarray(0, HEAD_BYTES);
  const { encoding, bomBytes } = detectEncoding(head);
  const text = encoding === 'utf-8' ? head.toString('latin1') : decodeRaw(head, encoding);
  if (text.includes('\0')) return undefined;
  return { encoding, bomBytes, carriageReturns: text.slice(0, -1).includes('\r') && !text.includes('\n') };
}

function detectEncoding(head: Buffer): Pick<TextFormat, 'encoding' | 'bomBytes'> {
  const start = head.toString('hex', 0, 3);
  if (start === 'efbbbf') return { encoding: 'utf-8', bomBytes: 3 };
  if (start.startsWith('fffe')) return { encoding: 'utf-16le', bomBytes: 2 };
  if (start.startsWith('feff')) return { encoding: 'utf-16be', bomBytes: 2 };
  if (head.length >= 8 && head.includes(0)) {
    for (const encoding of ['utf-16le', 'utf-16be'] as const) {
      const text = decodeRaw(head, encoding);
      if (text.replace(/[ -~\t\r\n]/g, '').length < text.length / 5) return { encoding, bomBytes: 0 };
    }
  }
  return { encoding: 'utf-8', bomBytes: 0 };
}

/** `encodeRaw` gives the same bytes back, but for an odd last byte of UTF-16. */
export function decodeRaw(bytes: Buffer, encoding: TextFormat['encoding']): string {
  if (encoding === 'utf-16le') return bytes.toString('utf16le');
  if (encoding === 'utf-16be') {
    return Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)))
      .swap16()
      .toString('utf16le');
  }
  if (isUtf8(bytes)) return bytes.toString('utf8');
  return bytes.toString('latin1').replace(HIGH_BYTES, (run) => {
    const sequence = Buffer.from(run, 'latin1');
    if (isUtf8(sequence)) return sequence.toString('utf8');
    return String.fromCharCode(...Array.from(sequence, (byte) => ESCAPE_BASE + byte));
  });
}

export function encodeRaw(raw: string, encoding: TextFormat['encoding']): Buffer {
  if (encoding === 'utf-16le') return Buffer.from(raw, 'utf16le');
  if (encoding === 'utf-16be') return Buffer.from(raw, 'utf16le').swap16();
  const parts = raw.split(/([\udc80-\udcff]+)/u);
  // Latin-1 keeps the low byte of each unit, which for an escape is the original byte.
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 === 0 ? 'utf8' : 'latin1')));
}

/** Well-formed text of the same length, so that a position in one is a position in the other. */
export function showRaw(raw: string): string {
  return raw.replace(ESCAPES, (escape) => WINDOWS_1252.charAt(escape.charCodeAt(0) - 0xdc80)).toWellFormed();
}

/** True if the text has bytes that are not UTF-8, and no sign of being UTF-8 at all. */
export function isSingleByte(raw: string): boolean {
  return raw.search(ESCAPES) !== -1 && !/[\x80-\udc7f\udd00-\u{10ffff}]/u.test(raw);
}

/** The escape for a character's Windows-1252 byte, if it has one. */
export function singleByteEscape(character: string): string | undefined {
  const index = WINDOWS_1252.indexOf(character);
  return index === -1 ? undefined : String.fromCharCode(0xdc80 + index);
}
