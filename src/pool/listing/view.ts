import type { Settings } from '../../config/settings.js';
import { definitionOf, offeredTools } from '../../tools/pool.js';
import type { Tool } from '../../tools/tool.js';
import type { ToolsView, ToolView } from '../../server/schemas/tools.js';

export type PoolView = Pick<ToolsView, 'tools' | 'notices'>;

export function viewPool(tools: readonly Tool[], settings: Settings): PoolView {
  return { tools: offeredTools(tools, settings).map(viewTool), notices: settings.notices };
}

function viewTool(tool: Tool): ToolView {
  // A trait that looks at this input throws, and so fails closed. Only one that holds for every input is true.
  const { proxy: anyInput, revoke } = Proxy.revocable({}, {});
  revoke();
  const { name, description, input_schema } = definitionOf(tool);
  const unconfined = tool.unconfined === true || tool.source?.kind === 'mcp';
  return { name, description, input_schema, readOnly: tool.isReadOnly(anyInput), unconfined };
}
