// Snapshots on the disk, which are read and written under their cache's lock. Most are the same as the one before,
// so they are parsed and written as seldom as possible.
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, fstatSync, linkSync, openSync, readSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { FileVersion } from '../store/tables/checkpoints.js';
import { unless } from './contents.js';

export interface Skipped {
  kind: 'ignored' | 'large' | 'unreadable' | 'nested';
  stamp: string;
}

/** Sessions share one, so it is never changed. */
export interface Snapshot {
  /** Present if it is of the whole directory. */
  readonly head?: string;
  readonly files: ReadonlyMap<string, FileVersion & { stamp: string }>;
  /** What is there, and was not copied. A folder's name ends with a slash. */
  readonly skipped: ReadonlyMap<string, Skipped>;
}

/** By the id with which each file ends. */
const remembered = new LRUCache<string, Snapshot>({
  max: 64,
  maxSize: 250_000,
  sizeCalculation: ({ files, skipped }) => 1 + files.size + skipped.size,
  ttl: 10 * 60 * 1000,
  ttlAutopurge: true,
});

/** Where each was written or parsed. That file may have been removed or replaced since. */
const sources = new WeakMap<Snapshot, { path: string; id: string }>();

const ENDING = /"([\da-f-]{36})"\]$/;
const ENDING_BYTES = 39;

export async function saveSnapshot(path: string, snapshot: Snapshot): Promise<void> {
  if (!existsSync(dirname(path))) await mkdir(dirname(path), { recursive: true });
  const source = sources.get(snapshot);
  if (source && idOf(source.path) === source.id && tryToLink(source.path, path)) return;
  const { head, files, skipped } = snapshot;
  const id = randomUUID();
  await writeFile(`${path}.new`, JSON.stringify([head, [...files], [...skipped], id]));
  await rename(`${path}.new`, path);
  remember(path, id, snapshot);
}

/** Undefined if it is missing, or a power cut has emptied it. */
export async function loadSnapshot(path: string): Promise<Snapshot | undefined> {
  try {
    const known = remembered.get(idOf(path) ?? '');
    if (known) return known;
    const [head, files, skipped, id] = JSON.parse(await readFile(path, 'utf8')) as [
      string | null,
      [],
      [],
      string?,
    ];
    const snapshot: Snapshot = { head: head ?? undefined, files: new Map(files), skipped: new Map(skipped) };
    if (id !== undefined) remember(path, id, snapshot);
    return snapshot;
  } catch (error) {
    return error instanceof SyntaxError ? undefined : unless('ENOENT')(error as NodeJS.ErrnoException);
  }
}

function remember(path: string, id: string, snapshot: Snapshot): void {
  remembered.set(id, snapshot);
  sources.set(snapshot, { path, id });
}

function idOf(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const file = openSync(path, 'r');
  try {
    const ending = Buffer.alloc(ENDING_BYTES);
    readSync(file, ending, 0, ENDING_BYTES, Math.max(0, fstatSync(file).size - ENDING_BYTES));
    return ENDING.exec(ending.toString('latin1'))?.[1];
  } finally {
    closeSync(file);
  }
}

/** It fails if the path is taken, or the file has too many links. */
function tryToLink(existing: string, path: string): boolean {
  try {
    linkSync(existing, path);
    return true;
  } catch {
    return false;
  }
}
