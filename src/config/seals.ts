// The kernel cannot keep a command from creating a settings file that does not exist yet, and Landlock cannot hold a
// project's at all. A seal records such paths as they were when a command began. If one changed while the command
// lived, no turn reads it until a person has looked.
//
// A seal is one line of JSON. The command's supervisor adds a line end when the last of its processes has gone, and
// whoever finds it broken adds `!`.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { uptime } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { InputError } from '../errors/input-error.js';
import { isAbsent, isInside } from './project.js';
import { replaceFile } from './replace-file.js';
import { stampOf, type Stamp, type Stamped } from './stamps.js';

export interface Watched extends Stamped {
  /** Only turns in this project read it. By default all do. */
  project?: string;
}

interface Sealed extends Watched {
  was: Stamp;
}

/** The end time that a broken seal is given, so that a later edit, which an agent could make, does not clear it. */
const AFTER_ALL_CHANGES = Number.MAX_SAFE_INTEGER;
const ACCEPTED = 'accepted.json';

/** Each new turn examines the seal of every command that is running, and there may be hundreds. */
const openSeals = new LRUCache<string, { sealed: Sealed[]; version: string }>({ max: 2000 });

/** Call it before the command may start. Of overlapping attempts, the first one's seal stands. */
export function seal(holdfastHome: string, spool: string, watched: readonly Watched[]): void {
  const file = sealOf(holdfastHome, spool);
  if (watched.length === 0) return;
  for (const folder of [dirname(file), spool]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(file, JSON.stringify(watched.map((one): Sealed => ({ ...one, was: stampOf(one) }))), {
      flag: 'wx',
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

/** The paths that changed while this command lived. */
export function checkSeal(holdfastHome: string, spool: string): string[] {
  const file = sealOf(holdfastHome, spool);
  const { sealed = [], endedAt = Infinity } = readSeal(file) ?? {};
  const touched = sealed.filter((one) => wasTouched(one, stampOf(one), endedAt));
  if (touched.length === 0) {
    if (endedAt < Infinity) rmSync(file, { force: true });
    return [];
  }
  return findBrokenSeals(holdfastHome).filter((path) => touched.some((one) => one.path === path));
}

/** For a command that never started. */
export function dropSeal(holdfastHome: string, spool: string): void {
  rmSync(sealOf(holdfastHome, spool), { force: true });
}

/** The paths that changed while any command lived; only those that bear on `folder`, if it is given. */
export function findBrokenSeals(holdfastHome: string, folder?: string): string[] {
  const broken = examine(holdfastHome).filter(
    ({ project }) => !project || !folder || isInside(folder, project),
  );
  return [...new Set(broken.map(({ path }) => path))];
}

/** @throws {InputError} if a command may have changed what a turn in this folder would obey. */
export function requireWholeSeals(holdfastHome: string, folder: string): void {
  const paths = findBrokenSeals(holdfastHome, folder);
  if (paths.length === 0) return;
  throw new InputError(
    `${paths.join(', ')} changed while an agent's command was running, and Holdfast obeys what is there. Read it. Then run \`holdfast guard accept\` on this host, or remove what was added.`,
  );
}

/** Takes these paths, as they are now, for a person's own work. */
export function acceptChanges(holdfastHome: string, paths: readonly string[]): void {
  const sealed = listSeals(holdfastHome).flatMap((file) => readSeal(file)?.sealed ?? []);
  const stamps = sealed.filter(({ path }) => paths.includes(path)).map((one) => [one.path, stampOf(one)]);
  if (stamps.length === 0) return;
  const accepted = { ...readAccepted(holdfastHome), ...Object.fromEntries(stamps) };
  replaceFile(join(folderOf(holdfastHome), ACCEPTED), JSON.stringify(accepted), 0o600);
  // That removes the seals of commands that have ended.
  findBrokenSeals(holdfastHome);
}

/** A supervisor that was killed cannot say when its command's daemons end, so its seal stays open until this. */
export function closeAbandonedSeals(holdfastHome: string, isAbandoned: (spoolName: string) => boolean): void {
  for (const file of listSeals(holdfastHome)) {
    const found = readSeal(file);
    if (found && !found.endedAt && isAbandoned(basename(file, '.seal'))) appendFileSync(file, '\n');
  }
}

/** Returns what is broken, and removes the seals that have done their work. */
function examine(holdfastHome: string): Sealed[] {
  const keyOf = ({ identityOnly, only, path }: Sealed): string => `${identityOnly} ${only} ${path}`;
  const stamps = new Map<string, Stamp>();
  const [touched, different] = [new Set<string>(), new Set<string>()];
  let accepted: Record<string, Stamp> | undefined;
  const seals = listSeals(holdfastHome).map((file) => {
    const { sealed = [], endedAt = Infinity } = readSeal(file) ?? {};
    const changed = sealed.filter((one) => {
      const key = keyOf(one);
      const now = stamps.get(key) ?? stampOf(one);
      stamps.set(key, now);
      if (isSame(now, one.was) || isSame(now, (accepted ??= readAccepted(holdfastHome))[one.path]))
        return false;
      if (wasTouched(one, now, endedAt)) touched.add(key);
      if (now[2] !== one.was[2]) different.add(key);
      return true;
    });
    return { file, endedAt, changed };
  });
  // Git rewrites files with the content that they had, which is no change. The two facts may come from two seals:
  // otherwise a second command could hide what the first one wrote, by touching it.
  return seals.flatMap(({ file, endedAt, changed }) => {
    const broken = changed.filter((one) => touched.has(keyOf(one)) && different.has(keyOf(one)));
    if (broken.length === 0 && endedAt < Infinity) rmSync(file, { force: true });
    else if (broken.length > 0 && endedAt < AFTER_ALL_CHANGES) appendFileSync(file, '!\n');
    return broken;
  });
}

function wasTouched({ was }: Sealed, now: Stamp, endedAt: number): boolean {
  return !isSame(now, was) && now[1] <= endedAt;
}

function readSeal(file: string): { sealed: Sealed[]; endedAt?: number } | undefined {
  try {
    const known = openSeals.get(file);
    if (known && known.version === versionOf(statSync(file))) return known;
    const text = readFileSync(file, 'utf8');
    const stats = statSync(file);
    const { mtimeMs } = stats;
    const bootedAt = Date.now() - uptime() * 1000;
    const closedAt = text.endsWith('\n') ? mtimeMs : mtimeMs < bootedAt ? bootedAt : undefined;
    const endedAt = text.endsWith('!\n') ? AFTER_ALL_CHANGES : closedAt;
    const json = text.replace(/[!\n]+$/, '');
    // It is cut short only before its command has started, or by a power cut.
    const sealed = json.endsWith('}]') ? (JSON.parse(json) as Sealed[]) : [];
    if (endedAt === undefined && stats.size === Buffer.byteLength(text))
      openSeals.set(file, { sealed, version: versionOf(stats) });
    else openSeals.delete(file);
    return { sealed, endedAt };
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

function versionOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

function isSame(one: Stamp, other: Stamp | undefined): boolean {
  return one[0] === other?.[0] && one[1] === other[1] && one[2] === other[2];
}

function readAccepted(holdfastHome: string): Record<string, Stamp> {
  const file = join(folderOf(holdfastHome), ACCEPTED);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Record<string, Stamp>) : {};
}

function listSeals(holdfastHome: string): string[] {
  const folder = folderOf(holdfastHome);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith('.seal')).map((name) => join(folder, name));
}

function sealOf(holdfastHome: string, spool: string): string {
  return join(folderOf(holdfastHome), `${basename(spool)}.seal`);
}

function folderOf(holdfastHome: string): string {
  return join(holdfastHome, 'seals');
}
