// Each step sends the tools and the whole transcript again. Their bytes are made once, and shared between requests.

const encoder = new TextEncoder();
const COMMA = encoder.encode(',');
const encoded = new WeakMap<object, Uint8Array>();

export interface Body<Fields> {
  /** The JSON of all the fields. */
  parts: Uint8Array[];
  /** The fields with their lists emptied, for an SDK that would otherwise encode them too. */
  outline: Fields;
}

/** An object in one of the lists must never change afterwards. */
export function encodeBody<Fields extends object>(fields: Fields): Body<Fields> {
  const parts: Uint8Array[] = [];
  const outline: Record<string, unknown> = {};
  let text = '{';
  let separator = '';
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    text += `${separator}${JSON.stringify(name)}:`;
    separator = ',';
    if (Array.isArray(value)) {
      parts.push(Buffer.from(`${text}[`));
      value.forEach((item: unknown, index) => parts.push(...(index > 0 ? [COMMA] : []), bytesOf(item)));
      text = ']';
      outline[name] = [];
    } else {
      text += JSON.stringify(value);
      outline[name] = value;
    }
  }
  parts.push(Buffer.from(`${text}}`));
  return { parts, outline: outline as Fields };
}

function bytesOf(item: unknown): Uint8Array {
  if (typeof item !== 'object' || item === null) return Buffer.from(JSON.stringify(item ?? null));
  let bytes = encoded.get(item);
  // A small Buffer is a slice of a pool, all of which it would keep in memory.
  if (!bytes) encoded.set(item, (bytes = encoder.encode(JSON.stringify(item))));
  return bytes;
}
