import { readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { optionsSchema } from '../../../../src/config/options.js';
import { lspTool } from '../../../../src/tools/builtin/lsp/lsp.js';
import type { ToolContext } from '../../../../src/tools/context.js';
import { scratch } from '../../../support/scratch.js';
import { toolSession } from '../../../support/tool-context.js';

const beside = (path: string) => realpathSync(fileURLToPath(new URL(path, import.meta.url)));

export const REPOSITORY = beside('../../../..');
export const TYPESCRIPT = {
  command: beside('../../../../node_modules/.bin/tsc'),
  args: ['--lsp', '--stdio'],
  extensions: ['.ts'],
};
export const SCRIPTED = {
  command: process.execPath,
  args: [beside('scripted-server.mjs')],
  extensions: ['txt'],
};

export function project(server: object, files: Record<string, string | Uint8Array>, given = {}) {
  const root = scratch(files);
  const session = toolSession(root);
  const ask = async (input: object, overrides: Partial<ToolContext> = {}, more = {}) => {
    const options = optionsSchema.parse({ lspServers: { test: server }, ...given, ...more });
    return (await session.call(lspTool, input, session.context({ options, ...overrides }))).content as string;
  };
  return { root, ask };
}

export function isRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
