// What the guard keeps from a command: Holdfast's state, its program, and the settings that rules come from.
import { accessSync, constants, existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { cacheFolder, type Environment } from '../config/home.js';
import { locateInstallation } from '../config/installation.js';
import { pluginDataFolder } from '../config/plugins/claude-code.js';
import { findRepository, isInside, realPath, resolvingOnce, SETTINGS_FOLDERS } from '../config/project.js';
import { resolvePath } from '../config/resolve-path.js';
import { claudeFolder, managedSettingsPaths } from '../config/settings-files.js';
import type { SettingsFlags } from '../config/settings.js';
import type { Stamped } from '../config/stamps.js';
import { listTrusted } from '../config/trust.js';
import {
  currentWorktreeFolder,
  outerWorktreeFolders,
  worktreeFolders,
  worktreeFoldersIn,
} from '../config/worktree-folders.js';
import type { GuardPlan, Protected } from '../processes/guard/plan.js';
import type { PermissionContext } from './decision.js';

/** What Holdfast reads in a `.claude` or `.holdfast` folder that can allow a call or run a program. */
const OBEYED: Stamped[] = [
  { path: 'settings.json' },
  { path: 'settings.local.json' },
  { path: 'agents', only: 'markdown' },
  { path: 'commands', only: 'markdown' },
  { path: 'skills', only: 'skills' },
];
/** Files and folders that the service's own variables name. */
const SERVICE_SECRETS = /^(HOLDFAST_(HOMES|\w+_FILE)|TEMPORAL_TLS_(CLIENT_)?KEY_PATH|TEMPORAL_CONFIG_FILE)$/;
/** Each costs a command a fraction of a millisecond. */
const MOST_OTHER_PROJECTS = 20;

const trustedProjects = new LRUCache<string, string[]>({ max: 8, ttl: 2000 });

export interface Origin {
  flags: SettingsFlags;
  /** The submitter's environment. */
  submitted: Environment;
  service: Environment;
}

export function allowsUnguarded(
  { settings }: Pick<PermissionContext, 'settings'>,
  service: Environment,
): boolean {
  const { enabled = true, allowUnguarded } = settings.options.guard ?? {};
  return !enabled || (allowUnguarded ?? /^(1|true|yes)$/i.test(service.HOLDFAST_ALLOW_UNGUARDED ?? ''));
}

export function planGuard(context: PermissionContext, origin: Origin): GuardPlan | undefined {
  const { enabled = true } = context.settings.options.guard ?? {};
  return enabled ? resolvingOnce(() => makePlan(context, origin)) : undefined;
}

function makePlan(context: PermissionContext, origin: Origin): GuardPlan {
  const { settings, holdfastHome, workingDirectories } = context;
  const { allowWrite = [] } = settings.options.guard ?? {};
  const userHome = realPath(context.userHome);
  const working = workingDirectories.map(realPath);
  const secrets = Object.entries(origin.service).flatMap(([name, path]) =>
    path && SERVICE_SECRETS.test(name) ? resolve(path) : [],
  );
  const outer = outerWorktreeFolders(holdfastHome);
  // Another service may live in the usual place, or keep its worktrees beside these.
  const neighbours = [...new Set([userHome, ...outer.map(dirname)])].flatMap(worktreeFoldersIn);
  const hidden = [
    ...new Set([holdfastHome, join(userHome, '.holdfast'), ...outer, ...neighbours, ...secrets]),
  ].map(realPath);
  const project = { original: settings.projectRoot, checkout: settings.projectRoot };
  const isOpenable = (path: string): boolean =>
    realPath(path) === path && !hidden.some((folder) => isInside(path, folder));
  const exceptions = [
    realPath(pluginDataFolder({ env: origin.submitted, userHome })),
    ...allowWrite.map((path) => realPath(resolvePath(path, project, userHome))),
  ].filter(isOpenable);
  const isKept = ({ path }: Stamped): boolean => !exceptions.some((folder) => isInside(path, folder));
  const worktrees = [join(realPath(join(settings.projectRoot, '.claude')), 'worktrees')].filter(isOpenable);
  // Where commands create files. Under Landlock the user's home is closed to that already, so nothing is gained there.
  const busy = working
    .map((folder) => findRepository(folder, userHome)?.checkout ?? folder)
    .filter((folder) => !isInside(userHome, folder));
  const all = [
    ...personalSettings(context, origin),
    ...projectSettings(context),
    ...ownProgram(working, busy, origin.service),
  ];
  return {
    holdfastHome,
    userHome,
    hidden,
    worktreeFolder: outer.find((folder) => folder === currentWorktreeFolder(holdfastHome)),
    protected: all.filter(isKept).map((one) => ({
      ...one,
      parts: one.parts.filter(isKept),
      hasBusyParent: one.hasBusyParent ?? busy.some((folder) => isInside(realPath(one.path), folder)),
    })),
    readable: [...context.ownFolders],
    writable: [...exceptions, ...worktrees, ...ownCheckouts(context, working)],
    allowUnguarded: allowsUnguarded(context, origin.service),
  };
}

function personalSettings(
  { settings, ...place }: PermissionContext,
  { flags, submitted, service }: Origin,
): Protected[] {
  const userHome = realPath(place.userHome);
  const named = claudeFolder({ env: submitted, userHome });
  const claude = resolve(named ?? join(userHome, '.claude'));
  const managed = managedSettingsPaths(service).flatMap((path) => [
    path,
    ...['managed-settings.d', 'managed-mcp.json'].map((name) => join(dirname(path), name)),
  ]);
  // A link may put a file anywhere.
  const linked = [claude, ...SETTINGS_FOLDERS.map((name) => join(settings.projectRoot, name))]
    .filter((folder) => statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((folder) => folderOfSettings(folder).parts)
    .filter(({ path }) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    .map((part) => ({ ...part, path: realPath(part.path) }));
  const plugins = (settings.plugins ?? [])
    .map(({ root }) => root)
    .filter((root) => !place.workingDirectories.some((folder) => isInside(folder, root)));
  const ofTurn = [...(flags.settingsFile ? [flags.settingsFile] : []), ...(flags.mcpConfigFiles ?? [])];
  return [
    folderOfSettings(claude),
    whole(resolve(named ?? userHome, '.claude.json')),
    // An administrator's change must not look like a command's.
    ...managed.filter(mayChange).map(whole),
    ...linked.map((part) => ({ path: part.path, parts: [part], hasBusyParent: true })),
    ...[...plugins, ...ofTurn].map((path) => ({ ...whole(path), hasBusyParent: true })),
    // If it exists, it is hidden.
    ...(place.holdfastHome === join(userHome, '.holdfast')
      ? []
      : [whole(join(userHome, '.holdfast', 'settings.json'))]),
  ];
}

/** Also those of other trusted projects, whose hooks would run outside the guard. */
function projectSettings({
  settings,
  holdfastHome,
  workingDirectories,
  ...place
}: PermissionContext): Protected[] {
  const { projectRoot, trusted } = settings;
  const userHome = realPath(place.userHome);
  const top = findRepository(projectRoot, userHome)?.original ?? projectRoot;
  // The next turn takes the nearest folder that has settings for its root, and reads the workspace's own skills.
  const workspace = realPath(workingDirectories[0] ?? projectRoot);
  const { original = workspace, checkout = workspace } = findRepository(workspace, userHome) ?? {};
  const own = new Set([projectRoot, top, ...(isInside(workspace, projectRoot) ? [workspace] : [])]);
  let folder = join(original, relative(checkout, workspace));
  for (; folder !== top && isInside(folder, top); folder = dirname(folder)) own.add(folder);
  const others = otherProjects(holdfastHome).filter((project) => !own.has(project));
  const protect = (root: string, project: string, mayAppear: boolean): Protected[] =>
    [
      ...SETTINGS_FOLDERS.map((name) => folderOfSettings(join(root, name))),
      whole(join(root, '.mcp.json')),
    ].map(
      // In the user's home these are personal settings, which Landlock can hold.
      (one) => ({ ...one, project, mayAppear, hasBusyParent: root !== userHome }),
    );
  return [
    ...[...own].flatMap((root) => protect(root, top, !trusted)),
    ...others.flatMap((root) => protect(root, root, false)),
  ];
}

/** Those that were deleted take no place from the rest. */
function otherProjects(holdfastHome: string): string[] {
  const known = trustedProjects.get(holdfastHome);
  if (known) return known;
  const all = listTrusted(holdfastHome);
  const found = [...new Set([...all.filter((root) => existsSync(root)), ...all])].slice(
    0,
    MOST_OTHER_PROJECTS,
  );
  trustedProjects.set(holdfastHome, found);
  return found;
}

function ownProgram(working: readonly string[], busy: readonly string[], service: Environment): Protected[] {
  const { root, sharedPackages } = locateInstallation();
  // In a checkout of Holdfast itself, the sources are the agent's work.
  const isWorkedOn = working.some((folder) => isInside(folder, root));
  const files = isWorkedOn
    ? ['package.json', 'dist', 'node_modules'].map((name) => join(root, name))
    : [root];
  // A project that depends on Holdfast must still be able to install its own packages.
  const packages =
    sharedPackages && !busy.some((folder) => isInside(sharedPackages, folder)) ? [sharedPackages] : [];
  const engine = service.HOLDFAST_TEMPORAL_BIN ? [resolve(service.HOLDFAST_TEMPORAL_BIN)] : [];
  return [
    ...[...files, ...packages].map(whole),
    ...[cacheFolder(service), ...engine].map((path) => ({
      path: realPath(path),
      parts: [],
      hasBusyParent: true,
    })),
  ];
}

/** The home's worktrees that the session works in. That of a pool's job belongs to a clone in the home. */
function ownCheckouts({ settings, holdfastHome }: PermissionContext, working: readonly string[]): string[] {
  const folders = worktreeFolders(holdfastHome);
  const holderOf = (path: string): string | undefined =>
    folders.find((folder) => path !== folder && isInside(path, folder));
  const isOwn = (path: string): boolean => holderOf(path) !== undefined;
  const topOf = (folder: string): string => findRepository(folder, holderOf(folder)!)?.checkout ?? folder;
  const clone = isOwn(settings.projectRoot) ? [join(topOf(settings.projectRoot), '.git')] : [];
  return [...working.filter(isOwn).map(topOf), ...clone].filter((path) => isOwn(realPath(path)));
}

/** Whether this user could write, replace or create the path. */
function mayChange(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && stats.uid !== process.getuid?.()) accessSync(path, constants.W_OK);
    if (stats) return true;
  } catch {
    // It may still be replaced.
  }
  return path !== '/' && mayChange(dirname(path));
}

function folderOfSettings(path: string): Protected {
  return { path, parts: OBEYED.map((part) => ({ ...part, path: join(path, part.path) })) };
}

function whole(path: string): Protected {
  return { path, parts: [{ path }] };
}
