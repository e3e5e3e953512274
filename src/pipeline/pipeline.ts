// The twelve steps that every call takes, in four stages. Each stage is an activity, may run twice, even at the
// same time, and so begins by asking the store where the call stands.
import { checkpointHooks, mayWrite } from '../checkpoints/writers.js';
import { cancelledResult, stageOf, storeResult } from '../lifecycle/settle.js';
import { judge } from '../permissions/judge.js';
import { cancellationOf, permissionContextOf, requestOf, type CallScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { updateOpenCall } from '../store/calls.js';
import { fromJson, toJson } from '../store/json.js';
import type { Prepared } from '../tools/prepared.js';
import type { CallOutcome, CallStage } from '../workflows/protocol.js';
import { awaitPassed } from './await-passed.js';
import { consultClassifier } from './classifier.js';
import { completeCall } from './complete.js';
import { interrupted } from './execute.js';
import { decide } from './permission.js';
import { parseCall, prepareCall, type Refused } from './prepare.js';
import { refuseCall } from './record-decision.js';
import { runTool } from './run-tool.js';
import { firePostHooks, firePreHooks, hasPreHooks } from './tool-hooks.js';

type Stage = (runtime: Runtime, scope: CallScope, cancelled: AbortSignal) => Promise<CallOutcome>;

/** Steps 1 to 6: find the tool, stop if cancelled, parse, normalise, validate, PreToolUse hooks. */
const preHooks: Stage = async (runtime, scope, cancelled) => {
  const { call } = scope;
  if (stageOf(call) !== 'permission' || call.hooked !== null || cancelled.aborted)
    return { next: 'permission' };
  const prepared = await prepareCall(requestOf(call), scope);
  if (prepared.refusal) return refuseCall(runtime, scope, prepared.refusal);

  const headStart = startClassifier(runtime, scope, prepared, cancelled);
  const { opinion, updatedInput, context, stop } = await firePreHooks(runtime, scope, prepared, cancelled);
  await headStart;
  if (cancelled.aborted) return { next: 'permission' };
  const effects = { messages: context, stop };
  if (stop !== undefined) {
    const content = `A hook stopped the turn: ${stop}`;
    return refuseCall(runtime, scope, { content, errorKind: 'blocked' }, effects);
  }
  const hooked = toJson({ opinion, updatedInput });
  await runtime.store.write((tx) => updateOpenCall(tx, call.key, { hooked, effects: toJson(effects) }), {
    session: scope.session.id,
  });
  return { next: 'permission' };
};

/** Steps 1 to 5, on the input as the hooks left it, then 7: permission, perhaps waiting for a person. */
const permission: Stage = async (runtime, scope, cancelled) => {
  const { call } = scope;
  if (stageOf(call) !== 'permission') return { next: stageOf(call) };
  const cancellation = cancellationOf(scope);
  if (cancellation !== undefined) return refuseCall(runtime, scope, cancelledResult(cancellation));
  const prepared = await prepareCall(requestOf(call, fromJson(call.hooked)?.updatedInput), scope);
  if (prepared.refusal) return refuseCall(runtime, scope, prepared.refusal);
  if (call.hooked === null && hasPreHooks(runtime, scope, prepared)) return { next: 'preHooks' };

  return decide(runtime, scope, prepared, cancelled).catch((error: unknown) => {
    if (!cancelled.aborted) throw error;
    return { next: 'permission' };
  });
};

/** Step 8: run, with exactly the input that the store allows. Without hooks to come, also steps 10 to 12. */
const tool: Stage = async (runtime, scope, cancelled) => {
  const { call } = scope;
  const permit = fromJson(call.permit);
  if (!permit || stageOf(call) !== 'tool') return { next: stageOf(call) };
  const cancellation = cancellationOf(scope);
  if (call.status === 'queued' && cancellation !== undefined)
    return refuseCall(runtime, scope, cancelledResult(cancellation));
  const waiting = await awaitPassed(runtime, scope);
  if (waiting) return waiting;
  const prepared = await parseCall(requestOf(call, permit.input), scope);
  if (prepared.refusal)
    return call.status === 'queued'
      ? refuseCall(runtime, scope, prepared.refusal)
      : lost(runtime, scope, prepared);

  return runTool(runtime, scope, prepared, permit, cancelled);
};

/** Steps 9 to 12: PostToolUse hooks, the budget, extra messages and context changes, the result and its event. */
const postHooks: Stage = async (runtime, scope) => {
  const { call } = scope;
  const ran = fromJson(call.execution);
  if (!ran) return { next: stageOf(call) };
  const prepared = await parseCall(requestOf(call, fromJson(call.permit)?.input), scope);
  if (prepared.refusal) return lost(runtime, scope, prepared);

  const fire = (): ReturnType<typeof firePostHooks> => firePostHooks(runtime, scope, prepared, ran);
  const { execution, effects } = await (mayWrite(prepared)
    ? checkpointHooks(runtime, scope, `${call.key}.hooks`, fire)
    : fire());
  return completeCall(runtime, scope, prepared.tool, execution, effects);
};

export const pipeline: Record<CallStage, Stage> = { preHooks, permission, tool, postHooks };

async function lost(runtime: Runtime, scope: CallScope, { refusal }: Refused): Promise<CallOutcome> {
  const { content, errorKind } = interrupted(
    refusal.errorKind === 'unknown_tool'
      ? 'the worker that took it over does not have this tool'
      : refusal.content.replace(/\.$/, ''),
  );
  await runtime.store.write((tx) => storeResult(tx, scope, scope.call, { content, errorKind }), {
    session: scope.session.id,
  });
  return { next: 'settled' };
}

/** Lets the classifier think while the hooks run. The permission stage finds its verdict in the journal. */
async function startClassifier(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  signal: AbortSignal,
): Promise<void> {
  if (scope.mode !== 'auto') return;
  try {
    const decision = judge(prepared, await permissionContextOf(runtime, scope));
    if (decision.classifiable) await consultClassifier(runtime, scope, prepared, decision, signal);
  } catch (error) {
    runtime.log.debug({ err: error, call: scope.call.key }, 'the classifier will be asked again');
  }
}
