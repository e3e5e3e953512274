import { LRUCache } from 'lru-cache';
import { userHome as homeOf, type Environment } from './home.js';
import { readMcpFiles } from './mcp/files.js';
import { missingVariables } from './mcp/variables.js';
import { findPlugins, mergeSettings, type Ingredients } from './merge-settings.js';
import { checkMode } from './mode.js';
import { readPlugins } from './plugins/files.js';
import { pluginServerFiles } from './plugins/merge.js';
import { findProject, realPath } from './project.js';
import { readSettingsFiles } from './settings-files.js';
import type { Settings, SettingsFlags } from './settings.js';
import { isTrustedRoot } from './trust.js';

export interface SettingsRequest {
  /** The session's starting directory, or its worktree. */
  cwd: string;
  flags: SettingsFlags;
  /** The submitter's environment. */
  env: Environment;
  holdfastHome: string;
}

// Keyed by the files' content rather than their times, so that no edit is ever missed.
const merged = new LRUCache<string, Settings>({
  max: 256,
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: (_settings, key) => key.length,
});

/**
 * Reads and merges every layer. While nothing has changed it returns the same object, so never modify it.
 * Throws an InputError for a file that cannot be understood, an invalid rule in `flags`, or a forbidden mode.
 */
export function loadSettings(request: SettingsRequest): Settings {
  const ingredients = gather(request);
  const key = JSON.stringify(ingredients);
  const settings = merged.get(key) ?? mergeSettings(ingredients);
  merged.set(key, settings);
  if (request.flags.mode) checkMode(request.flags.mode, settings);
  return settings;
}

function gather({ flags, env, holdfastHome, ...request }: SettingsRequest): Ingredients {
  const cwd = realPath(request.cwd);
  const userHome = realPath(homeOf(env));
  const project = findProject(cwd, userHome);
  const where = { project, flags, env, userHome, holdfastHome };
  const trusted = flags.trust === true || isTrustedRoot(holdfastHome, project.trustRoot);
  const files = readSettingsFiles(where);
  const plugins = readPlugins(findPlugins(files, { project, trusted, cwd, userHome }));
  const mcpFiles = [...readMcpFiles(where), ...plugins.found.flatMap(pluginServerFiles)];
  return {
    files,
    plugins,
    mcpFiles,
    unsetVariables: mcpFiles.flatMap(({ text }) => missingVariables(text, env)),
    trusted,
    flags,
    project,
    cwd,
    userHome,
  };
}
