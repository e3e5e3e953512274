// What a working directory holds at one moment.
import type { Stats } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { statOf } from '../git/files.js';
import { pathOf } from '../git/names.js';
import { paced } from '../store/paced.js';
import type { FileVersion } from '../store/tables/checkpoints.js';
import { copyContent, MOST_FILE_BYTES, unless } from './contents.js';
import type { Cache } from './folders.js';

const MOST_FILES = 200_000;
const MOST_BYTES = 2 * 1024 ** 3;
/** File systems keep time coarsely, so a file this new could change again and keep its stamp. */
const SETTLED_MS = 2000;

export interface Skipped {
  kind: 'ignored' | 'large' | 'unreadable' | 'nested';
  stamp: string;
}

export interface Snapshot {
  /** Present if it is of the whole directory. */
  head?: string;
  files: Map<string, FileVersion & { stamp: string }>;
  /** What is there, and was not copied. A folder's name ends with a slash. */
  skipped: Map<string, Skipped>;
}

export interface Wanted {
  head?: string;
  names: Iterable<string>;
  ignored: string[];
  /** Git failed, so `names` has only files that were known before. */
  isUnlisted?: boolean;
}

/** Copies into the cache whatever it lacks of these files. */
export async function takeSnapshot(
  root: string,
  cache: Cache,
  { head, names, ignored }: Wanted,
  signal?: AbortSignal,
): Promise<Snapshot> {
  const known = head === undefined ? undefined : await loadSnapshot(cache.latest);
  const snapshot: Snapshot = { head, files: new Map(), skipped: new Map() };
  const { files, skipped } = snapshot;
  const stat = statWithin(root);
  const unread: [string, Stats][] = [];
  const settled = Date.now() - SETTLED_MS;
  let bytes = 0;
  for await (const name of paced(ignored)) skipped.set(name, { kind: 'ignored', stamp: stampOf(stat(name)) });
  for await (const name of paced(new Set(names))) {
    const stats = stat(name);
    if (!stats) continue;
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
  }

  await mkdir(cache.contents, { recursive: true });
  for await (const [name, stats] of paced(unread)) {
    if (signal?.aborted) break;
    const stamp = stats.ctimeMs < settled ? stampOf(stats) : String(stats.ino);
    const hash = await copyContent(pathOf(root, name), stats, cache.contents);
    if (hash !== undefined) files.set(name, { hash, mode: stats.mode, stamp });
    else if (statOf(root, name)) skipped.set(name, { kind: 'unreadable', stamp: stampOf(stats) });
  }
  // Even a part is worth keeping, as the next attempt goes on from there.
  if (head !== undefined && unread.length > 0) await saveSnapshot(cache.latest, snapshot);
  signal?.throwIfAborted();
  return snapshot;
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

export async function saveSnapshot(path: string, { head, files, skipped }: Snapshot): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.new`, JSON.stringify([head, [...files], [...skipped]]));
  await rename(`${path}.new`, path);
}

/** Undefined if it is missing, or a power cut has emptied it. */
export async function loadSnapshot(path: string): Promise<Snapshot | undefined> {
  try {
    const [head, files, skipped] = JSON.parse(await readFile(path, 'utf8')) as [string | null, [], []];
    return { head: head ?? undefined, files: new Map(files), skipped: new Map(skipped) };
  } catch (error) {
    return error instanceof SyntaxError ? undefined : unless('ENOENT')(error as NodeJS.ErrnoException);
  }
}
