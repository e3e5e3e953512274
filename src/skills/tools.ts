import { classify } from '../agents/tools.js';
import { savedResultPath } from '../pipeline/complete.js';
import type { Service } from '../pipeline/runtime.js';
import { amendSnapshot } from '../sessions/amend.js';
import { runInnerCalls } from '../sessions/inner-calls.js';
import { batchTool } from '../tools/builtin/batch.js';
import { briefTool } from '../tools/builtin/brief.js';
import { configTool, withChoices } from '../tools/builtin/config.js';
import { endConversationTool } from '../tools/builtin/end-conversation.js';
import { skillTool } from '../tools/builtin/skill.js';
import { findTool } from '../tools/pool.js';
import type { Tool } from '../tools/tool.js';
import { invokeSkill } from './invoke.js';

export function skillTools(service: () => Service): Tool[] {
  return [
    skillTool((skill, args, context) => invokeSkill(service(), skill, args, context).catch(classify)),
    batchTool({
      run: (calls, { idempotencyKey }) =>
        runInnerCalls(service().store, idempotencyKey, calls).catch(classify),
      savePath: (name, position, context) =>
        findTool(service().tools, name)?.maxResultSizeChars === Infinity
          ? undefined
          : savedResultPath(context, `${context.idempotencyKey}.${position}`),
    }),
    configTool((choices, { caller }) =>
      service()
        .store.write((tx) => amendSnapshot(tx, caller.turn, (settings) => withChoices(settings, choices)))
        .catch(classify),
    ),
    briefTool,
    endConversationTool,
  ];
}
