// What of a home goes into a backup. Everything does unless it is named here, so a new file is not lost by omission.
import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, open, readdir, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';

export const MANIFEST = 'backup.json';
export const STORE = 'store.db';
export const DUMP = 'store.pgdump';
export const SECRET_KEY = 'secret-key';
/** Where a restore prepares what it is about to put in place. */
export const STAGE = 'restoring';
/** Where a restore puts what it has replaced. */
export const REPLACED = 'replaced';

/** Workflows start again from the store, a worktree means nothing without its repository, and a cache fills again. */
const LEFT_OUT = new Set([
  'run',
  'logs',
  'engine',
  'worktrees',
  'checkpoint-cache',
  STAGE,
  REPLACED,
  MANIFEST,
  DUMP,
]);

/** For a name at the top of a home. The store is copied in its own way. */
export function isBackedUp(name: string): boolean {
  return (
    !LEFT_OUT.has(name) &&
    !name.startsWith(STORE) &&
    !name.startsWith('engine.') &&
    !name.startsWith('engine-')
  );
}

/** Copies files, folders and links to the disk itself. What a running service removes meanwhile is passed over. */
export async function copyTree(source: string, target: string): Promise<void> {
  try {
    const stats = await lstat(source);
    if (stats.isSymbolicLink()) return await symlink(await readlink(source), target);
    if (stats.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    else if (stats.isDirectory()) {
      await mkdir(target, { mode: 0o700 });
      for (const name of await readdir(source)) await copyTree(join(source, name), join(target, name));
    } else return;
    await syncToDisk(target);
  } catch (error) {
    const isGone = await lstat(source).then(
      () => false,
      (it: NodeJS.ErrnoException) => it.code === 'ENOENT',
    );
    if (!isGone) throw error;
  }
}

export async function syncToDisk(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
