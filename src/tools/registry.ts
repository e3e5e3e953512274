import { bashTool } from './builtin/bash/bash.js';
import { editTool } from './builtin/edit/edit.js';
import { globTool } from './builtin/glob.js';
import { grepTool } from './builtin/grep/grep.js';
import { lspTool } from './builtin/lsp/lsp.js';
import { notebookEditTool } from './builtin/notebook-edit.js';
import { readTool } from './builtin/read/read.js';
import { webFetchTool } from './builtin/web-fetch/web-fetch.js';
import { webSearchTool } from './builtin/web-search/web-search.js';
import { writeTool } from './builtin/write.js';
import type { Tool } from './tool.js';

/** The built-in tools that need nothing but their context. */
export const workspaceTools: readonly Tool[] = [
  bashTool,
  editTool,
  globTool,
  grepTool,
  lspTool,
  notebookEditTool,
  readTool,
  webFetchTool,
  webSearchTool,
  writeTool,
];
