// Compares what should be undone with the files as they are now.
import { existsSync } from 'node:fs';
import { isSame, loadContent } from '../../checkpoints/contents.js';
import type { Cache } from '../../checkpoints/folders.js';
import { statWithin, takeSnapshot } from '../../checkpoints/snapshot.js';
import { MOST_LISTED_FILES, type UndoRequest } from '../../contract/rewinds.js';
import { isFolder, parentsOf, walk } from '../../git/files.js';
import { readableName } from '../../git/names.js';
import { ConflictError } from '../../store/errors.js';
import type { FileChange, RecordedChange, Report } from '../../store/tables/checkpoints.js';
import { nameSome, plural } from '../../text/clip.js';
import { findConflict } from './history.js';

export type Choices = Required<UndoRequest>;

export interface Plan {
  /** From each file as it is, to what it is to be. The cache has the former. */
  changes: FileChange[];
  report: Report;
}

export const NO_PLAN: Plan = {
  changes: [],
  report: { files: [], fileCount: 0, conflicts: [], conflictCount: 0, notUndone: [] },
};

/**
 * Plans to take each file back to where its history begins. The cache must be locked.
 * @throws {ConflictError} if there is a conflict, and it is neither a dry run nor said what to do.
 */
export async function planRestore(
  { root, cache, kept }: { root: string; cache: Cache; kept: string },
  histories: Map<string, RecordedChange[]>,
  { dryRun, onConflict }: Choices,
): Promise<Plan> {
  if (histories.size > 0 && !existsSync(root))
    throw new ConflictError(`${root} no longer exists. If it was moved, say so with holdfast relocate.`);
  const now = await takeSnapshot(root, cache, { names: histories.keys(), ignored: [] });
  const conflicts = new Map<string, string>();
  const lost: string[] = [];
  let changes: FileChange[] = [];
  for (const [name, history] of histories) {
    const file = now.files.get(name);
    const [before, after] = [file && { hash: file.hash, mode: file.mode }, history[0]?.before];
    if (now.skipped.has(name)) {
      conflicts.set(name, 'it is now too large, or cannot be read, so no copy of it could be kept');
      continue;
    }
    if (isSame(before, after)) continue;
    if (after && !(await loadContent(kept, after.hash))) {
      lost.push(readableName(name));
      continue;
    }
    const conflict = findConflict(history, before);
    if (conflict) conflicts.set(name, conflict);
    if (!conflict || onConflict === 'overwrite') changes.push({ name, before, after });
  }
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ name }) => name));
  const blocked = new Set(changes.filter(({ name, before }) => !before && isBlocked(root, name, deleted)));
  for (const { name } of blocked) conflicts.set(name, "someone else's file or folder is in its way");
  changes = changes.filter((change) => !blocked.has(change));

  const listed = [...conflicts].map(([name, reason]) => ({ path: readableName(name), reason }));
  if (listed.length > 0 && onConflict === 'refuse' && !dryRun) throw refusal(listed);
  const changed = new Set(changes.map(({ name }) => name));
  const left = [...conflicts.keys()].filter((name) => !changed.has(name)).map(readableName);
  const notUndone = [
    ...(left.length > 0 && onConflict !== 'refuse' ? [`Files in conflict: ${nameSome(left)}.`] : []),
    ...(lost.length > 0 ? [`Files whose copy is missing or damaged: ${nameSome(lost)}.`] : []),
  ];
  const report = { conflicts: listed.slice(0, MOST_LISTED_FILES), conflictCount: listed.length, notUndone };
  return { changes, report: { ...listFiles(changes), ...report } };
}

export function listFiles(changes: FileChange[]): Pick<Report, 'files' | 'fileCount'> {
  return {
    files: changes.slice(0, MOST_LISTED_FILES).map(({ name, before, after }) => ({
      path: readableName(name),
      action: !after ? 'delete' : before ? 'restore' : 'recreate',
    })),
    fileCount: changes.length,
  };
}

/** Whether a file that stays is where a folder must be, or inside a folder that is where this file must be. */
function isBlocked(root: string, name: string, deleted: Set<string>): boolean {
  const stat = statWithin(root);
  const stays = (other: string): boolean => !deleted.has(other);
  const above = parentsOf(name).map((folder) => folder.slice(0, -1));
  if (above.some((folder) => stat(folder)?.isDirectory() === false && stays(folder))) return true;
  if (!stat(name)?.isDirectory()) return false;
  for (const inner of walk(root, `${name}/`)) if (!isFolder(inner) && stays(inner)) return true;
  return false;
}

function refusal(conflicts: Report['conflicts']): ConflictError {
  const named = nameSome(conflicts.map(({ path, reason }) => `${path} (${reason})`));
  return new ConflictError(
    `Nothing was changed, because ${plural(conflicts.length, 'file')} may hold someone else's work: ${named}. Pass --on-conflict keep to leave such files, or --on-conflict overwrite to replace them.`,
  );
}
