// What a turn's settings record of its MCP and custom tools.
import type { Snapshot } from '../config/turn-settings.js';
import type { McpToolDescriptor } from '../mcp/tools/descriptor.js';
import type { ToolDefinition } from '../models/model.js';
import type { Tool } from '../tools/tool.js';

export interface CustomToolDescriptor extends Pick<
  Tool,
  'aliases' | 'shouldDefer' | 'alwaysLoad' | 'unconfined'
> {
  definition: ToolDefinition;
  fingerprint: string;
  /** For every input. */
  isReadOnly?: boolean;
  /** For every input. */
  isConcurrencySafe?: boolean;
  /** Its `maxResultSizeChars` is Infinity, which JSON cannot hold. */
  limitsItself?: boolean;
}

export interface ModuleSource {
  path: string;
  text: string;
  /** The text of the project's TypeScript files that it imports, by path. They are loaded in place of those on disk. */
  sources?: Record<string, string>;
  /** What an earlier process compiled these to, which spares the next one the compiler. */
  compiled?: Record<string, string>;
}

export interface ModuleVersion extends ModuleSource {
  /** The hash of each of the project's files that Node loads for it, by path. */
  hashes?: Record<string, string>;
}

export interface ModuleRecord extends Omit<ModuleVersion, 'compiled'> {
  /** The hash of the text and of the files that it imports. */
  version: string;
  tools: CustomToolDescriptor[];
}

export interface ExternalRecord {
  /** The hash of the rest. */
  id: string;
  mcp: McpToolDescriptor[];
  hasResources: boolean;
  /** The servers that listed no tools in time. */
  absent: string[];
  modules: ModuleRecord[];
}

export interface CatalogSnapshot extends Snapshot {
  external?: ExternalRecord;
}
