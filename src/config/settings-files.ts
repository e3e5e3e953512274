// Which settings files apply, and their text.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../errors/input-error.js';
import { decodeText } from '../text/decode-text.js';
import type { Environment } from './home.js';
import { isAbsent, realPath, SETTINGS_FOLDERS, type Project, type ProjectFolder } from './project.js';
import type { SettingsFlags, Source } from './settings.js';

const MAX_BYTES = 4 * 1024 * 1024;

export interface SettingsFile {
  path: string;
  text: string;
  layer: Exclude<Source['layer'], 'grant'>;
  /** For a project or local file: the folder that it belongs to. */
  folder?: ProjectFolder;
}

type Candidate = Omit<SettingsFile, 'text'>;

export interface Whereabouts {
  project: Project;
  flags: SettingsFlags;
  env: Environment;
  userHome: string;
  holdfastHome: string;
  cwd: string;
  trusted: boolean;
}

/** The files that exist, strongest first. */
export function readSettingsFiles(where: Whereabouts): SettingsFile[] {
  const { project, flags } = where;
  const candidates = managedFiles(where.env);
  if (flags.settingsFile) candidates.push({ layer: 'flag', path: flags.settingsFile });
  if (!flags.restricted) {
    const user = userFiles(where);
    const personal = [...user.map(({ path }) => path), join(where.userHome, '.claude', 'settings.json')];
    const own = [project.root, ...project.outer].flatMap(projectFiles);
    candidates.push(...own.filter(({ path }) => !personal.includes(path)), ...user);
  }
  return candidates.flatMap((candidate) => {
    const bytes = readSettingsBytes(candidate.path);
    if (!bytes && candidate.layer === 'flag')
      throw new InputError(`The settings file ${candidate.path} does not exist.`);
    return bytes ? [{ ...candidate, text: decodeText(bytes) }] : [];
  });
}

/** Nothing if the file does not exist. */
export function readSettingsBytes(path: string): Buffer | undefined {
  return unlessAbsent(path, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    // A repository can link its settings to a pipe or a device, and reading one would never end.
    if (!stats.isFile() && realPath(path) !== '/dev/null') throw new Error('it is not a regular file');
    if (stats.size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES} bytes`);
    return readFileSync(path);
  });
}

function unlessAbsent<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw new InputError(
      `Cannot read the settings at ${path}: ${(error as Error).message}. They may hold deny rules, so fix or remove them.`,
    );
  }
}

/** Holdfast's own come first. */
export function managedFolders(platform: NodeJS.Platform = process.platform): string[] {
  if (platform !== 'darwin') return ['/etc/holdfast', '/etc/claude-code'];
  const support = '/Library/Application Support';
  return [`${support}/Holdfast`, '/etc/holdfast', `${support}/ClaudeCode`, '/etc/claude-code'];
}

/**
 * Whoever runs the service chooses the managed settings, by the variable or by the machine's folders. A submitter
 * can name them only if the machine has none, since otherwise that would be a way around them.
 */
export function chooseManagedSettings(
  service: Environment,
  submitter: Environment,
  folders: readonly string[] = managedFolders(),
): string | undefined {
  if (service.HOLDFAST_MANAGED_SETTINGS) return service.HOLDFAST_MANAGED_SETTINGS;
  return folders.some((folder) => existsSync(folder)) ? undefined : submitter.HOLDFAST_MANAGED_SETTINGS;
}

export function managedSettingsPaths(env: Environment): string[] {
  const named = env.HOLDFAST_MANAGED_SETTINGS || process.env.HOLDFAST_MANAGED_SETTINGS;
  return (named ? [resolve(named)] : managedFolders()).map((place) => {
    const stats = unlessAbsent(place, () => statSync(place, { throwIfNoEntry: false }));
    const isFile = stats ? !stats.isDirectory() : place.endsWith('.json');
    return isFile ? place : join(place, 'managed-settings.json');
  });
}

function managedFiles(env: Environment): Candidate[] {
  return managedSettingsPaths(env).flatMap((main) => {
    const folder = join(dirname(main), 'managed-settings.d');
    // It is seldom there, and an error costs far more than asking.
    const list = (): string[] => (statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : []);
    const dropIns = (unlessAbsent(folder, list) ?? [])
      .filter((name) => name.endsWith('.json') && !name.startsWith('.'))
      .sort()
      .map((name) => join(folder, name));
    return [main, ...dropIns].reverse().map((path) => ({ layer: 'managed', path }));
  });
}

/** The folder that `CLAUDE_CONFIG_DIR` names, if it is set. */
export function claudeFolder({ env, userHome }: Pick<Whereabouts, 'env' | 'userHome'>): string | undefined {
  return env.CLAUDE_CONFIG_DIR?.replace(/^~(?=\/|$)/, () => userHome) || undefined;
}

/** Claude Code's folder for the user's own files. */
export function claudeHome(where: Pick<Whereabouts, 'env' | 'userHome'>): string {
  return claudeFolder(where) ?? join(where.userHome, '.claude');
}

function userFiles(where: Whereabouts): Candidate[] {
  const { userHome, holdfastHome } = where;
  const folders = [holdfastHome, join(userHome, '.holdfast'), claudeHome(where)].map((folder) =>
    resolve(folder),
  );
  const byRealPath = new Map(folders.map((folder) => [realPath(folder), folder]));
  return [...byRealPath.values()].map((folder) => ({ layer: 'user', path: join(folder, 'settings.json') }));
}

function projectFiles(folder: ProjectFolder): Candidate[] {
  const named = (layer: Candidate['layer'], name: string): Candidate[] =>
    SETTINGS_FOLDERS.map((dot) => ({ layer, folder, path: join(folder.original, dot, name) }));
  return [...named('local', 'settings.local.json'), ...named('project', 'settings.json')];
}

export interface SettingsRequest {
  /** The session's starting directory, or its worktree. */
  cwd: string;
  flags: SettingsFlags;
  /** The submitter's environment. */
  env: Environment;
  holdfastHome: string;
  /** The settings will only be searched for a denial, so it does no harm if a command has changed them. */
  onlyToDeny?: boolean;
}
