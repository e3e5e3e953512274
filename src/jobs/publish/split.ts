// Shares a job's changes out among parts. What has been published stays where it is, as far as it can.
import { shortDigest } from '../../text/ids.js';
import { countFiles, type Change } from './changes.js';

/** A part that has been pushed, and is neither merged nor closed. */
export interface Standing {
  name: string;
  groups: string[];
  keys: string[];
}

export interface Share {
  name: string;
  groups: string[];
  /** In the branch's order. None, if a standing part has lost them all. */
  changes: Change[];
}

export interface Splitting {
  /** Sets of changes that must stay together. */
  units: Change[][];
  /** All of them, in the branch's order. */
  changes: readonly Change[];
  standing: readonly Standing[];
  /** The names of all the job's parts that were ever pushed. */
  taken: readonly string[];
  groupsOf(file: string): string[];
  maxFiles?: number;
}

const MOST_NAME_CHARS = 60;

/** Joins the changes that touch the same path, and the items of each pair in `links`. */
export function findUnits(
  changes: readonly Change[],
  links: readonly (readonly [number, number])[],
): Change[][] {
  const leaders = changes.map((_, at) => at);
  const leaderOf = (at: number): number => {
    while (leaders[at] !== at) at = leaders[at] = leaders[leaders[at]!]!;
    return at;
  };
  const join = (a: number, b: number | undefined): void => {
    if (b !== undefined) leaders[leaderOf(a)] = leaderOf(b);
  };
  const byFile = new Map<string, number>();
  for (const [at, { files }] of changes.entries()) {
    for (const file of files) {
      join(at, byFile.get(file));
      byFile.set(file, at);
    }
  }
  // One change may put a folder where another has removed a file.
  for (const [file, at] of byFile)
    for (const slash of file.matchAll(/\//g)) join(at, byFile.get(file.slice(0, slash.index)));
  // An item that changed nothing still links those on either side of it.
  const byItem = new Map(
    changes.flatMap(({ item }, at) => (item === undefined ? [] : [[item, at] as const])),
  );
  const needs = new Map<number, number[]>();
  for (const [item, needed] of links) if (!needs.get(item)?.push(needed)) needs.set(item, [needed]);
  for (const [item, at] of byItem) {
    const reached = new Set(needs.get(item));
    for (const needed of reached) {
      if (byItem.has(needed)) join(at, byItem.get(needed));
      else for (const next of needs.get(needed) ?? []) reached.add(next);
    }
  }
  const units = new Map<number, Change[]>();
  for (const [at, change] of changes.entries()) {
    const leader = leaderOf(at);
    if (!units.get(leader)?.push(change)) units.set(leader, [change]);
  }
  return [...units.values()];
}

export function split({
  units,
  changes,
  standing,
  taken,
  groupsOf,
  maxFiles = Infinity,
}: Splitting): Share[] {
  const shares = standing.map(({ name, groups }) => ({ name, groups, files: 0 }));
  const homes = new Map(standing.flatMap(({ keys }, at) => keys.map((key) => [key, at] as const)).reverse());
  const placed = new Map<Change, number>();
  const place = (unit: Change[], at: number): void => {
    for (const change of unit) placed.set(change, at);
    shares[at]!.files += countFiles(unit);
  };
  // A unit that spans several standing parts goes to the oldest.
  const homeOf = (unit: Change[]): number =>
    unit.reduce((oldest, { key }) => Math.min(oldest, homes.get(key) ?? Infinity), Infinity);
  for (const unit of units) if (homeOf(unit) < Infinity) place(unit, homeOf(unit));

  const names = new Set(taken);
  // Items land as they finish, so the branch's order would give other parts on each run of the same job.
  const firstItemOf = (unit: Change[]): number =>
    unit.reduce((first, { item = first }) => Math.min(first, item), Number.MAX_SAFE_INTEGER);
  const fresh = units.filter((it) => homeOf(it) === Infinity).sort((a, b) => firstItemOf(a) - firstItemOf(b));
  for (const unit of fresh) {
    const groups = [...new Set(unit.flatMap(({ files }) => files.flatMap(groupsOf)))].sort();
    const [label, size] = [groups.join('\0'), countFiles(unit)];
    const fitting = shares.findIndex(
      (share) => (share.files === 0 || share.files + size <= maxFiles) && share.groups.join('\0') === label,
    );
    place(unit, fitting >= 0 ? fitting : shares.push({ name: newName(groups, names), groups, files: 0 }) - 1);
  }
  const result = shares.map(({ name, groups }): Share => ({ name, groups, changes: [] }));
  for (const change of changes) result[placed.get(change) ?? -1]?.changes.push(change);
  return result;
}

/** Fit for a branch, on any file system. */
export function newName(groups: readonly string[], names: Set<string>): string {
  const whole = groups.join(' ');
  const words = whole
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9_]+/g);
  const stem = words?.join('-').slice(0, MOST_NAME_CHARS).replace(/-$/, '') ?? shortDigest(whole).slice(0, 8);
  let name = stem;
  for (let count = 2; names.has(name); count += 1) name = `${stem}-${count}`;
  names.add(name);
  return name;
}
