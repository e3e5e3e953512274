// What a working directory holds at one moment.
import { mkdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { statOf } from '../git/files.js';
import { pathOf } from '../git/names.js';
import { paced } from '../store/paced.js';
import type { FileVersion } from '../store/tables/checkpoints.js';
import { copyContent, isSame, MOST_FILE_BYTES } from './contents.js';
import type { Cache } from './folders.js';
import { loadSnapshot, saveSnapshot, type Skipped, type Snapshot } from './snapshot-files.js';

const MOST_FILES = 200_000;
const MOST_BYTES = 2 * 1024 ** 3;
/** File systems keep time coarsely, so a file this new could change again and keep its stamp. */
const SETTLED_MS = 2000;
const NAMES_AT_ONCE = 100;

export interface Wanted {
  head?: string;
  names: Iterable<string>;
  ignored: string[];
  /** Spares reading the files that have not changed since. For a whole directory it is the cache's latest. */
  known?: Snapshot;
}

/** Copies into the cache whatever it lacks of these files. If nothing differs from the known snapshot, it returns that. */
export async function takeSnapshot(
  root: string,
  cache: Cache,
  { head, names, ignored, known: given }: Wanted,
  signal?: AbortSignal,
): Promise<Snapshot> {
  const known = head === undefined ? given : await loadSnapshot(cache.latest);
  const files = new Map<string, FileVersion & { stamp: string }>();
  const skipped = new Map<string, Skipped>();
  const stat = statWithin(root);
  const unread: [string, Stats][] = [];
  const settled = Date.now() - SETTLED_MS;
  let bytes = 0;
  const sort = (name: string): void => {
    const stats = stat(name);
    if (!stats) return;
    const stamp = stampOf(stats);
    const earlier = known?.files.get(name);
    if (stats.isDirectory()) {
      const folder = name.replace(/\/?$/, '/');
      if (statOf(root, `${folder}.git`)) skipped.set(folder, { kind: 'nested', stamp });
    } else if (!stats.isFile() && !stats.isSymbolicLink()) skipped.set(name, { kind: 'unreadable', stamp });
    else if (stats.size > MOST_FILE_BYTES) skipped.set(name, { kind: 'large', stamp });
    else {
      bytes += stats.size;
      if (earlier?.stamp === stamp) files.set(name, earlier);
      else unread.push([name, stats]);
    }
    if (files.size + unread.length > MOST_FILES || bytes > MOST_BYTES)
      throw new Error('the working directory has over 200,000 files or 2 GB that git does not ignore');
  };
  await forEach(ignored, (name) => skipped.set(name, { kind: 'ignored', stamp: stampOf(stat(name)) }));
  await forEach([...new Set(names)], sort);

  if (unread.length > 0) mkdirSync(cache.contents, { recursive: true });
  for await (const [name, stats] of paced(unread)) {
    if (signal?.aborted) break;
    const stamp = stats.ctimeMs < settled ? stampOf(stats) : String(stats.ino);
    const hash = await copyContent(pathOf(root, name), stats, cache.contents);
    if (hash !== undefined) files.set(name, { hash, mode: stats.mode, stamp });
    else if (statOf(root, name)) skipped.set(name, { kind: 'unreadable', stamp: stampOf(stats) });
  }
  const hasSameFiles = known && isSameMap(known.files, files, (a, b) => a.stamp === b.stamp && isSame(a, b));
  const isKnown =
    hasSameFiles &&
    known.head === head &&
    isSameMap(known.skipped, skipped, (a, b) => a.stamp === b.stamp && a.kind === b.kind);
  const snapshot = isKnown ? known : { head, files: hasSameFiles ? known.files : files, skipped };
  // Even a part is worth keeping, as the next attempt goes on from there.
  if (head !== undefined && !isKnown) await saveSnapshot(cache.latest, snapshot);
  signal?.throwIfAborted();
  return snapshot;
}

/** Lets other work run now and then. Asking after every name would cost as much as looking at the file. */
async function forEach(names: string[], visit: (name: string) => unknown): Promise<void> {
  const starts = Array.from(
    { length: Math.ceil(names.length / NAMES_AT_ONCE) },
    (_, at) => at * NAMES_AT_ONCE,
  );
  for await (const start of paced(starts))
    for (const name of names.slice(start, start + NAMES_AT_ONCE)) visit(name);
}

function isSameMap<Value>(
  a: ReadonlyMap<string, Value>,
  b: ReadonlyMap<string, Value>,
  isEqual: (a: Value, b: Value) => boolean,
): boolean {
  if (a.size !== b.size) return false;
  for (const [name, value] of a) {
    const other = b.get(name);
    if (other !== value && !(other && isEqual(value, other))) return false;
  }
  return true;
}

/** As for git, what lies behind a link to a folder is not in the working directory. */
export function statWithin(root: string): (name: string) => Stats | undefined {
  const folders = new Map([['.', true]]);
  const isReal = (folder: string): boolean => {
    const found = folders.get(folder) ?? (isReal(dirname(folder)) && !!statOf(root, folder)?.isDirectory());
    folders.set(folder, found);
    return found;
  };
  return (name) => (isReal(dirname(name)) ? statOf(root, name) : undefined);
}

/** A stamp begins with it. That of a file which has not settled is nothing else, and so matches no later one. */
export function inodeOf(file: { stamp: string } | undefined): string {
  return file?.stamp.split(' ', 1)[0] ?? '';
}

function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';
}
