// Finds the repository around a folder by reading git's own files, since this runs for every turn.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';

/** Strongest first. */
export const SETTINGS_FOLDERS = ['.holdfast', '.claude'] as const;

export interface ProjectFolder {
  /** Where its settings are read from. */
  original: string;
  /** The same folder where the work happens. It differs only in a git worktree. */
  checkout: string;
}

export interface Project {
  root: ProjectFolder;
  /** Folders above the root that have settings too, nearest first. Only their restrictions apply. */
  outer: ProjectFolder[];
  /** What is trusted or not as a whole: the original repository, or the folder itself outside of git. */
  trustRoot: string;
}

/** What keeps an absolute path from being in its plainest form: `//`, `.`, `..` or a last slash. */
const UNTIDY = /\/\.{0,2}(?:\/|$)/;

function isTidy(path: string): boolean {
  return path.startsWith('/') && !UNTIDY.test(path);
}

let resolved: Map<string, string> | undefined;

/** Runs synchronous work that asks for the same real paths many times. Nothing is remembered beyond it. */
export function resolvingOnce<Result>(work: () => Result): Result {
  const outer = resolved;
  resolved ??= new Map();
  try {
    return work();
  } finally {
    resolved = outer;
  }
}

/** Resolves links as far as the path exists. */
export function realPath(path: string): string {
  const real = resolved?.get(path) ?? findRealPath(isTidy(path) ? path : resolve(path));
  resolved?.set(path, real);
  return real;
}

function findRealPath(absolute: string): string {
  try {
    // Most paths that are looked for are not there, and an error costs far more than asking.
    if (existsSync(absolute)) return realpathSync.native(absolute);
  } catch {
    // It has just been removed.
  }
  const parent = dirname(absolute);
  return parent === absolute ? absolute : join(realPath(parent), basename(absolute));
}

export function isInside(path: string, folder: string): boolean {
  if (isTidy(path) && isTidy(folder))
    return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/');
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith('../') && !isAbsolute(rest);
}

/** Both arguments are real paths. */
export function findProject(cwd: string, userHome: string): Project {
  const repository = findRepository(cwd, userHome);
  if (!repository) return { root: { original: cwd, checkout: cwd }, outer: [], trustRoot: cwd };
  const [root = repository, ...outer] = foldersUpTo(repository, cwd).filter(hasSettings);
  return {
    root,
    outer: [...outer, ...superprojectFolders(repository, userHome)],
    trustRoot: repository.original,
  };
}

/** The search ends below the user's home, where a repository of dotfiles would swallow every other folder. */
export function findRepository(start: string, userHome: string): ProjectFolder | undefined {
  for (let folder = start; !isInside(userHome, folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return { checkout: folder, original: originalOf(folder) ?? folder };
  }
  return undefined;
}

/**
 * The repository of which `checkout` is a worktree. Anyone can write a `.git` file that points at a trusted
 * repository, so it counts only if that repository's own list of worktrees points back.
 */
function originalOf(checkout: string): string | undefined {
  const gitDir = followPointer(join(checkout, '.git'), 'gitdir: ');
  // A job's worktree has a common folder of its own, which lists the worktrees that its agents make.
  const original = gitDir && /^(.*)\/\.git\/worktrees\/[^/]+(?:\/own\/worktrees\/[^/]+)?$/s.exec(gitDir)?.[1];
  if (!gitDir || original === undefined) return undefined;
  return followPointer(join(gitDir, 'gitdir')) === join(checkout, '.git') ? original || '/' : undefined;
}

export function followPointer(file: string, prefix: string = ''): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > 8192) return undefined;
    const text = readFileSync(file, 'utf8').replace(/[\r\n]+$/, '');
    return text.startsWith(prefix) ? realPath(resolve(dirname(file), text.slice(prefix.length))) : undefined;
  } catch {
    return undefined;
  }
}

/** A submodule is trusted apart, but is still a subfolder of the repository that holds it. */
function superprojectFolders(repository: ProjectFolder, userHome: string): ProjectFolder[] {
  const { checkout, original } = repository;
  if (checkout !== original || !followPointer(join(checkout, '.git'), 'gitdir: ')) return [];
  const holder = findRepository(dirname(checkout), userHome);
  if (!holder) return [];
  const folders = foldersUpTo(holder, dirname(checkout)).filter(hasSettings);
  return [...folders, ...superprojectFolders(holder, userHome)];
}

function foldersUpTo(repository: ProjectFolder, start: string): ProjectFolder[] {
  if (start === repository.checkout) return [repository];
  const original = join(repository.original, relative(repository.checkout, start));
  return [{ original, checkout: start }, ...foldersUpTo(repository, dirname(start))];
}

function hasSettings({ original }: ProjectFolder): boolean {
  return SETTINGS_FOLDERS.some((folder) =>
    ['settings.json', 'settings.local.json'].some((name) => mayExist(join(original, folder, name))),
  );
}

/** A file that cannot be looked at counts, so that reading it fails aloud. */
function mayExist(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return !isAbsent(error);
  }
}

export function isAbsent(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}
