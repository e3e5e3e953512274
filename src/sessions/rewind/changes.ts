// All that a session changed, from its checkpoints alone: what has happened to the files since makes no difference.
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { isSame, loadContent } from '../../checkpoints/contents.js';
import { keptFolder } from '../../checkpoints/folders.js';
import type { ChangedFile, ChangesPage } from '../../contract/rewinds.js';
import { readableName } from '../../git/names.js';
import { defineHostRequest } from '../../hosts/requests.js';
import type { Service } from '../../runtime/service.js';
import { checkpointsFrom } from '../../store/checkpoints.js';
import { paced } from '../../store/paced.js';
import type { FileChange, FileVersion } from '../../store/tables/checkpoints.js';
import { turnsOf } from '../../store/turn-lookups.js';
import { diffHunks, formatHunks } from '../../tools/files/diff.js';
import { describeOmissions, historyOf } from './history.js';
import { findRootSession } from './points.js';
import { secretsOf, type Secrets } from './secrets.js';
import { describeUncovered } from './uncovered.js';

const PAGE_CHARS = 1_000_000;
const MOST_COMPARED_BYTES = 2_000_000;

export const changesHere = defineHostRequest('sessionChanges', listChanges);

async function listChanges(
  service: Service,
  { id, skip, limit }: { id: string; skip: number; limit: number },
): Promise<ChangesPage> {
  const { db } = service.store;
  const session = await findRootSession(db, id);
  const turns = await turnsOf(db, id);
  const checkpoints = await checkpointsFrom(db, id, 0);
  const { root, files: histories } = historyOf(checkpoints);
  const all = [...histories]
    .map(([name, changes]) => ({
      name,
      before: changes[0]?.before,
      after: changes.at(-1)?.after,
      shared: changes.some(
        ({ before, doubt }, at) => doubt || (at > 0 && !isSame(before, changes[at - 1]?.after)),
      ),
    }))
    .filter(({ before, after }) => !isSame(before, after));

  const files: ChangedFile[] = [];
  if (root !== undefined && skip < all.length) {
    const positions = new Set(checkpoints.map(({ position }) => position));
    const secrets = await secretsOf(
      service,
      session,
      turns.filter(({ position }) => positions.has(position)),
    );
    let room = PAGE_CHARS;
    for await (const change of paced(all.slice(skip, skip + limit))) {
      const file = await describeChange(change, root, keptFolder(service.home, id), secrets);
      files.push({ ...file, shared: change.shared || undefined });
      room -= file.diff.length;
      if (room <= 0) break;
    }
  }
  const notices = [
    ...(checkpoints.some(({ endedAt }) => endedAt === null)
      ? ['What a call or task that still runs has changed.']
      : []),
    ...(checkpoints.some(({ changes }) => changes === null)
      ? ['Old changes, whose checkpoints the clean-up has removed.']
      : []),
    ...describeOmissions(checkpoints, root),
    ...(await describeUncovered(service, session, turns, checkpoints)),
  ].map((sentence) => `Not shown: ${sentence.charAt(0).toLowerCase()}${sentence.slice(1)}`);
  const end = skip + files.length;
  return { root, files, total: all.length, notices, next: end < all.length ? String(end) : undefined };
}

async function describeChange(
  { name, before, after }: FileChange,
  root: string,
  kept: string,
  secrets: Secrets,
): Promise<ChangedFile> {
  const path = readableName(name);
  const [from, to] = [quote(`a/${path}`), quote(`b/${path}`)];
  const header = [`diff --git ${from} ${to}`, ...describeModes(before, after), ''].join('\n');
  const status = !before ? 'added' : after ? 'modified' : 'deleted';
  const bare = { path, status, diff: header, added: 0, removed: 0 } as const;
  if (secrets.isSecret(join(root, path))) return { ...bare, omitted: 'secret' };
  const read = async (version?: FileVersion): Promise<Buffer | undefined> =>
    version ? loadContent(kept, version.hash) : Buffer.alloc(0);
  const [old, fresh] = [await read(before), await read(after)];
  if (!old || !fresh) return { ...bare, diff: `${header}\\ Its copy is missing or damaged\n` };
  if (Math.max(old.length, fresh.length) > MOST_COMPARED_BYTES) return { ...bare, omitted: 'large' };
  if ([old, fresh].some((bytes) => !isUtf8(bytes) || bytes.includes(0)))
    return { ...bare, omitted: 'binary' };

  // Masked first, since a diff would split a secret of several lines.
  const hunks = diffHunks(secrets.mask(old.toString()), secrets.mask(fresh.toString()));
  const count = (sign: string): number =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  const sides = `--- ${before ? from : '/dev/null'}\n+++ ${after ? to : '/dev/null'}\n`;
  const body = formatHunks('', hunks).replace('--- \n+++ \n', () => sides);
  return { ...bare, diff: header + body, added: count('+'), removed: count('-') };
}

function describeModes(before: FileVersion | undefined, after: FileVersion | undefined): string[] {
  const [old, fresh] = [before?.mode.toString(8), after?.mode.toString(8)];
  if (old === undefined) return [`new file mode ${fresh}`];
  if (fresh === undefined) return [`deleted file mode ${old}`];
  return old === fresh ? [] : [`old mode ${old}`, `new mode ${fresh}`];
}

/** So that a line break in a name cannot pass for a line of the diff. */
function quote(path: string): string {
  return /[\p{Cc}"\\]/u.test(path) ? JSON.stringify(path) : path;
}
