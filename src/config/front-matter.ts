// The YAML at the top of a Markdown file. People write it by hand, so it is often not valid YAML.
import { LRUCache } from 'lru-cache';
import { parseDocument } from 'yaml';
import { isTooDeep } from './yaml-depth.js';

/** By key, in lower case and without `-` or `_`: `maxTurns` and `max-turns` are both `maxturns`. Never change a value. */
export type Fields = Map<string, unknown>;

export interface FrontMatter {
  fields: Fields;
  body: string;
}

const FENCED = /^\s*---+[^\S\n]*\n(.*?\n)??(?:---+|\.\.\.)[^\S\n]*(?:\n|$)/s;
const KEY = /^["']?([A-Za-z][\w-]*)["']?[ \t]*:/;

/** Each turn reads every skill and agent file again, and YAML is slow to parse. */
const mappings = new LRUCache<string, Record<string, unknown>>({
  max: 2000,
  maxSize: 16_000_000,
});

/** Undefined if the text does not begin with a block between two `---` lines. */
export function parseFrontMatter(text: string): FrontMatter | undefined {
  const plain = withPlainLineEnds(text);
  const match = FENCED.exec(plain);
  if (!match) return undefined;
  const head = (match[1] ?? '').replaceAll('\u00a0', ' ');
  const mapping = mappings.get(head) ?? parseMapping(head) ?? parseEachKey(head);
  // The strings that were parsed are slices, which keep the whole text in memory.
  mappings.set(head, mapping, { size: plain.length });
  const entries = Object.entries(mapping);
  return {
    fields: new Map(entries.map(([key, value]) => [key.toLowerCase().replace(/[-_]/g, ''), value])),
    body: plain.slice(match[0].length).trim(),
  };
}

/** How many characters of YAML `parseFrontMatter` would parse. `plain` has plain line ends. */
export function frontMatterLength(plain: string): number {
  return FENCED.exec(plain)?.[1]?.length ?? 0;
}

/** A file that was converted to CRLF twice has two CRs before each LF. */
export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\r\n|\r\n?/g, '\n');
}

/** A field as text, whatever YAML read it as. Undefined if it is absent or blank. */
export function textOf(fields: Fields, key: string): string | undefined {
  const value = fields.get(key.replaceAll('-', '')) ?? '';
  return (typeof value === 'string' ? value.trim() : JSON.stringify(value)) || undefined;
}

/** A YAML list, or text with commas or spaces between the items. Undefined if it is neither. */
export function splitList(value: unknown): string[] | undefined {
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  if (!parts.every((part) => typeof part === 'string')) return undefined;
  // What is in parentheses belongs to the item, as in `Bash(git add *)`.
  return parts.join(',').match(/[^\s,;"'“”‘’[\]()]+(?:\((?:[^()]|\([^()]*\))*\))?/g) ?? [];
}

function parseMapping(yaml: string): Record<string, unknown> | undefined {
  if (isTooDeep(yaml)) return undefined;
  try {
    // The check for repeated keys takes quadratic time. Without it, the last of them holds.
    const document = parseDocument(yaml, { logLevel: 'error', uniqueKeys: false });
    const value: unknown = document.errors.length === 0 ? document.toJS() : undefined;
    return value && typeof value === 'object' && !Array.isArray(value) ? { ...value } : undefined;
  } catch {
    // A value such as `*bold*` reads as an alias that leads nowhere.
    return undefined;
  }
}

/** One faulty value then spoils no other, and is taken as the text that it is. */
function parseEachKey(head: string): Record<string, unknown> {
  const spaced = head.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
  const margin = /^ *(?=\S)/m.exec(spaced)?.[0] ?? '';
  const blocks = spaced
    .replace(new RegExp(`^${margin}`, 'gm'), '')
    .split(new RegExp(`\\n(?=${KEY.source.slice(1).replace('(', '(?:')})`));
  const entries = blocks.flatMap((block): [string, unknown][] => {
    const [start, key] = KEY.exec(block) ?? [];
    if (start === undefined || key === undefined) return [];
    const rest = block.slice(start.length);
    const parsed = parseMapping(`value: ${rest}`);
    return [[key, parsed ? parsed.value : rest.trim().replace(/^(["'])(.*)\1$/s, '$2')]];
  });
  return Object.fromEntries(entries);
}
