// The contents of files, each stored under its hash. They are plain bytes, so no filter or line ending comes into it.
import { createHash } from 'node:crypto';
import { constants, statSync } from 'node:fs';
import { link, mkdir, open, readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { FileChange, FileVersion } from '../store/tables/checkpoints.js';

export const MOST_FILE_BYTES: number = 20 * 1024 * 1024;
export const FILES_AT_ONCE = 8;

export function isLink(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

export function isSame(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return a?.hash === b?.hash && a?.mode === b?.mode;
}

export function hashOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** A file's bytes, or a link's target. If a pipe or a link has just taken a file's place, it neither waits nor follows. */
export function readBytes(path: Buffer, mode: number): Promise<Buffer> {
  if (isLink(mode)) return readlink(path, 'buffer');
  return readFile(path, { flag: constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK });
}

/** Returns the hash. One that a crash cut short is written again. */
export async function saveContent(folder: string, bytes: Buffer): Promise<string> {
  const hash = hashOf(bytes);
  const path = join(folder, hash);
  if (statSync(path, { throwIfNoEntry: false })?.size !== bytes.length)
    await writeFile(path, bytes, { mode: 0o600 });
  return hash;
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
  await mkdir(to, { recursive: true });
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
