// Finds the agent files of a project and its user. One bad file is reported, and affects no other.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText } from '../config/decode-text.js';
import { userHome } from '../config/home.js';
import { InputError } from '../config/input-error.js';
import type { SettingsRequest } from '../config/load-settings.js';
import { isAbsent, isInside, realPath, SETTINGS_FOLDERS } from '../config/project.js';
import type { Settings } from '../config/settings.js';
import { findType } from './builtin-types.js';
import { readDefinitionHooks, type HookReading } from './definition-hooks.js';
import { readDefinition } from './definition.js';
import type { AgentType, Snapshot } from './snapshot.js';

const MAX_BYTES = 256 * 1024;
/** A link can lead into a tree of any size. */
const MOST_FOLDERS = 200;

type Owner = 'project' | 'user';

export function withAgentTypes(settings: Settings, request: SettingsRequest): Snapshot {
  const reading: HookReading = { request, trusted: settings.trusted, notices: [] };
  const agentTypes: AgentType[] = [];
  for (const [folder, layer] of settings.restricted ? [] : listFolders(settings, request)) {
    const stronger = agentTypes.length;
    for (const file of listFiles(folder, new Set(), reading.notices)) {
      const type = loadType(file, layer, reading);
      const earlier = type && findType(agentTypes, type.name);
      if (type && !earlier) agentTypes.push(type);
      if (earlier && agentTypes.indexOf(earlier) >= stronger)
        reading.notices.push(`${file} is ignored: another file in ${folder} defines ${earlier.name}.`);
    }
  }
  if (agentTypes.length + reading.notices.length === 0) return settings;
  return { ...settings, agentTypes, notices: [...settings.notices, ...reading.notices] };
}

/** Strongest first. */
function listFolders(
  { projectRoot }: Settings,
  { cwd, env, holdfastHome }: SettingsRequest,
): [string, Owner][] {
  const home = userHome(env);
  const claude = env.CLAUDE_CONFIG_DIR?.replace(/^~(?=\/|$)/, () => home) || join(home, '.claude');
  const agentsIn = (folders: string[]): string[] => [
    ...new Set(folders.map((one) => realPath(join(one, 'agents')))),
  ];
  const user = agentsIn([holdfastHome, join(home, '.holdfast'), claude]);
  const roots = isInside(cwd, projectRoot) ? [cwd, projectRoot] : [projectRoot];
  const project = agentsIn(roots.flatMap((root) => SETTINGS_FOLDERS.map((dot) => join(root, dot))));
  return [...new Set([...project, ...user])].map((folder) => [
    folder,
    user.includes(folder) ? 'user' : 'project',
  ]);
}

function listFiles(folder: string, seen: Set<string>, notices: string[]): string[] {
  if (seen.has(folder) || seen.size >= MOST_FOLDERS) return [];
  seen.add(folder);
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
    return entries
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (/\.md$/i.test(entry.name)) return /^readme\.md$/i.test(entry.name) ? [] : [path];
        return entry.isFile() ? [] : listFiles(realPath(path), seen, notices);
      });
  } catch (error) {
    if (!isAbsent(error)) notices.push(`The agents in ${folder} are ignored: ${(error as Error).message}.`);
    return [];
  }
}

function loadType(file: string, layer: Owner, reading: HookReading): AgentType | undefined {
  const source = { layer, file };
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_BYTES)
      throw new InputError(`it is not a regular file of up to ${MAX_BYTES} bytes`);
    const { type, hooks, warnings } = readDefinition(decodeText(readFileSync(file)), source);
    reading.notices.push(...warnings.map((warning) => `${file}: ${warning.replace(/(?<!\?)$/, '.')}`));
    if (hooks === undefined || hooks === null) return type;
    if (layer === 'user' || reading.trusted)
      return { ...type, hooks: readDefinitionHooks({ hooks, name: type.name, source }, reading) };
    reading.notices.push(
      `${file}: its hooks are ignored, since the project is not trusted. Run \`holdfast trust\` or pass --trust.`,
    );
    return type;
  } catch (error) {
    reading.notices.push(`The agent in ${file} is ignored: ${(error as Error).message.replace(/\.$/, '')}.`);
    return undefined;
  }
}
