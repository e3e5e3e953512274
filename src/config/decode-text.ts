/**
 * The text of a file as editors and PowerShell save it: UTF-8, or UTF-16 of either byte order, with or
 * without a byte-order mark. The mark is dropped.
 */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder(detectEncoding(bytes)).decode(bytes);
  // The decoder drops one mark; a file that was converted twice has two.
  return text.replace(/^\uFEFF+/, '');
}

function detectEncoding([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  // Structured text starts with an ASCII character, which has a zero byte in UTF-16 and never in UTF-8.
  if (first && second === 0) return 'utf-16le';
  if (first === 0 && second) return 'utf-16be';
  return 'utf-8';
}
