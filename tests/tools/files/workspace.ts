import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editTool } from '../../../src/tools/builtin/edit/edit.js';
import { readTool } from '../../../src/tools/builtin/read/read.js';
import type { ToolContext } from '../../../src/tools/context.js';
import { scratch } from '../../support/scratch.js';
import { toolSession } from '../../support/tool-context.js';

/** A scratch folder with a session in it. */
export function workspace(files: Record<string, string | Uint8Array> = {}) {
  const root = scratch(files);
  const session = toolSession(root);
  return {
    ...session,
    root,
    path: (name: string) => join(root, name),
    bytes: (name: string) => readFileSync(join(root, name)),
    text: (name: string) => readFileSync(join(root, name), 'utf8'),
    read: (file_path: string, more = {}) => session.call(readTool, { file_path, ...more }),
    edit: (file_path: string, old_string: string, new_string: string, context?: ToolContext) =>
      session.call(editTool, { file_path, old_string, new_string }, context),
    denying: (part: string) =>
      session.context({ files: { ...session.context().files, mayRead: (path) => !path.includes(part) } }),
  };
}

export const latin1 = (text: string) => Buffer.from(text, 'latin1');
export const utf16 = (text: string) => Buffer.from(text, 'utf16le');
