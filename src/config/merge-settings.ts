import { dirname } from 'node:path';
import { z } from 'zod';
import { singleQuoted } from '../text/shell-quote.js';
import { Field } from './field.js';
import { readPolicyRules } from './keys/approval-policies.js';
import { readAutoMode } from './keys/auto-mode.js';
import { readDefaultMode } from './keys/default-mode.js';
import { noteDifferences } from './keys/differences.js';
import { readEnv, readModelHosts } from './keys/env.js';
import { readHooks } from './keys/hooks.js';
import { limitHttpHooks } from './keys/http-hook-limits.js';
import { readInstructionKeys } from './keys/instructions.js';
import { readLimits } from './keys/limits.js';
import { noteMisspellings } from './keys/misspellings.js';
import { readPluginOnly } from './keys/plugin-only.js';
import { anchoredTwin, readRules } from './keys/rules.js';
import { readSandbox } from './keys/sandbox.js';
import { readSkillKeys } from './keys/skills.js';
import { ifTrusted, type Layer } from './layer.js';
import { readMcpServers, type ServerFiles } from './mcp/servers.js';
import { optionsSchema, type Options } from './options.js';
import { readChoices } from './plugins/enabled.js';
import type { Plugins } from './plugins/files.js';
import { namePlugins, readPluginHooks } from './plugins/merge.js';
import type { Project } from './project.js';
import { resolvePath } from './resolve-path.js';
import type { SettingsFile, Whereabouts } from './settings-files.js';
import type { Settings, Source } from './settings.js';

/** Everything that the merged settings depend on. */
export interface Ingredients extends ServerFiles, Omit<Whereabouts, 'env' | 'holdfastHome'> {
  /** Strongest first. */
  files: SettingsFile[];
  plugins: Plugins;
}

type Circumstances = Pick<Ingredients, 'project' | 'trusted' | 'cwd' | 'userHome'>;

/** The files as layers, for what must be read before the settings can be merged. Their notices come with the merge. */
export function openLayers(files: readonly SettingsFile[], where: Circumstances): Layer[] {
  return files.map((file) => openLayer(file, where, []));
}

export function mergeSettings(ingredients: Ingredients): Settings {
  const { files, flags, project, trusted, userHome } = ingredients;
  const notices: string[] = [];
  const layers = files.map((file) => openLayer(file, ingredients, notices));
  const limits = readLimits(layers, flags.restricted ?? false);
  const defaultMode = readDefaultMode(layers, limits);
  const rules = [...readRules(layers, flags, limits.managedRulesOnly, notices), ...readPolicyRules(layers)];
  // Read again for their notices.
  namePlugins(layers, userHome);
  readChoices(layers);
  notices.push(...ingredients.plugins.notices);
  const plugins = ingredients.plugins.found;
  const pluginHooks = plugins.flatMap((plugin) => readPluginHooks(plugin, layers, project.root, notices));
  const options = readOptions(layers);
  const pluginOnly = readPluginOnly(layers);
  const merged = {
    projectRoot: project.root.original,
    trusted,
    ...limits,
    ...(defaultMode && { defaultMode }),
    ...(flags.tools && { tools: [...flags.tools] }),
    rules: rules.flatMap((rule) => [rule, ...anchoredTwin(rule, project.root.original)]),
    additionalDirectories: limits.restricted ? [] : readDirectories(layers, userHome),
    env: readEnv(layers),
    ...readModelHosts(layers),
    hooks: limitHttpHooks([...readHooks(layers), ...pluginHooks], layers, notices),
    sandbox: readSandbox(layers, flags.sandbox ?? false, userHome),
    autoMode: readAutoMode(layers),
    ...readSkillKeys(layers),
    ...(pluginOnly.length > 0 && { pluginOnly }),
    ...readInstructionKeys(layers),
    options: { ...options, customTools: [...options.customTools, ...plugins.flatMap(({ tools }) => tools)] },
    ...(plugins.length > 0 && {
      plugins: plugins.map(({ name, root, data, agents, skills, commands, workflows }) => ({
        name,
        root,
        data,
        agents,
        skills,
        commands,
        workflows,
      })),
    }),
  };
  for (const layer of layers) {
    noteMisspellings(layer.root);
    noteDifferences(layer, merged.sandbox.enabled);
  }
  const mcp = readMcpServers(ingredients, layers, merged.env, notices);
  const withheld = explainWithheld([...layers, ...mcp.untrusted], project);
  return { ...merged, mcpServers: mcp.servers, notices: [...new Set([...withheld, ...notices])] };
}

function openLayer(file: SettingsFile, { project, trusted, cwd }: Circumstances, notices: string[]): Layer {
  return {
    root: Field.parse(file, notices),
    source: sourceOf(file, cwd),
    folder: file.folder ?? project.root,
    mayWiden: !file.folder || (trusted && file.folder === project.root),
    withheld: new Set(),
  };
}

function sourceOf({ layer, path, folder }: SettingsFile, cwd: string): Source {
  if (layer === 'user' || layer === 'flag') return { layer, file: path, anchor: dirname(path) };
  // Without an anchor a rule starts at the workspace, and follows it into a worktree made later.
  return { layer, file: path, ...(folder && folder.checkout !== cwd && { anchor: folder.checkout }) };
}

function readDirectories(layers: readonly Layer[], userHome: string): string[] {
  const paths = layers.flatMap((layer) =>
    ifTrusted(layer, layer.root.get('permissions').get('additionalDirectories'))
      .list(z.string().min(1))
      .map((path) => resolvePath(path, layer.folder, userHome)),
  );
  return [...new Set(paths)];
}

/** A project that adds a provider or a price must not take away the user's own. */
const MERGED_BY_NAME = new Set(['providers', 'providerLimits', 'prices', 'modelTraits']);

function readOptions(layers: readonly Layer[]): Options {
  const given = Object.entries<z.ZodType>(optionsSchema.shape).flatMap(([key, schema]) => {
    const values = layers
      .map((layer) => ifTrusted(layer, layer.root.get(key)).read(schema))
      .filter((value) => value !== undefined);
    if (values.length === 0) return [];
    // Assigned in both orders, so that the strongest file's entries come first and its values win.
    return [
      [key, MERGED_BY_NAME.has(key) ? Object.assign({}, ...values, ...values.toReversed()) : values[0]],
    ];
  });
  return { ...optionsSchema.parse({}), ...Object.fromEntries(given) };
}

function explainWithheld(layers: readonly Layer[], { root, trustRoot }: Project): string[] {
  const describe = (some: readonly Layer[]): string =>
    some
      .filter(({ withheld }) => withheld.size > 0)
      .map(({ withheld, source }) => `${[...withheld].join(', ')} in ${source.file}`)
      .join('; ');
  const own = describe(layers.filter(({ folder }) => folder === root));
  const outer = describe(layers.filter(({ folder }) => folder !== root));
  return [
    own &&
      `${trustRoot} is not trusted, so these settings are ignored: ${own}. Its deny and ask rules hold. To use the rest, run \`holdfast trust ${quote(trustRoot)}\` or pass --trust.`,
    outer &&
      `The project is ${root.original}, so only restrictions apply from the folders above it. Ignored: ${outer}.`,
  ].filter(Boolean);
}

/** The notice is a command that people will paste into a shell. */
function quote(path: string): string {
  return /^[\w./+@:-]+$/.test(path) ? path : singleQuoted(path);
}
