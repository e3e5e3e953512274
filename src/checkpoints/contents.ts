// The contents of files, each stored under its hash. They are plain bytes, so no filter or line ending comes into it.
import { createHash } from 'node:crypto';
import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { link, open, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { FileChange, FileVersion } from '../store/tables/checkpoints.js';

export const MOST_FILE_BYTES: number = 20 * 1024 * 1024;
const FILES_AT_ONCE = 8;
/** Handing a file this small to the thread pool costs several times as much as copying it. */
const SMALL_BYTES = 128 * 1024;
/** If a pipe or a link has just taken a file's place, this neither waits nor follows. */
const READ_ONLY = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export function isLink(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

export function isSame(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return a?.hash === b?.hash && a?.mode === b?.mode;
}

function hashOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Stores a file's bytes, or a link's target, and returns their hash. Undefined if it is gone or may not be read. */
export async function copyContent(
  path: Buffer,
  { mode, size }: Stats,
  folder: string,
): Promise<string | undefined> {
  const isSmall = size < SMALL_BYTES;
  let bytes: Buffer;
  try {
    if (isLink(mode)) bytes = readlinkSync(path, 'buffer');
    else bytes = isSmall ? readSmall(path) : await readFile(path, { flag: READ_ONLY });
  } catch (error) {
    return unless('ENOENT', 'EACCES')(error as NodeJS.ErrnoException);
  }
  const hash = hashOf(bytes);
  const copy = join(folder, hash);
  // One that a crash cut short is written again.
  if (statSync(copy, { throwIfNoEntry: false })?.size === bytes.length) return hash;
  if (isSmall) writeFileSync(copy, bytes, { mode: 0o600 });
  else await writeFile(copy, bytes, { mode: 0o600 });
  return hash;
}

function readSmall(path: Buffer): Buffer {
  const descriptor = openSync(path, READ_ONLY);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined if it is missing or damaged. */
export async function loadContent(folder: string, hash: string): Promise<Buffer | undefined> {
  const bytes = await readFile(join(folder, hash)).catch(unless('ENOENT'));
  return bytes && hashOf(bytes) === hash ? bytes : undefined;
}

/** Gives `to` its own links to both sides of each change, and syncs them, so that they outlast a power cut. */
export async function keepContents(
  from: string,
  to: string,
  changes: FileChange[],
  { isSynced = false }: { isSynced?: boolean } = {},
): Promise<void> {
  mkdirSync(to, { recursive: true });
  const versions = changes.flatMap(({ before, after }) => [before, after]);
  const hashes = new Set(versions.flatMap((version) => version?.hash ?? []));
  await pLimit(FILES_AT_ONCE).map(hashes, (hash) =>
    link(join(from, hash), join(to, hash)).then(
      () => (isSynced ? undefined : sync(join(to, hash))),
      unless('EEXIST', 'ENOENT'),
    ),
  );
  if (hashes.size > 0) await sync(to);
}

export function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** For `catch`: these errors give undefined, and any other is thrown on. */
export function unless(...codes: string[]): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (!codes.includes(error.code ?? '')) throw error;
    return undefined;
  };
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
