// The two modes with one entry to a file. Ripgrep searches in parallel, and the page is sorted here.
import type { ToolContext } from '../../context.js';
import { displayPath } from '../../files/paths.js';
import { ripgrep } from '../../files/ripgrep.js';
import { compareText, Shortlist } from '../../files/shortlist.js';
import type { GrepOutput } from './schema.js';
import type { Search } from './search.js';

/** The most files on a page, even with no `head_limit`. */
const MAX_FILES = 100_000;

interface Hit {
  path: string;
  count: number;
}

export async function searchFiles(
  mode: 'files_with_matches' | 'count',
  search: Search,
  context: ToolContext,
): Promise<GrepOutput> {
  const end = search.offset + Math.min(search.limit, MAX_FILES);
  const hits = new Shortlist<Hit>(end, (a, b) => compareText(a.path, b.path));
  let numMatches = 0;
  for await (const hit of mode === 'count' ? countHits(search, context) : listHits(search, context)) {
    if (!search.includes(hit.path)) continue;
    hits.add(hit);
    numMatches += hit.count;
  }
  const page = hits.sorted().slice(search.offset);
  const filenames = page.map(({ path }) => displayPath(path, context.cwd));
  const lines = mode === 'count' ? page.map(({ count }, index) => `${filenames[index]}:${count}`) : undefined;
  return {
    mode,
    filenames,
    numFiles: filenames.length,
    totalFiles: hits.total,
    ...(lines && { content: lines.join('\n'), numMatches }),
    ...(hits.total > end && { nextOffset: end }),
  };
}

async function* listHits({ flags, root }: Search, context: ToolContext): AsyncGenerator<Hit> {
  const listing = [...flags, '--files-with-matches'];
  for await (const records of ripgrep({ flags: listing, root, separator: '\0' }, context)) {
    for (const record of records) yield { path: record.toString(), count: 1 };
  }
}

async function* countHits({ flags, root }: Search, context: ToolContext): AsyncGenerator<Hit> {
  let pending = '';
  for await (const records of ripgrep({ flags: [...flags, '--count'], root, separator: '\n' }, context)) {
    for (const record of records) {
      const [path = '', count] = (pending + record.toString()).split('\0');
      // Without a NUL, the newline was part of a file's name.
      pending = count === undefined ? `${path}\n` : '';
      if (count !== undefined) yield { path, count: Number(count) };
    }
  }
}
