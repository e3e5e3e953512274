// Content mode. Ripgrep walks in path order, so the search can stop at the end of the page.
import type { ToolContext } from '../../context.js';
import { decodeRaw, showRaw } from '../../files/encoding.js';
import { displayPath } from '../../files/paths.js';
import { ripgrep } from '../../files/ripgrep.js';
import type { GrepInput, GrepOutput } from './schema.js';
import type { Search } from './search.js';

const MAX_COLUMNS = 500;
/** The most text on a page, even with no `head_limit`. */
const MAX_CHARS = 16_000_000;
const BINARY_NOTICE = /^(.*): ((?:binary file matches|WARNING: stopped searching binary file).*\))\r?$/s;

interface Row {
  path: string;
  /** Absent from ripgrep's notice about a binary file. */
  number?: number;
  /** `:` for a match, `-` for context. */
  mark: string;
  text: string;
}

export async function searchContent(
  input: GrepInput,
  search: Search,
  context: ToolContext,
): Promise<GrepOutput> {
  const before = input['-B'] ?? input.context ?? input['-C'] ?? 0;
  const after = input['-A'] ?? input.context ?? input['-C'] ?? 0;
  const flags = [`--before-context=${before}`, `--after-context=${after}`];
  if (input['-o']) flags.push('--only-matching');
  const { rows, more } = await takePage(readRows(search, flags, context), search);

  const lines = rows.flatMap((row, index) => {
    const number = input['-n'] === false || row.number === undefined ? '' : `${row.number}${row.mark}`;
    const line = `${displayPath(row.path, context.cwd)}${row.mark}${number}${row.text}`;
    return before + after > 0 && isGap(rows[index - 1], row) ? ['--', line] : [line];
  });
  const filenames = [...new Set(rows.map(({ path }) => path))].map((path) => displayPath(path, context.cwd));
  return {
    mode: 'content',
    filenames,
    numFiles: filenames.length,
    content: lines.join('\n'),
    ...(more && { nextOffset: search.offset + rows.length }),
  };
}

function isGap(previous: Row | undefined, row: Row): boolean {
  if (!previous) return false;
  return previous.path !== row.path || (row.number ?? 0) > (previous.number ?? 0) + 1;
}

async function takePage(all: AsyncIterable<Row>, search: Search): Promise<{ rows: Row[]; more: boolean }> {
  const rows: Row[] = [];
  let skip = search.offset;
  let chars = 0;
  let file = { path: '', included: false };
  for await (const row of all) {
    if (row.path !== file.path) file = { path: row.path, included: search.includes(row.path) };
    if (!file.included || skip-- > 0) continue;
    if (rows.length >= search.limit || chars > MAX_CHARS) return { rows, more: true };
    rows.push(row);
    chars += row.path.length + row.text.length;
  }
  return { rows, more: false };
}

async function* readRows(search: Search, extra: string[], context: ToolContext): AsyncGenerator<Row> {
  const layout = ['--sort=path', '--no-heading', '--line-number', '--no-context-separator'];
  const flags = [
    ...search.flags,
    ...extra,
    ...layout,
    `--max-columns=${MAX_COLUMNS}`,
    '--max-columns-preview',
  ];
  let pending = '';
  for await (const records of ripgrep({ flags, root: search.root, separator: '\n' }, context)) {
    for (const record of records) {
      const line = pending + showRaw(decodeRaw(record, 'utf-8'));
      const row = parseRow(line);
      // Otherwise the newline was part of a file's name.
      pending = row ? '' : `${line}\n`;
      if (row) yield row;
    }
  }
}

function parseRow(line: string): Row | undefined {
  const end = line.indexOf('\0');
  if (end === -1) {
    const [, path, notice] = BINARY_NOTICE.exec(line) ?? [];
    return path === undefined ? undefined : { path, mark: ':', text: ` ${notice}` };
  }
  const [, number, mark = ':', text = ''] = /^(\d+)([:-])(.*?)\r?$/s.exec(line.slice(end + 1)) ?? [];
  return { path: line.slice(0, end), number: Number(number), mark, text };
}
