// Files that look new and are not. A rewind deletes what is new, which here could be the only copy.
import { statOf } from '../git/files.js';
import { readableName } from '../git/names.js';
import type { Snapshot } from './snapshot-files.js';
import { inodeOf } from './snapshot.js';

/** A file system's clock runs a few ticks behind the system's. */
const CLOCK_LAG_MS = 50;

/**
 * Tells whether a file is older than `before`, and yet was in it under no name: it was moved here from outside, or
 * from among the ignored files. A file system that keeps no time of birth cannot say.
 */
export function movedInSince(root: string, before: Snapshot, takenAt: number): (name: string) => boolean {
  let known: Set<string> | undefined;
  return (name) => {
    const { birthtimeMs = 0, nlink, ino } = statOf(root, name) ?? {};
    if (nlink !== 1 || birthtimeMs <= 0 || birthtimeMs >= takenAt - CLOCK_LAG_MS) return false;
    if (inodeOf(before.files.get(name)) === String(ino)) return false;
    known ??= new Set(Array.from(before.files.values(), inodeOf));
    return !known.has(String(ino));
  };
}

/** Where case does not count, as on macOS, a file renamed from `a` to `A` is found under both. Returns the new names. */
export function findRecased(before: Snapshot, after: Snapshot): Set<string> {
  if (before.files === after.files) return new Set();
  const added = [...after.files.keys()].filter((name) => !before.files.has(name));
  if (added.length === 0) return new Set();
  const folded = (name: string): string => readableName(name).normalize().toLowerCase();
  const byInode = new Map(added.map((name) => [inodeOf(after.files.get(name)), name]));
  const recased = new Set<string>();
  for (const old of before.files.keys()) {
    const name = byInode.get(inodeOf(after.files.get(old)));
    if (name !== undefined && folded(name) === folded(old)) recased.add(name);
  }
  return recased;
}
