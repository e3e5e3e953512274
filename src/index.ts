export { z } from 'zod';
export * from './client/node.js';
export { buildTool, type ToolSpec } from './tools/build-tool.js';
export type { Place, ToolContext } from './tools/context.js';
export { ToolError } from './tools/tool.js';
export type {
  Access,
  ContextChange,
  Preview,
  Recovery,
  Tool,
  ToolErrorKind,
  ToolResult,
  ToolVerdict,
} from './tools/tool.js';
