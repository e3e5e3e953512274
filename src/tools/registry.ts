import { bashTool } from './builtin/bash/bash.js';
import { editTool } from './builtin/edit/edit.js';
import { globTool } from './builtin/glob.js';
import { grepTool } from './builtin/grep/grep.js';
import { notebookEditTool } from './builtin/notebook-edit.js';
import { readTool } from './builtin/read/read.js';
import { writeTool } from './builtin/write.js';
import type { Tool } from './tool.js';

/** The built-in tools that need nothing but their context. */
export const workspaceTools: readonly Tool[] = [
  bashTool,
  editTool,
  globTool,
  grepTool,
  notebookEditTool,
  readTool,
  writeTool,
];
