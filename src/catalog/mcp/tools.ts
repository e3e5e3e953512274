// The client library's tools, joined to a turn: its servers, its inbox and its tasks.
import { LONGEST_TIMER_MS } from '../../config/longest-timer.js';
import { asMachinery } from '../../errors/machinery-error.js';
import type { McpAccess } from '../../mcp/access.js';
import { configOf } from '../../mcp/call.js';
import { millisecondsIn } from '../../mcp/connections.js';
import type { McpToolDescriptor } from '../../mcp/tools/descriptor.js';
import { listMcpResourcesTool, readMcpResourceTool } from '../../mcp/tools/resources.js';
import { toolFromDescriptor } from '../../mcp/tools/tool.js';
import { compileRules } from '../../permissions/rules/rule-set.js';
import { findServerRule } from '../../permissions/visibility.js';
import type { ExternalRecord } from '../../runtime/catalog-record.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import type { ToolContext } from '../../tools/context.js';
import { isServerLeftOut } from '../../tools/offered.js';
import type { Tool } from '../../tools/tool.js';
import { accessOf } from './access.js';
import { callOrHandOver } from './background.js';
import { askInInbox } from './elicit.js';
import { replacedOutput } from './replaced-output.js';

export type LoadScope = (turnId: string) => Promise<TurnScope>;

/** What a call needs of the service. Tools can be listed and judged without it. */
export interface Running {
  service: Service;
  loadScope: LoadScope;
}

export function mcpTools(
  { mcp, hasResources }: Pick<ExternalRecord, 'mcp' | 'hasResources'>,
  running: () => Running,
): Tool[] {
  const reach = async (context: ToolContext<never>): Promise<McpAccess> => {
    const { scope, access } = await turnOf(running(), context);
    return forResources(access, scope.settings);
  };
  const resourceTools: Tool[] = hasResources ? [listMcpResourcesTool(reach), readMcpResourceTool(reach)] : [];
  return [
    ...resourceTools.map((tool): Tool => ({ ...tool, source: { kind: 'built-in' } })),
    ...mcp.map((descriptor) => mcpTool(descriptor, running)),
  ];
}

/** An agent whose type leaves out a server does not get that server's resources either. */
function forResources(access: McpAccess, settings: TurnScope['settings']): McpAccess {
  const rules = compileRules(settings.rules);
  return {
    ...access,
    servers: access.servers.filter(({ name }) => !isServerLeftOut(name, settings)),
    findGuard: (server) =>
      (['deny', 'ask'] as const).find((behavior) => findServerRule(rules[behavior], server)),
  };
}

function mcpTool(descriptor: McpToolDescriptor, running: () => Running): Tool {
  const { server, fingerprint, alwaysLoad, description } = descriptor;
  const through = (reach: () => McpAccess | Promise<McpAccess>): Tool =>
    toolFromDescriptor(descriptor, reach);
  return {
    ...through(() => Promise.reject(new Error('No call has said which turn it belongs to'))),
    source: { kind: 'mcp', server },
    fingerprint,
    alwaysLoad,
    shouldDefer: true,
    fullDescription: description,
    output: replacedOutput,
    async call(input, context) {
      const { scope, access } = await turnOf(running(), context);
      const elicit: NonNullable<McpAccess['elicit']> = (request) =>
        askInInbox(running().service, scope, context.callKey, request);
      const config = configOf(access, server);
      const hasTimeout = (config.timeoutMs ?? millisecondsIn(access.env.MCP_TOOL_TIMEOUT)) !== undefined;
      if (hasTimeout || !context.options.moveToBackground)
        return through(() => ({ ...access, elicit })).call(input, context);

      const servers = [{ ...config, timeoutMs: Math.min(context.options.taskLifetimeMs, LONGEST_TIMER_MS) }];
      return callOrHandOver(context, descriptor.name, (own, foreground) =>
        through(() => ({
          ...access,
          servers,
          elicit: (request) => foreground.pausing(() => elicit(request)),
        })).call(input, own),
      );
    },
  };
}

async function turnOf(
  { service, loadScope }: Running,
  { caller }: ToolContext<never>,
): Promise<{ scope: TurnScope; access: McpAccess }> {
  const scope = await asMachinery(loadScope(caller.turn));
  return { scope, access: await asMachinery(accessOf(service, scope)) };
}
