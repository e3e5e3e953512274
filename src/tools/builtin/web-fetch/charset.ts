/** In a browser's order: a byte-order mark, the header, then what the markup says. Else UTF-8, if it is that. */
export function decodeBody(bytes: Buffer, contentType: string): string {
  const labels = [
    markOf(bytes),
    /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
    declaredIn(bytes, contentType),
  ];
  for (const label of labels.filter((one) => one !== undefined)) {
    const text = tryDecode(bytes, label, false);
    if (text !== undefined) return text;
  }
  return tryDecode(bytes, 'utf-8', true) ?? tryDecode(bytes, 'windows-1252', false) ?? bytes.toString();
}

function markOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 3);
  if (start === 'efbbbf') return 'utf-8';
  if (start.startsWith('fffe')) return 'utf-16le';
  return start.startsWith('feff') ? 'utf-16be' : undefined;
}

function declaredIn(bytes: Buffer, contentType: string): string | undefined {
  if (contentType && !/html|xml/i.test(contentType)) return undefined;
  const head = bytes.toString('latin1', 0, 4096);
  const label = /<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)/i.exec(head)?.[1];
  // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
  return label?.replace(/^utf-16.*/i, 'utf-8');
}

function tryDecode(bytes: Buffer, label: string, fatal: boolean): string | undefined {
  try {
    const decoder = new TextDecoder(label, { fatal });
    // Unless it streams, Node 20 takes Windows-1252 for Latin-1, and loses quotation marks and the euro sign.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}
