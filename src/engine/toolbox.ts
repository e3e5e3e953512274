import { agentTools } from '../agents/tools.js';
import { jobTools } from '../jobs/tools.js';
import type { Service } from '../pipeline/runtime.js';
import { skillTools } from '../skills/tools.js';
import { backgroundTools } from '../tasks/tools.js';
import { teamTools } from '../teams/tools.js';
import { workspaceTools } from '../tools/registry.js';
import type { Tool } from '../tools/tool.js';

/**
 * Every built-in tool, sorted by name. Those that work on sessions and tasks reach the service only when they are
 * called, so they can be listed and judged without one.
 */
export function builtinTools(service: () => Service = noService): Tool[] {
  const tools = [
    ...workspaceTools,
    ...agentTools(service),
    ...jobTools(service),
    ...skillTools(service),
    ...teamTools(service),
    ...backgroundTools(service),
  ];
  return tools.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function noService(): never {
  throw new Error('This tool needs a running service');
}
