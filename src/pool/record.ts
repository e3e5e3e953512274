// A turn's external tools are written into its settings snapshot, which its sub-agents and jobs inherit.
import type { Snapshot } from '../agents/snapshot.js';
import { userHome, type Environment } from '../config/home.js';
import { describeTools, type ServerReport } from '../mcp/describe.js';
import type { McpPool } from '../mcp/pool.js';
import type { McpToolDescriptor } from '../mcp/tools/descriptor.js';
import { digest } from '../store/ids.js';
import type { ModuleRecord, ToolModules } from './custom/modules.js';

export interface ExternalRecord {
  /** The hash of the rest. */
  id: string;
  mcp: McpToolDescriptor[];
  hasResources: boolean;
  /** The servers that listed no tools in time. */
  absent: string[];
  modules: ModuleRecord[];
}

export interface PooledSnapshot extends Snapshot {
  external?: ExternalRecord;
}

/** What starts servers and imports modules. The API has none. */
export interface Sources {
  servers: McpPool;
  modules: ToolModules;
}

export function lacksRecord({ external, mcpServers, options }: PooledSnapshot): boolean {
  return !external && mcpServers.length + options.customTools.length > 0;
}

/** Asks every server and loads every module. One that fails adds a notice, and takes nothing from the others. */
export async function withExternalTools(
  sources: Sources,
  settings: Snapshot,
  submitted: Environment,
): Promise<PooledSnapshot> {
  // `--tools Read` should not wait for servers that it leaves out.
  const servers = settings.mcpServers.filter(
    ({ name }) =>
      settings.tools?.some((tool) => tool.startsWith(`mcp__${name}`) || /McpResource/.test(tool)) ?? true,
  );
  const env = { ...submitted, ...settings.env };
  const [reports, custom] = await Promise.all([
    describeTools({ pool: sources.servers, servers, env }, settings.options.mcpWaitMs),
    sources.modules.record(settings, userHome(submitted)),
  ]);
  const ready = reports.filter((report) => report.state === 'ready');
  const absent = reports.filter((report) => report.state !== 'ready');
  const found = {
    mcp: ready.flatMap(({ tools }) => tools),
    hasResources: ready.some(({ hasResources }) => hasResources),
    absent: absent.map(({ server }) => server),
    modules: custom.modules,
  };
  return {
    ...settings,
    external: { id: digest(JSON.stringify(found)), ...found },
    notices: [...settings.notices, ...absent.map(explainAbsence), ...custom.notices],
  };
}

function explainAbsence({ server, state, reason }: Exclude<ServerReport, { state: 'ready' }>): string {
  const remedy =
    state === 'late'
      ? 'A later turn gets them once it is ready; mcpWaitMs sets how long to wait.'
      : 'Check it with: holdfast mcp list';
  return `The tools of the MCP server ${server} are left out: ${reason.replace(/\.$/, '')}. ${remedy}`;
}
