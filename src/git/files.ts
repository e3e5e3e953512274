// Files that git does not track, by the names that git gives them. A folder's name ends with a slash.
import fs from 'node:fs';
import { copyFile, lutimes, readlink, symlink } from 'node:fs/promises';
import { pathOf } from './names.js';

export function isFolder(name: string): boolean {
  return name.endsWith('/');
}

/** The folders above it, outermost first. */
export function parentsOf(name: string): string[] {
  return [...name.matchAll(/\/(?!$)/g)].map(({ index }) => name.slice(0, index + 1));
}

/** Never follows a link at the end of the name. */
export function statOf(top: string, name: string): fs.Stats | undefined {
  try {
    const bare = isFolder(name) ? name.slice(0, -1) : name;
    // A name in ASCII is the same in UTF-8, and a string is far cheaper to make than a buffer.
    return fs.lstatSync(/[^ -~]/.test(bare) ? pathOf(top, bare) : `${top}/${bare}`, {
      throwIfNoEntry: false,
    });
  } catch (error) {
    if (isOutOfReach(error)) return undefined;
    throw error;
  }
}

/** Changes whenever the file is written, even by a tool that keeps its modification time. */
export function stampOf(top: string, name: string): string | undefined {
  const stats = statOf(top, name);
  return stats && `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

export function childrenOf(top: string, folder: string): string[] {
  try {
    return fs
      .readdirSync(pathOf(top, folder), { encoding: 'latin1', withFileTypes: true })
      .map((entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`);
  } catch (error) {
    if (isOutOfReach(error)) return [];
    throw error;
  }
}

/** The name, then all that is below it. It does not enter a folder at which it `stops`. */
export function* walk(top: string, name: string, stops?: (folder: string) => boolean): Generator<string> {
  yield name;
  if (!isFolder(name) || stops?.(name)) return;
  for (const child of childrenOf(top, name)) yield* walk(top, child, stops);
}

/** Copies a file or a link, or makes a folder. It replaces nothing, and writes through no link. Says whether it did. */
export async function copyName(from: string, to: string, name: string): Promise<boolean> {
  if (statOf(to, name)) return false;
  if (isFolder(name)) return makeFolders(to, [...parentsOf(name), name]);
  const stats = statOf(from, name);
  if (!stats || !(stats.isFile() || stats.isSymbolicLink()) || !makeFolders(to, parentsOf(name)))
    return false;
  const [source, target] = [pathOf(from, name), pathOf(to, name)];
  if (stats.isFile()) await copyFile(source, target, fs.constants.COPYFILE_FICLONE);
  else await symlink(await readlink(source, 'buffer'), target);
  // Build tools decide by it what is out of date.
  await lutimes(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  return true;
}

/** False if a file or a link is in the way. */
export function makeFolders(top: string, folders: string[]): boolean {
  return folders.every((folder) => {
    const stats = statOf(top, folder);
    if (!stats) fs.mkdirSync(pathOf(top, folder), { recursive: true });
    return stats?.isDirectory() ?? true;
  });
}

function isOutOfReach(error: unknown): boolean {
  return /^(ENOENT|ENOTDIR|EACCES|ENAMETOOLONG)$/.test((error as NodeJS.ErrnoException).code ?? '');
}
