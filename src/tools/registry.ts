import { bashTool } from './builtin/bash/bash.js';
import { editTool } from './builtin/edit/edit.js';
import { globTool } from './builtin/glob.js';
import { grepTool } from './builtin/grep/grep.js';
import { readTool } from './builtin/read/read.js';
import { writeTool } from './builtin/write.js';
import type { Tool } from './tool.js';

/** Sorted by name, so that the list a model sees is the same from one release to the next. */
export function builtinTools(): Tool[] {
  const tools: Tool[] = [bashTool, editTool, globTool, grepTool, readTool, writeTool];
  return tools.sort((a, b) => (a.name < b.name ? -1 : 1));
}
