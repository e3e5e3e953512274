// Writes the files of a rewind, or of its undoing. Every step can be repeated, so any process can finish after a crash.
import { open, rename, rm, rmdir, symlink, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isLink, isSame, loadContent, unless } from '../../checkpoints/contents.js';
import { Cache, keptFolder } from '../../checkpoints/folders.js';
import { takeSnapshot } from '../../checkpoints/snapshot.js';
import { isInside } from '../../config/project.js';
import { messageOf } from '../../errors/message-of.js';
import { isFolder, makeFolders, parentsOf, statOf, walk } from '../../git/files.js';
import { pathOf, readableName } from '../../git/names.js';
import { defineHostRequest } from '../../hosts/requests.js';
import type { Service } from '../../runtime/service.js';
import { findRewind, updateRewind } from '../../store/checkpoints.js';
import { fromJson, toJson } from '../../store/json.js';
import { findSession } from '../../store/sessions.js';
import type { FileChange, FileVersion } from '../../store/tables/checkpoints.js';
import { nameSome } from '../../text/clip.js';
import { listFiles } from './plan.js';

/** Posted with each rewind and each undoing. It finds nothing left to do, unless the process that began it has died. */
export const finishRewind = defineHostRequest('finishRewind', async (service, { id }: { id: string }) => {
  const root = (await findRewind(service.store.db, id))?.root;
  if (root) await Cache.of(service.home, root).locked(() => writeFiles(service, id));
});

/** The cache must be locked. */
export async function writeFiles({ store, home }: Service, id: string): Promise<void> {
  const rewind = await findRewind(store.db, id);
  if (!rewind?.root || (rewind.state !== 'rewinding' && rewind.state !== 'undoing')) return;
  const { root, sessionId } = rewind;
  const changes = fromJson(rewind.changes);
  const names = changes.map(({ name }) => name);
  const now = await takeSnapshot(root, Cache.of(home, root), { names, ignored: [] });
  const goesOn = await findSession(store.db, rewind.state === 'rewinding' ? rewind.forkId : sessionId);
  const failures = new Map<string, string>();

  const apply = async ({ name, before, after }: FileChange): Promise<void> => {
    const file = now.files.get(name);
    if (!now.skipped.has(name) && isSame(file, after)) return;
    if (now.skipped.has(name) || !isSame(file, before)) throw new Error('it was changed meanwhile');
    if (after) await putFile(root, name, after, keptFolder(home, sessionId), id);
    else await deleteFile(root, name, goesOn?.cwd ?? root);
  };
  // Deletions come first, since a file may be where a folder must be, or the other way round.
  for (const change of changes.toSorted((a, b) => Number(!!a.after) - Number(!!b.after)))
    await apply(change).catch((error: NodeJS.ErrnoException) =>
      failures.set(change.name, `${readableName(change.name)} (${error.code ?? messageOf(error)})`),
    );

  const done = changes.filter(({ name }) => !failures.has(name));
  const report = { ...fromJson(rewind.report), ...listFiles(done) };
  if (failures.size > 0)
    report.notUndone.unshift(`Files that could not be written: ${nameSome([...failures.values()])}.`);
  const state = rewind.state === 'rewinding' ? 'rewound' : 'undone';
  await store.write((tx) => updateRewind(tx, id, { state, changes: toJson(done), report: toJson(report) }));
}

/** Folders that it leaves empty go too, except the one in which the session goes on. */
async function deleteFile(root: string, name: string, cwd: string): Promise<void> {
  await unlink(pathOf(root, name));
  for (const folder of parentsOf(name).toReversed()) {
    if (isInside(cwd, `${root}/${readableName(folder)}`)) return;
    await rmdir(pathOf(root, folder)).catch(unless('ENOTEMPTY', 'EEXIST', 'EACCES', 'EBUSY'));
  }
}

/** The file is whole at every moment, and nothing is written through a link. */
async function putFile(
  root: string,
  name: string,
  version: FileVersion,
  kept: string,
  id: string,
): Promise<void> {
  const bytes = await loadContent(kept, version.hash);
  if (!bytes) throw new Error('its copy is missing or damaged');
  if (!makeFolders(root, parentsOf(name))) throw new Error('a file or link is in the way');
  if (statOf(root, name)?.isDirectory())
    for (const folder of [...walk(root, `${name}/`)].filter(isFolder).toReversed())
      await rmdir(pathOf(root, folder));
  // A later attempt uses the same name, and so clears away what a crash left.
  const draft = pathOf(root, `${dirname(name)}/.holdfast-${id}`);
  await rm(draft, { force: true });
  try {
    if (isLink(version.mode)) await symlink(bytes, draft);
    else await writeSynced(draft, bytes, version.mode);
    await rename(draft, pathOf(root, name));
  } finally {
    await rm(draft, { force: true });
  }
}

async function writeSynced(path: Buffer, bytes: Buffer, mode: number): Promise<void> {
  const handle = await open(path, 'wx', 0o600);
  try {
    await handle.writeFile(bytes);
    await handle.chmod(mode & 0o7777);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
