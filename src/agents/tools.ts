import { InputError } from '../config/input-error.js';
import { GitError } from '../git/git.js';
import { messageOf } from '../pipeline/prepare.js';
import type { Service } from '../pipeline/runtime.js';
import { agentTool } from '../tools/builtin/agent.js';
import { enterWorktreeTool } from '../tools/builtin/enter-worktree.js';
import { exitWorktreeTool } from '../tools/builtin/exit-worktree.js';
import { MachineryError, ToolError, Wait, type Tool } from '../tools/tool.js';
import { findType, typesOf } from './builtin-types.js';
import { enterWorktree, exitWorktree } from './move-session.js';
import { runAgent } from './run-agent.js';

export function agentTools(service: () => Service): Tool[] {
  return [
    agentTool({
      typesOf,
      findType,
      run: (input, type, context) => runAgent(service(), input, type, context).catch(classify),
    }),
    enterWorktreeTool((input, context) => enterWorktree(service(), input, context).catch(classify)),
    exitWorktreeTool((input, context) => exitWorktree(service(), input, context).catch(classify)),
  ];
}

/** What is neither the caller's fault nor git's is the store's, and is retried. */
export function classify(error: unknown): never {
  if (error instanceof Wait || error instanceof ToolError) throw error;
  if (error instanceof InputError) throw new ToolError(error.message, 'invalid_input');
  if (error instanceof GitError) throw new ToolError(error.message);
  throw new MachineryError(messageOf(error), { cause: error });
}
