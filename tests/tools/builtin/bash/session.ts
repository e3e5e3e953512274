import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { bashTool } from '../../../../src/tools/builtin/bash/bash.js';
import type { CommandSetup, ToolContext } from '../../../../src/tools/context.js';
import { stopAfterTest } from '../../../processes/supervised.js';
import { scratch } from '../../../support/scratch.js';
import { toolSession } from '../../../support/tool-context.js';

/** A session in a scratch workspace, whose commands are all ended with the test. */
export function bashSession(files: Parameters<typeof scratch>[0] = {}) {
  const root = scratch(files);
  const spools = scratch();
  const session = toolSession(root);
  const context = (overrides: Partial<ToolContext> = {}, setup: Partial<CommandSetup> = {}): ToolContext => {
    const base = session.context(overrides);
    const commands = { ...base.commands, spool: join(spools, randomUUID()), ...setup };
    stopAfterTest(commands.spool);
    return { ...base, commands, sandbox: commands.sandbox };
  };
  const run = (input: string | object, given = context()) =>
    session.call(bashTool, typeof input === 'string' ? { command: input } : input, given);
  return { root, context, run };
}
