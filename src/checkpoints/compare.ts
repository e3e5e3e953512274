// What changed between two snapshots, and whose work it is.
import { parentsOf } from '../git/files.js';
import { readableName } from '../git/names.js';
import type { Doubt, FileChange, FileVersion, Omission, Writer } from '../store/tables/checkpoints.js';
import { isSame } from './contents.js';
import { findRecased } from './moves.js';
import type { Snapshot } from './snapshot-files.js';

/** While a call runs for longer than this, a person has probably turned to other work, perhaps in the same folder. */
const LONG_MS = 10 * 60 * 1000;
const MOST_OMISSIONS = 200;

/** The only files that these writers change. Undefined if one of them may change any. */
export function namesOf(writers: Writer[]): string[] | undefined {
  return writers.every(({ names }) => names) ? writers.flatMap(({ names }) => names ?? []) : undefined;
}

export function compareSnapshots(
  before: Snapshot,
  after: Snapshot,
  only: string[] | undefined,
): { changes: FileChange[]; omissions: Omission[] } {
  const changes: FileChange[] = [];
  const omissions: Omission[] = [];
  const omit = (kind: Omission['kind'], name: string): unknown =>
    omissions.length < MOST_OMISSIONS && omissions.push({ kind, name: readableName(name) });
  const recased = findRecased(before, after);

  const all = before.files === after.files ? [] : [...before.files.keys(), ...after.files.keys()];
  for (const name of new Set(only ?? all)) {
    const [was, is] = [before.files.get(name), after.files.get(name)];
    if (isSame(was, is)) continue;
    // A file that one side skipped is not new or gone. Taking it for new would have a rewind delete it.
    const skipped = was && is ? undefined : skippedIn(was ? after : before, name);
    if (skipped) omit(skipped, name);
    else if (recased.has(name)) omit('case', name);
    else changes.push({ name, before: versionOf(was), after: versionOf(is) });
  }
  for (const name of new Set(only ?? [...before.skipped.keys(), ...after.skipped.keys()])) {
    const [was, is] = [before.skipped.get(name), after.skipped.get(name)];
    const kind = (was ?? is)?.kind;
    // A change inside another repository cannot be seen from here, so each of those is named.
    if (kind && !before.files.has(name) && (kind === 'nested' || was?.stamp !== is?.stamp)) omit(kind, name);
  }
  if (!only && before.head !== after.head) omissions.push({ kind: 'head', name: before.head ?? '' });
  return { changes, omissions };
}

/** `others` are the writers of other sessions that were at work in the folder meanwhile. */
export function doubtAbout(name: string, own: Writer[], others: Writer[], tookMs: number): Doubt | undefined {
  if (own.some(({ names }) => names?.includes(name))) return tookMs > LONG_MS ? 'long' : undefined;
  if (own.every(({ kind, names }) => names || kind === 'task')) return 'task';
  if (others.some(({ kind, names }) => kind !== 'task' && (names?.includes(name) ?? true))) return 'session';
  return tookMs > LONG_MS ? 'long' : undefined;
}

function skippedIn({ skipped }: Snapshot, name: string): Omission['kind'] | undefined {
  return [name, ...parentsOf(name)].map((one) => skipped.get(one)?.kind).find(Boolean);
}

function versionOf(file: FileVersion | undefined): FileVersion | undefined {
  return file && { hash: file.hash, mode: file.mode };
}
