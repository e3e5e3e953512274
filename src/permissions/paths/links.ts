import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

const MAX_HOPS = 40;
const MAX_PATH_CHARS = 4_096;

export interface Resolved {
  /** With every link resolved, even where the file does not exist yet. */
  real: string;
  /** The path as given, then as it reads after each link, ending with `real`. */
  names: string[];
  /** False for a loop of links, or a path whose meaning depends on the process that opens it. */
  certain: boolean;
}

type Entry = 'missing' | 'folder' | 'file' | { target: string };

export function isWithin(folder: string, path: string): boolean {
  return (
    folder === '/' ||
    (path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/'))
  );
}

export function childOf(folder: string, name: string): string {
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}

/** Resolves paths as the kernel does. It remembers what it saw, so make one for each decision or search. */
export class Links {
  private readonly entries = new Map<string, Entry>();

  resolve(path: string): Resolved {
    const names = [resolve(path)];
    const pending = path.split('/').reverse();
    let real = '/';
    for (let hops = 0; pending.length > 0;) {
      const name = pending.pop()!;
      if (name === '' || name === '.') continue;
      const next = name === '..' ? dirname(real) : childOf(real, name);
      const entry = this.look(next);
      if (typeof entry === 'string') real = entry === 'missing' ? next : withTrueCase(next);
      else if (++hops > MAX_HOPS) return { real: next, names, certain: false };
      else {
        if (entry.target.startsWith('/')) real = '/';
        pending.push(...entry.target.split('/').reverse());
        names.push(resolve(real, pending.toReversed().join('/').replace(/^\/+/, '')));
      }
    }
    if (names.at(-1) !== real) names.push(real);
    return {
      real,
      names,
      certain: !names.some((name) => /^\/(?:proc|dev)\//.test(name) && !isWithin('/dev/shm', name)),
    };
  }

  isFolder(realPath: string): boolean {
    return this.look(realPath) === 'folder';
  }

  exists(realPath: string): boolean {
    return this.look(realPath) !== 'missing';
  }

  private look(path: string): Entry {
    const entry = this.entries.get(path) ?? inspect(path);
    this.entries.set(path, entry);
    return entry;
  }
}

function inspect(path: string): Entry {
  if (path.length > MAX_PATH_CHARS) return 'missing';
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return 'missing';
    if (stats.isSymbolicLink()) return { target: readlinkSync(path) };
    return stats.isDirectory() ? 'folder' : 'file';
  } catch {
    // What cannot be looked at cannot be opened either.
    return 'missing';
  }
}

/** On macOS `.ENV` opens `.env`. */
function withTrueCase(path: string): string {
  if (process.platform !== 'darwin') return path;
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
