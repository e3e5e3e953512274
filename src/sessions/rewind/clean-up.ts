// Removes the copies of files that no checkpoint needs any more.
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { removeFolder } from '../../checkpoints/contents.js';
import { Cache, cacheFolders, keptFolder, keptFolders } from '../../checkpoints/folders.js';
import { loadSnapshot } from '../../checkpoints/snapshot-files.js';
import type { Service } from '../../runtime/service.js';
import { expireCheckpoints, openSnapshots } from '../../store/checkpoints.js';
import type { Census } from '../census.js';
import { isOlder, namesIn } from '../leftovers.js';

/** Returns the folders of sessions that are gone or long idle. Unless it is a dry run, their checkpoints have expired. */
export async function oldCheckpoints(
  { store, home }: Service,
  census: Census,
  { orphanCutoff, dryRun }: { orphanCutoff: number; dryRun: boolean },
): Promise<string[]> {
  const sessions = new Map(census.sessions.map((id) => [basename(keptFolder(home, id)), id]));
  const old: string[] = [];
  for (const name of await namesIn(keptFolders(home))) {
    const [id, folder] = [sessions.get(name), join(keptFolders(home), name)];
    if (id !== undefined && !census.dormant.has(id)) continue;
    if (!(await isOlder(folder, id === undefined ? orphanCutoff : census.cutoff))) continue;
    if (id !== undefined && !dryRun) await store.write((tx) => expireCheckpoints(tx, id));
    old.push(folder);
  }
  return old;
}

/** Keeps what open checkpoints need, and each directory's latest snapshot unless that was made before the cutoff. */
export async function trimCaches(service: Service, cutoff: number): Promise<void> {
  const folder = cacheFolders(service.home);
  for (const name of await namesIn(folder)) await trimCache(service, new Cache(join(folder, name)), cutoff);
}

export function trimCache({ store }: Service, cache: Cache, cutoff: number): Promise<void> {
  return cache.locked(async () => {
    if (await isOlder(cache.latest, cutoff)) await rm(cache.latest, { force: true });
    const open = new Set((await openSnapshots(store.db)).map(({ snapshot }) => snapshot));
    const snapshots = [cache.latest];
    for (const name of await namesIn(cache.snapshots)) {
      if (open.has(name)) snapshots.push(join(cache.snapshots, name));
      else await rm(join(cache.snapshots, name), { force: true });
    }
    const needed = new Set<string>();
    for (const path of snapshots)
      for (const { hash } of (await loadSnapshot(path))?.files.values() ?? []) needed.add(hash);
    if (needed.size === 0) return removeFolder(cache.contents);
    for (const hash of await namesIn(cache.contents))
      if (!needed.has(hash)) await rm(join(cache.contents, hash), { force: true });
  });
}
