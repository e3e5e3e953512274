// What a plugin's folder holds, as plain data, so that it can be part of the key under which settings are cached.
import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { decodeText } from '../decode-text.js';
import { listNames } from '../definition-files.js';
import { Field } from '../field.js';
import { InputError } from '../input-error.js';
import type { JsonText } from '../parse-jsonc.js';
import { isInside, realPath } from '../project.js';
import { readSettingsBytes } from '../settings-files.js';
import type { Plugin, Source } from '../settings.js';

export interface NamedPlugin {
  path: string;
  /** The settings file that names it. */
  namedIn: Source;
}

export interface PluginFiles extends Plugin {
  layer: Source['layer'];
  hooks: JsonText[];
  servers: JsonText[];
  /** Absolute paths of modules. */
  tools: string[];
}

export interface Plugins {
  found: PluginFiles[];
  notices: string[];
}

/**
 * Of two plugins with one name, the one that stronger settings name is taken.
 * @throws {InputError} for a manifest that cannot be read, or a managed plugin that is missing: their hooks may be guards.
 */
export function readPlugins(named: readonly NamedPlugin[]): Plugins {
  const { found, notices }: Plugins = { found: [], notices: [] };
  for (const { path, namedIn } of named) {
    const root = realPath(path);
    if (found.some((plugin) => plugin.root === root)) continue;
    if (!isFolder(root)) {
      const problem = `${namedIn.file}: the plugin ${path} is not a folder`;
      if (namedIn.layer === 'managed')
        throw new InputError(`${problem}. Install it, or take it out of "plugins".`);
      notices.push(`${problem}, so it is ignored.`);
      continue;
    }
    const plugin = readPlugin(root, namedIn.layer, notices);
    const namesake = found.find(({ name }) => name.toLowerCase() === plugin.name.toLowerCase());
    if (namesake)
      notices.push(`The plugin ${root} is ignored: ${namesake.root} is already called ${plugin.name}.`);
    else found.push(plugin);
  }
  return { found, notices };
}

function readPlugin(root: string, layer: Source['layer'], notices: string[]): PluginFiles {
  const path = join(root, '.claude-plugin', 'plugin.json');
  const manifest = Field.parse(readJson(path)[0] ?? { path, text: '' }, notices);
  const name = manifest.get('name').read(z.string().trim().min(1)) ?? basename(root);
  const declared = (key: string): { paths: string[]; inline: JsonText[] } =>
    readDeclared(manifest.get(key), root, path);
  const orDefault = (key: string): string[] =>
    manifest.get(key).isEmpty ? [join(root, key)] : declared(key).paths;
  const documents = (key: string, usual: string): JsonText[] => {
    const { paths, inline } = declared(key);
    return [...[...new Set([join(root, usual), ...paths])].flatMap(readJson), ...inline];
  };
  return {
    name: name.replace(/[^\p{L}\p{N}_.-]+/gu, '-').slice(0, 64),
    root,
    layer,
    agents: orDefault('agents'),
    commands: orDefault('commands'),
    skills: [...new Set([join(root, 'skills'), ...declared('skills').paths])],
    hooks: documents('hooks', 'hooks/hooks.json'),
    servers: documents('mcpServers', '.mcp.json'),
    tools: listNames(join(root, 'tools'), notices)
      .filter((file) => /^[^_].*(?<!\.(d|test|spec))\.[cm]?[jt]s$/.test(file))
      .map((file) => join(root, 'tools', file)),
  };
}

/** A manifest's key holds a path, an object in place of a file, or a list of either. */
function readDeclared(field: Field, root: string, manifest: string): { paths: string[]; inline: JsonText[] } {
  const paths: string[] = [];
  const inline: JsonText[] = [];
  for (const item of [field.raw ?? []].flat() as unknown[]) {
    const path = typeof item === 'string' && resolve(root, item.replace('${CLAUDE_PLUGIN_ROOT}', '.'));
    if (!path && ['hooks', 'mcpServers'].includes(field.name))
      inline.push({ path: manifest, text: JSON.stringify(item) });
    else if (path && isInside(path, root) && statSync(path, { throwIfNoEntry: false })) paths.push(path);
    else
      field.note(`${JSON.stringify(item)} in ${field.name} is ignored: it is not a path inside the plugin.`);
  }
  return { paths, inline };
}

function readJson(path: string): JsonText[] {
  const bytes = readSettingsBytes(path);
  return bytes ? [{ path, text: decodeText(bytes) }] : [];
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
