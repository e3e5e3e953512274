// Steps 10 to 12 for a call whose tool has run.
import { join } from 'node:path';
import { addEffects, storeResult } from '../lifecycle/settle.js';
import type { ResultContent } from '../models/messages.js';
import { releaseSpool } from '../processes/command.js';
import { spoolOf } from '../runtime/paths.js';
import type { CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { cancelCallsBeside } from '../store/calls.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import { rememberFiles } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { CallEffects, Execution } from '../store/tables/calls.js';
import { taskOfCall } from '../store/tasks.js';
import { namesOf } from '../tools/offered.js';
import type { CourseResult, Tool } from '../tools/tool.js';
import type { CallOutcome } from '../workflows/protocol.js';
import { previewOf, saveOutput, sizeOf } from './long-results.js';

export function savedResultPath(scope: { outputs: string }, key: string): string {
  return join(scope.outputs, `${key}.result.txt`);
}

export async function completeCall(
  service: Service,
  scope: CallScope,
  tool: Tool,
  execution: Execution & Pick<CourseResult<unknown>, 'brief' | 'ended' | 'outcome' | 'output'>,
  fromHooks: CallEffects = {},
): Promise<CallOutcome> {
  const {
    errorKind,
    messages,
    brief,
    ended,
    outcome,
    output,
    contextChange: { knownFiles, ...change } = {},
  } = execution;
  const result = { content: await withinBudget(scope, tool, execution), errorKind };
  const files = knownFiles && Object.keys(knownFiles);
  const own = {
    messages,
    ended,
    outcome,
    output,
    files,
    contextChange: Object.keys(change).length > 0 ? change : undefined,
  };
  const { call } = scope;
  const offspring = await service.store.write(
    async (tx) => {
      const stored = await storeResult(tx, scope, call, result, addEffects(call, own, fromHooks));
      if (!stored) return undefined;
      if (brief !== undefined) await emit(tx, scope, { type: 'brief', text: brief });
      if (knownFiles) await rememberFiles(tx, scope.session.id, knownFiles);
      const failed = errorKind !== undefined && errorKind !== 'cancelled';
      if (failed && tool.failureCancelsSiblings && !scope.request.keepGoing)
        await cancelSiblings(tx, scope, tool);
      return stored;
    },
    { session: scope.session.id },
  );
  // No task starts once the call has its result, so this answer is final.
  const hasTask = offspring?.hasTask ?? (await taskOfCall(service.store.db, call.key)) !== undefined;
  if (tool.recovery === 'reattach' && !hasTask) await releaseSpool(spoolOf(service, call.key));
  // An empty list tells the activity that it need not look for any.
  return hasTask || offspring?.hasTurns !== false ? { next: 'settled' } : { next: 'settled', children: [] };
}

/** A job's report is made from this, and a test runner's last few lines are only a stack trace. */
const JOB_COMMAND_END_CHARS = 4000;

async function withinBudget(
  scope: CallScope,
  tool: Tool,
  { content, overflow }: Execution,
): Promise<ResultContent> {
  const size = scope.request.failsFast ? { endChars: JOB_COMMAND_END_CHARS } : {};
  if (overflow) return previewOf(content, overflow, size);
  if (sizeOf(content) <= tool.maxResultSizeChars) return content;
  return previewOf(content, await saveOutput(content, savedResultPath(scope, scope.call.key)), size);
}

async function cancelSiblings(tx: Tx, { call }: CallScope, tool: Tool): Promise<void> {
  const reason = `${tool.name} call ${fromJson(call.id)} of the same response failed`;
  const anyCancelled = await cancelCallsBeside(tx, call, namesOf(tool), reason);
  if (anyCancelled) await wake(tx, call.turnId);
}
