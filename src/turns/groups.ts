// Scheduling: consecutive concurrency-safe calls form a group and run together; any other call is a group alone.
import { haltOf, withEndings, withOpenedFiles, type CourseState } from '../lifecycle/course.js';
import { cancelQueuedCalls } from '../lifecycle/finish.js';
import { awaitedStep } from '../lifecycle/inner-calls.js';
import { stageOf } from '../lifecycle/settle.js';
import { parseCall } from '../pipeline/prepare.js';
import { hasPreHooks } from '../pipeline/tool-hooks.js';
import { requestOf, type TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { unyieldedCalls } from '../store/call-lookups.js';
import { updateOpenCall, type Call } from '../store/calls.js';
import { fromJson } from '../store/json.js';
import type { Db } from '../store/store.js';
import type { PlannedCall, StepOutcome } from '../workflows/protocol.js';
import { closeStep, yieldCalls } from './close-step.js';
import { transition, type Phase, type StepScope } from './transition.js';

export const nextGroup: Phase = (runtime, scope, signal) => advance(runtime, scope, scope.turn.step, signal);

/** Works on the turn's own step or, if `outer` is given, on the calls which that call has made. */
async function advance(
  runtime: Runtime,
  scope: StepScope,
  step: number,
  signal: AbortSignal,
  outer?: Call,
): Promise<StepOutcome | undefined> {
  const { store } = runtime;
  const { turn } = scope;
  const state: CourseState = scope.state;
  const ending = fromJson(turn.cancelReason) ?? haltOf(state);
  if (ending !== undefined)
    await store.write((tx) => cancelQueuedCalls(tx, scope, { ...turn, step }, ending), {
      session: turn.sessionId,
    });

  const sole = outer || ending !== undefined ? null : scope.soleCall;
  const { group, isLast } = sole ? { group: [sole], isLast: true } : await firstGroup(store.db, scope, step);
  for (const call of group) {
    const inner = awaitedStep(call);
    if (inner !== undefined) return advance(runtime, scope, inner, signal, call);
  }
  const calls = (await Promise.all(group.map((call) => plan(runtime, scope, call)))).flat();
  if (calls.length > 0) return { next: 'calls', calls, parallel: scope.settings.options.maxParallelCalls };
  if (isLast && !outer) return closeStep(runtime, scope, group, signal);
  // The step's own calls are looked at when it closes. Those that a call has made are seen only here.
  const noted = outer && !state.typedSkill ? withOpenedFiles(state, turn.step, group) : state;
  return transition(store, turn, { state: withEndings(noted, group) }, async (tx) => {
    await yieldCalls(tx, scope, group);
    if (isLast && outer) await updateOpenCall(tx, outer.key, { waitsFor: null });
  });
}

/**
 * The first group that has not been handed to the workflow and finished. Its members depend only on the calls as they
 * were asked, so every retry finds the same group.
 */
async function firstGroup(
  db: Db,
  scope: TurnScope,
  step: number,
): Promise<{ group: Call[]; isLast: boolean }> {
  const group: Call[] = [];
  let parallel = true;
  for await (const call of unyieldedCalls(db, scope.turn, step)) {
    const parsed = await parseCall(requestOf(call), scope);
    // A call that will be refused does nothing, so it splits no group.
    const safe = parsed.refusal !== undefined || parsed.tool.isConcurrencySafe(parsed.input);
    if (group.length > 0 && !(parallel && safe)) return { group, isLast: false };
    group.push(call);
    parallel = safe;
  }
  return { group, isLast: true };
}

async function plan(runtime: Runtime, scope: TurnScope, call: Call): Promise<PlannedCall[]> {
  const stage = stageOf(call);
  if (stage === 'settled') return [];
  const parsed = await parseCall(requestOf(call), scope);
  // The name goes into Temporal's history, so it is a tool's own and never a caller's text.
  if (parsed.refusal) return [{ key: call.key, tool: 'invalid call', stage }];
  const hooked = stage === 'permission' && call.hooked === null && hasPreHooks(runtime, scope, parsed);
  return [{ key: call.key, tool: parsed.tool.name, stage: hooked ? 'preHooks' : stage }];
}
