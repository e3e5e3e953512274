// Step 11, and the end of a batch of calls: their results enter the transcript together, in the order asked.
import type { HookOutcome } from '../hooks/contract.js';
import { matchingHooks } from '../hooks/match.js';
import { describeHalt, withEndings, withOpenedFiles, type CourseState } from '../lifecycle/course.js';
import { finishTurn } from '../lifecycle/finish.js';
import { isInner } from '../lifecycle/inner-calls.js';
import { countTry, findRefusedOutput } from '../lifecycle/output.js';
import { textOf } from '../models/messages.js';
import { savedResultPath } from '../pipeline/complete.js';
import { fireHooks } from '../pipeline/fire-hooks.js';
import { fitResponse } from '../pipeline/long-results.js';
import { requestOf, type TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { inBatches } from '../store/batches.js';
import { CALLS_IN_A_BATCH, callsOfStep, updateCall, updateCalls, type Call } from '../store/calls.js';
import { emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { noteAsText, takeNotes } from '../store/notes.js';
import { updateSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { appendMessage, userMessage, userText } from '../store/transcript.js';
import { getTurn } from '../store/turns.js';
import type { CallResult } from '../tools/call.js';
import { findTool } from '../tools/offered.js';
import { checkForLoop, type LoopCheck } from './loops.js';
import { momentOf, transition } from './transition.js';

interface Answered {
  call: Call;
  result: CallResult;
}

/** Applies the context changes of a finished group, in call order. */
export async function yieldCalls(tx: Tx, { session }: TurnScope, group: readonly Call[]): Promise<void> {
  for (const call of group) {
    const change = fromJson(call.effects)?.contextChange;
    if (change) {
      const { cwd, mode, workspace } = change;
      await updateSession(tx, session.id, {
        cwd,
        mode,
        workspace: workspace?.folder,
        worktreeId: workspace?.worktreeId,
      });
    }
  }
  const status = group.some(isInner) ? 'folded' : 'yielded';
  const keys = group.map(({ key }) => key);
  for (const batch of inBatches(keys, CALLS_IN_A_BATCH)) await updateCalls(tx, batch, { status });
}

export async function closeStep(
  runtime: Runtime,
  scope: TurnScope,
  lastGroup: readonly Call[],
  signal: AbortSignal,
): Promise<undefined> {
  const { store } = runtime;
  const { turn, request } = scope;
  const calls = lastGroup[0]?.position === 0 ? lastGroup : await callsOfStep(store.db, turn.id, turn.step);
  const answered = calls.map((call): Answered => ({ call, result: fromJson(call.result) as CallResult }));
  const shortened = await shorten(scope, answered);
  const batch = await fireBatchHooks(runtime, scope, answered, signal);
  const effects = calls.map((call) => fromJson(call.effects) ?? {});
  const extras = [...effects.flatMap((effect) => effect.messages ?? []), ...batch.context];
  const { typedSkill, ...reached } = withEndings(scope.state, calls);
  const isExec = request.prompt === undefined;
  const byModel = !isExec && !typedSkill;
  const { warning, ...loop }: Partial<LoopCheck> = byModel
    ? await checkForLoop(scope, reached.repeats ?? [], calls)
    : {};
  const state: CourseState = byModel ? withOpenedFiles({ ...reached, ...loop }, turn.step, calls) : reached;
  state.stop ??= batch.stop ?? batch.block;
  const refused = request.outputSchema && !state.output ? findRefusedOutput(calls) : undefined;
  const tried = refused === undefined ? undefined : countTry(state, refused);
  if (tried) state.outputTries = tried.outputTries;

  // An agent that ends the conversation meets the Stop hooks like any other.
  const phase = state.ended === undefined ? 'model' : 'stopping';
  const typed = typedSkill ? answered[0]?.result : undefined;
  const failure = typed?.errorKind ? textOf(typed.content) : tried?.error;
  const isHalted = state.stop !== undefined || state.looped !== undefined || Boolean(failure);
  const asksModel = phase === 'model' && !isExec && !isHalted && turn.cancelReason === null;
  const known = {
    session: scope.session,
    results: shortened.length > 0 ? undefined : answered.map(({ result }) => result),
  };

  return transition(store, turn, { phase, step: turn.step + 1, state, asksModel }, async (tx) => {
    await yieldCalls(tx, scope, lastGroup);
    for (const { call, result } of shortened) await updateCall(tx, call.key, { result: toJson(result) });
    const notes = isExec ? await takeNotes(tx, turn.sessionId) : [];
    const messages = [...extras, ...notes.map(noteAsText), ...(warning ? [warning] : [])];
    if (warning) await emit(tx, scope, { type: 'notice', text: `The model was warned: ${warning}` });
    const files = notes.flatMap(({ attachments }) => attachments ?? []);
    if (!typed) await appendMessage(tx, turn, userMessage(messages, files), { resultsOf: turn.step, known });
    else if (typed.errorKind === undefined)
      await appendMessage(tx, turn, userText([textOf(typed.content), ...messages]));
    if (isExec) await endTurn(tx, scope, { ...state, messages: [...(state.messages ?? []), ...messages] });
    else if (isHalted) await endTurn(tx, scope, state, failure);
  });
}

async function endTurn(tx: Tx, { turn }: TurnScope, state: CourseState, failure?: string): Promise<void> {
  const closed = await getTurn(tx.db, turn.id);
  const cancellation = fromJson(closed.cancelReason);
  const status = cancellation !== undefined ? 'cancelled' : failure ? 'failed' : 'completed';
  const ending = { error: cancellation ?? failure, stopped: describeHalt(state) };
  await finishTurn(tx, closed, status, ending, state);
}

/** The results that had to give way to the budget of the whole response. */
async function shorten(scope: TurnScope, answered: readonly Answered[]): Promise<Answered[]> {
  const contents = await fitResponse(
    answered.map(({ call, result }) => {
      const limitsItself = findTool(scope.tools, fromJson(call.name))?.maxResultSizeChars === Infinity;
      return {
        content: result.content,
        path: limitsItself ? undefined : savedResultPath(scope, `${call.key}.batch`),
      };
    }),
    scope.settings.options.maxResponseResultChars,
  );
  return answered.flatMap(({ call, result }, index) => {
    const content = contents.get(index);
    return content === undefined ? [] : [{ call, result: { ...result, content } }];
  });
}

function fireBatchHooks(
  runtime: Runtime,
  scope: TurnScope,
  answered: readonly Answered[],
  signal: AbortSignal,
): Promise<HookOutcome> {
  const hooks = scope.turn.cancelReason === null ? matchingHooks(scope.settings.hooks, 'PostToolBatch') : [];
  const tool_calls = (hooks.length > 0 ? answered : []).map(({ call, result }) => {
    const { id, name, input } = requestOf(call);
    return { tool_name: name, tool_input: input, tool_use_id: id, tool_response: result.content };
  });
  const input = { hook_event_name: 'PostToolBatch', tool_calls } as const;
  return fireHooks(runtime, scope, { subject: momentOf(scope.turn), hooks, input, signal });
}
