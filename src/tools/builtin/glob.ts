import { stat } from 'node:fs/promises';
import { isAbsolute, resolve } from 'node:path';
import { z } from 'zod';
import { buildTool } from '../build-tool.js';
import type { ToolContext } from '../context.js';
import { globMatcher, splitGlob } from '../files/glob-pattern.js';
import { missingPath } from '../files/missing-path.js';
import { absolutePath, displayPath, expandHome, osText } from '../files/paths.js';
import { ripgrep } from '../files/ripgrep.js';
import { below, openSearchRoot } from '../files/search-root.js';
import { compareText, Shortlist } from '../files/shortlist.js';
import { lenientObject } from '../lenient.js';
import { ToolError } from '../tool.js';

const MAX_FILES = 100;

const input = lenientObject({
  pattern: osText
    .min(1)
    .max(4096)
    .describe('A glob such as "src/**/*.{ts,tsx}". One without a slash matches at any depth'),
  path: osText.optional().describe('The directory to search. Default: the current directory'),
});
type Input = z.infer<typeof input>;

const output = z.object({
  filenames: z.array(z.string()),
  numFiles: z.number(),
  truncated: z.boolean(),
  durationMs: z.number(),
  totalFiles: z.number().optional(),
});
type Output = z.infer<typeof output>;

interface Found {
  path: string;
  modified: number;
}

export const globTool = buildTool<Input, Output>({
  name: 'Glob',
  description: `Finds files by name or path. Returns up to ${MAX_FILES}, the most recently changed first, including hidden and git-ignored files. Choose it over find or ls in Bash. To search inside files use Grep; to list one directory use Read.`,
  input,
  output,
  recovery: 'repeat',
  isReadOnly: true,
  isConcurrencySafe: true,
  summary: ({ pattern, path }) => `Glob ${pattern} in ${path ?? '.'}`,
  describeForClassifier: (given) =>
    `List the files below ${searchedFolder(given)} that match ${given.pattern}`,
  normalize: ({ pattern, path }, place) => ({
    pattern: expandHome(pattern, place),
    path: absolutePath(path ?? '.', place),
  }),
  validateInput: ({ pattern }) => {
    if (pattern.endsWith('/'))
      return `Glob finds files, not directories. For the files in them, use "${pattern}**".`;
    if (!/(^|[/{,])\.\.($|[/},])|^\{(.*,)?\//.test(splitGlob(pattern).rest)) return undefined;
    return 'A pattern can leave its directory only before its first wildcard or brace. Give the directory as `path`.';
  },
  access: (given) => [{ kind: 'read', path: searchedFolder(given), tree: true }],
  call: async (given, context) => {
    const started = performance.now();
    await requireDirectory(given, context);
    const found = await findFiles(given, context);
    const filenames = found.sorted().map(({ path }) => displayPath(path, context.cwd));
    const counts = {
      numFiles: filenames.length,
      totalFiles: found.total,
      truncated: found.total > MAX_FILES,
    };
    return { data: { filenames, ...counts, durationMs: Math.round(performance.now() - started) } };
  },
  render: ({ filenames, truncated, totalFiles }) => {
    if (filenames.length === 0) return 'No files found.';
    const note = `\n\n[Truncated: these are the newest ${filenames.length} of ${totalFiles ?? 'more'} files. Narrow the pattern or the path.]`;
    return filenames.join('\n') + (truncated ? note : '');
  },
});

/** Nothing outside this folder is listed, whatever the rest of the pattern holds. */
function searchedFolder({ pattern, path = '.' }: Input): string {
  return resolve(path, splitGlob(pattern).base);
}

async function requireDirectory({ pattern, path = '.' }: Input, context: ToolContext): Promise<void> {
  if (isAbsolute(pattern) || splitGlob(pattern).base.includes('..')) return;
  const root = await openSearchRoot(path, context);
  if (!root) throw await missingPath(path, context);
  if (!root.isDirectory) throw new ToolError(`${path} is a file. Give a directory as \`path\`, or use Read.`);
}

async function findFiles(given: Input, context: ToolContext): Promise<Shortlist<Found>> {
  const found = new Shortlist<Found>(
    MAX_FILES,
    (a, b) => b.modified - a.modified || compareText(a.path, b.path),
  );
  const root = await openSearchRoot(searchedFolder(given), context);
  if (!root?.isDirectory) return found;
  const { rest } = splitGlob(given.pattern);
  const anchored = given.pattern.includes('/');
  const matches = globMatcher(rest, anchored);
  const depth = anchored && !rest.includes('**') ? [`--max-depth=${rest.split('/').length}`] : [];
  const flags = ['--files', '--no-ignore', ...depth];
  for await (const records of ripgrep({ flags, root: root.path, separator: '\0' }, context)) {
    const paths = records.map(String).filter((path) => matches(below(root.path, path)) && root.mayRead(path));
    for (const file of await Promise.all(paths.map(withTime))) found.add(file);
  }
  return found;
}

async function withTime(path: string): Promise<Found> {
  return { path, modified: (await stat(path).catch(() => undefined))?.mtimeMs ?? 0 };
}
