// Step 8 under the journal's claim: at most one attempt calls the tool, and a retry recovers as the tool declares.
import { checkpointCall } from '../checkpoints/writers.js';
import { messageOf } from '../errors/message-of.js';
import { stageOf } from '../lifecycle/settle.js';
import { identityOf, type CallScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { finishBeforeExit } from '../runtime/unfinished.js';
import { withdrawApprovals } from '../store/approvals.js';
import { getCall, markExecuting, saveExecution, updateOpenCall } from '../store/calls.js';
import { emit } from '../store/events.js';
import { underClaim, type Attempt } from '../store/journal.js';
import { fromJson, toJson, type Json } from '../store/json.js';
import type { Execution, Permit } from '../store/tables/calls.js';
import type { ToolContext } from '../tools/context.js';
import { MOST_CRASHES, ToolCrashed } from '../tools/crashes.js';
import { summarize, type Prepared } from '../tools/prepared.js';
import { Wait } from '../tools/tool.js';
import type { CallOutcome } from '../workflows/protocol.js';
import {
  endBackoff,
  explainNoRetry,
  FailedAttempt,
  parkUntil,
  readBackoff,
  startBackoff,
} from './backoff.js';
import { completeCall } from './complete.js';
import { toolContext } from './context.js';
import { earlyCallsOf } from './early/calls.js';
import { execute, failure, interrupted } from './execute.js';
import { restoreReferences } from './references.js';
import { runSuspect } from './suspects.js';
import { postHooksFor } from './tool-hooks.js';
import { resumeEventWait } from './wait-for-event.js';

const WORKER_DIED = 'the worker stopped while it ran';

/** Results that the store could not take yet. The retry stores them, in place of reporting `interrupted`. */
const unstored = new Map<string, Execution | FailedAttempt>();

export function runTool(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  permit: Permit,
  cancelled: AbortSignal,
): Promise<CallOutcome> {
  const { key } = scope.call;
  const { tool } = prepared;
  // What the worker runs of a client tool is Holdfast's own code.
  const isBuiltIn = tool.source?.kind === 'built-in' || tool.source?.kind === 'client';
  const signal = tool.onCancel === 'finish' ? new AbortController().signal : cancelled;

  /** How many workers have died under the call, if this attempt has taken it from one. */
  let deaths = 0;

  /** Calls the tool, unless its retry policy has it pause. */
  async function callWhenDue(attempt: Attempt): Promise<Execution | Wait | FailedAttempt | CallOutcome> {
    const backoff = attempt.isRetry ? await readBackoff(runtime.store, key) : undefined;
    if (backoff?.next) {
      const { dueAt, error } = backoff.next;
      if (cancelled.aborted)
        return failure(explainNoRetry(messageOf(cancelled.reason), backoff.failures, error), 'cancelled');
      if (Date.now() < dueAt) return parkUntil(dueAt);
      await endBackoff(runtime.store, key, backoff);
      // The last attempt had ended, so nothing was cut off.
      [attempt.isRetry, deaths] = [false, 0];
    }
    const number = (backoff?.failures ?? 0) + 1;
    const ended = await callTool(attempt, number);
    if (ended instanceof Wait || ended.retryAfterMs === undefined) return ended;
    return new FailedAttempt(number, ended, ended.retryAfterMs);
  }

  async function callTool(attempt: Attempt, number: number): Promise<Execution | Wait> {
    const parked = await resumeEventWait(runtime.store, scope, cancelled);
    if (parked) return parked;
    if (attempt.isRetry && tool.source?.kind === 'mcp')
      await runtime.store.write((tx) =>
        withdrawApprovals(tx, { callKey: key }, 'the server no longer waits for it'),
      );
    // A built-in tool that has parked is called again on purpose, also to tidy up after a cancel.
    const wasCutOff = isBuiltIn && tool.recovery !== 'unknown' ? deaths > 0 : attempt.isRetry;
    const ending = wasCutOff ? withoutRetry(attempt, WORKER_DIED) : undefined;
    if (ending) return ending;
    // Its checkpoint may have taken a while.
    if (signal.aborted && !attempt.isRetry)
      return failure(`The call was cancelled: ${messageOf(cancelled.reason)}.`, 'cancelled');
    const context = toolContext(runtime, scope, { prepared, permit, attempt, signal });
    context.attempt = number;
    const run = async (): Promise<Execution | Wait> => {
      await restoreReferences(runtime.store.db, scope, tool.access(prepared.input));
      return despiteCrashes(attempt, context);
    };
    // What runs in another process cannot have killed the worker.
    const isApart = tool.source?.kind === 'custom' || (isBuiltIn && tool.recovery === 'reattach');
    if (deaths === 0 || isApart)
      return earlyCallsOf(scope.turn.id)?.adoptOr(scope, permit, context, run) ?? run();
    const waiting = mustRecover(attempt) ? new AbortController().signal : cancelled;
    const ended = await runSuspect(runtime.store, { key, deaths, signal: waiting }, run);
    if (ended === 'condemned') return crashedTooOften(tool.name, WORKER_DIED);
    return ended === 'cancelled' ? cancelledAfter(WORKER_DIED) : ended;
  }

  async function despiteCrashes(attempt: Attempt, context: ToolContext): Promise<Execution | Wait> {
    for (let crashes = 1; ; crashes += 1) {
      try {
        return await execute(prepared, context);
      } catch (error) {
        if (!(error instanceof ToolCrashed)) throw error;
        const ending = withoutRetry(attempt, error.message);
        if (ending) return ending;
        if (crashes === MOST_CRASHES) return crashedTooOften(tool.name, error.message);
      }
    }
  }

  /** The result of a call that a crash has cut off, unless it is to be called again. */
  function withoutRetry(attempt: Attempt, cause: string): Execution | undefined {
    if (tool.recovery === 'unknown') return interrupted(cause);
    return cancelled.aborted && !mustRecover(attempt) ? cancelledAfter(cause) : undefined;
  }

  /**
   * Even after a cancel, a built-in tool stops its command, finishes the write that it has recorded, or settles
   * what it keeps in the store. None of that starts anything.
   */
  function mustRecover({ intent }: Attempt): boolean {
    if (!isBuiltIn) return false;
    return tool.recovery === 'reattach' || intent !== undefined || tool.usesStore === true;
  }

  function cancelledAfter(cause: string): Execution {
    return tool.isReadOnly(prepared.input)
      ? failure(`The call was cancelled: ${messageOf(cancelled.reason)}.`, 'cancelled')
      : interrupted(`${cause}, and the call was cancelled`);
  }

  const running = underClaim<CallOutcome>(runtime.store, {
    key,
    scope: { session: scope.session.id },
    supervised: tool.recovery === 'reattach',
    async recorded(db) {
      const next = stageOf(await getCall(db, key));
      return next === 'tool' ? undefined : { next };
    },
    async onFirstClaim(tx) {
      if (!(await markExecuting(tx, key, Date.now()))) return false;
      await emit(tx, scope, {
        type: 'call.started',
        ...identityOf(scope.call),
        summary: summarize(prepared),
      });
      return true;
    },
    hasRemovedEntry: ({ next }) => next === 'settled',
    async onTakeOver(tx) {
      const earlier = fromJson((await getCall(tx.db, key)).retriedAt) ?? [];
      deaths = earlier.length + 1;
      await updateOpenCall(tx, key, { retriedAt: toJson([...earlier, Date.now()]) });
    },
    async work(attempt) {
      const ended =
        unstored.get(key) ??
        (await checkpointCall(runtime, scope, prepared, signal, () => callWhenDue(attempt)));
      if (ended instanceof Wait) return park(runtime, scope, ended);
      if ('next' in ended) return ended;
      unstored.set(key, ended);
      const outcome = await (ended instanceof FailedAttempt
        ? startBackoff(runtime.store, scope, ended)
        : storeExecution(runtime, scope, prepared, ended));
      unstored.delete(key);
      return outcome;
    },
  });
  return tool.recovery === 'reattach' ? running : finishBeforeExit(running);
}

async function storeExecution(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  execution: Execution,
): Promise<CallOutcome> {
  if (postHooksFor(runtime, scope, prepared, execution).length === 0)
    return completeCall(runtime, scope, prepared.tool, execution);
  await runtime.store.write((tx) => saveExecution(tx, scope.call.key, forHooks(prepared, execution)), {
    session: scope.session.id,
  });
  return { next: 'postHooks' };
}

/** Output that a hook cannot be shown is withheld, since the hook may be there to redact it. */
function forHooks({ tool }: Prepared, execution: Execution): Json<Execution> {
  try {
    return toJson(execution);
  } catch (error) {
    const problem = `${tool.name} ran, but its data is not JSON, so hooks cannot read it: ${messageOf(error)}`;
    return toJson(failure(problem, 'failed'));
  }
}

async function park({ store }: Runtime, { call, session }: CallScope, { until }: Wait): Promise<CallOutcome> {
  const topic = until.topic ?? 'time';
  if (call.waitsFor === topic) {
    return { next: 'park', wakeAfterMs: until.time === undefined ? undefined : until.time - Date.now() };
  }
  await store.write((tx) => updateOpenCall(tx, call.key, { waitsFor: topic }), {
    topic,
    session: session.id,
  });
  // What the tool waits for may have happened just before the wait was stored, so the tool is called once more.
  return { next: 'tool' };
}

/** A call that kills whatever runs it must not be tried for ever. */
function crashedTooOften(tool: string, lastCause: string): Execution {
  return failure(
    `${tool} was started ${MOST_CRASHES} times, and crashed each time: ${lastCause}. It was not started again, and part of it may have taken effect. Do not repeat this call as it is; tell the user.`,
    'interrupted',
  );
}
