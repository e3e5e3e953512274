// Takes a diff apart into edits: what was done to one line, or to one run of lines, wherever in the file that was.
import { diffArrays } from 'diff';
import type { PatternEdit } from '../../contract/job-patterns.js';
import { capped } from '../../text/clip.js';
import { readDiff, type DiffLine } from '../../text/diff-lines.js';
import { isCut } from '../git/diff.js';
import { compareTokens, MOST_DIFFERENCES, wordsOf, type TokenChange } from './tokens.js';

export const MOST_COMPARED_BYTES: number = 128 * 1024;
const MOST_EDITS = 1000;
const EXAMPLE_CHARS = 400;

export interface Edit extends TokenChange {
  about: PatternEdit['about'];
  /** Set unless the file is the item itself, or is inside it. */
  otherFile?: string;
  example: PatternEdit['example'];
}

/** `whyNot` says why it cannot be compared with others. */
export type Change = { edits: Edit[]; whyNot?: undefined } | { edits?: undefined; whyNot: string };

type Pair = [removed: string, added: string];
type Found = [about: Edit['about'], ...Pair];

const TOO_LARGE: Change = { whyNot: 'Its change is too large to compare.' };

/** `own` is the item's key as a path from the top of the repository. */
export function readChange(diff: string, own: string): Change {
  if (isCut(diff) || Buffer.byteLength(diff) > MOST_COMPARED_BYTES) return TOO_LARGE;
  const files = splitFiles(readDiff(diff)).map((lines) => ({ paths: pathsOf(lines), found: editsOf(lines) }));
  const found = files.flatMap((file) => file.found);
  if (found.length === 0) return { whyNot: 'Its diff could not be read.' };
  if (found.length > MOST_EDITS) return TOO_LARGE;
  // All such bytes are decoded as this one character, so different changes would look the same.
  if (found.some(([, removed, added]) => (removed + added).includes('\ufffd')))
    return { whyNot: 'It changes text that is not UTF-8.' };
  const edits = files.flatMap(({ paths, found: inFile }) => {
    const isOwn = paths.some((path) => path === own || path.startsWith(`${own}/`));
    return inFile.map(([about, removed, added]): Edit => ({
      about,
      ...compareTokens(removed, added),
      otherFile: isOwn ? undefined : paths.at(-1),
      example: { removed: excerpt(removed), added: excerpt(added) },
    }));
  });
  return { edits };
}

function excerpt(text: string): string {
  return capped(text.replace(/(?<=.)\n$/s, ''), EXAMPLE_CHARS);
}

function splitFiles(lines: DiffLine[]): DiffLine[][] {
  const files: DiffLine[][] = [];
  for (const line of lines) {
    if (line.kind === 'head' && line.text.startsWith('diff --git ')) files.push([]);
    files.at(-1)?.push(line);
  }
  return files;
}

function header(lines: DiffLine[], name: string): string | undefined {
  return lines.find(({ kind, text }) => kind === 'head' && text.startsWith(name))?.text.slice(name.length);
}

function pathsOf(lines: DiffLine[]): string[] {
  const [from, to] = [header(lines, 'rename from '), header(lines, 'rename to ')];
  if (from !== undefined && to !== undefined) return [unquote(from), unquote(to)];
  // "a/PATH b/PATH". The path may have spaces, but it is the same twice.
  const both = header(lines, 'diff --git ') ?? '';
  return [unquote(both.slice((both.length + 1) / 2)).slice('b/'.length)];
}

function unquote(path: string): string {
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}

function editsOf(lines: DiffLine[]): Found[] {
  if (header(lines, 'deleted file mode ')) return [['deletedFile', '', '']];
  const found: Found[] = [];
  const newMode = header(lines, 'new file mode ');
  const [from = '', to] = pathsOf(lines);
  if (to !== undefined) found.push(['rename', from, to]);
  const mode = header(lines, 'new mode ') ?? (newMode === '100644' ? undefined : newMode);
  if (mode) found.push(['mode', header(lines, 'old mode ') ?? '', mode]);
  // Only the hash of the new content tells two binary changes apart.
  if (header(lines, 'Binary files '))
    return [...found, ['binary', '', /\.\.(\w+)/.exec(header(lines, 'index ') ?? '')?.[1] ?? '']];
  const pairs = blocksOf(lines)
    .flatMap(pairLines)
    .filter(([removed, added]) => removed !== added);
  if (newMode) return [...found, ['newFile', '', pairs.map(([, added]) => added).join('')]];
  return [...found, ...pairs.map((pair): Found => ['lines', ...pair])];
}

interface Block {
  removed: string[];
  added: string[];
}

/** The runs of changed lines. Each line has its line end, if the file gives it one. */
function blocksOf(lines: DiffLine[]): Block[] {
  const blocks: Block[] = [];
  let block: Block | undefined;
  for (const [at, { kind, text }] of lines.entries()) {
    if (kind === 'removed' || kind === 'added') {
      if (!block) blocks.push((block = { removed: [], added: [] }));
      block[kind].push(text.slice(1) + (lines[at + 1]?.kind === 'remark' ? '' : '\n'));
    } else if (kind !== 'remark') block = undefined;
  }
  return blocks;
}

/** Pairs each line with what it became, so that three like edits in a row count as they would if they were apart. */
function pairLines({ removed, added }: Block): Pair[] {
  if (removed.length === added.length) return removed.map((line, at) => [line, added[at] ?? '']);
  const parts = diffArrays(removed.map(wordsOf), added.map(wordsOf), {
    comparator: shareMostWords,
    maxEditLength: MOST_DIFFERENCES,
  });
  if (!parts) return [[removed.join(''), added.join('')]];
  const pairs: Pair[] = [];
  let [old, now] = [0, 0];
  let unpaired: Pair | undefined;
  for (const part of parts) {
    const gone = part.added ? [] : removed.slice(old, (old += part.count));
    const come = part.removed ? [] : added.slice(now, (now += part.count));
    if (part.added || part.removed) {
      if (!unpaired) pairs.push((unpaired = ['', '']));
      unpaired[0] += gone.join('');
      unpaired[1] += come.join('');
    } else {
      unpaired = undefined;
      for (const [at, line] of gone.entries()) pairs.push([line, come[at] ?? '']);
    }
  }
  return pairs;
}

function shareMostWords(one: Set<string>, other: Set<string>): boolean {
  const shared = [...one].filter((word) => other.has(word)).length;
  return shared > 0 && shared * 3 >= Math.max(one.size, other.size);
}
