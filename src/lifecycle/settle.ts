// Step 12: a call gets its one result.
import { textOf } from '../models/messages.js';
import { identityOf } from '../runtime/scope.js';
import { withdrawApprovals } from '../store/approvals.js';
import { closeOpenCall, getCall, type Call } from '../store/calls.js';
import { emit, type Origin } from '../store/events.js';
import { removeEntry } from '../store/journal.js';
import { fromJson, toJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import type { CallEffects } from '../store/tables/calls.js';
import { startOf } from '../text/clip.js';
import type { CallResult } from '../tools/call.js';
import type { CallStage } from '../workflows/protocol.js';
import { closeClientCall } from './client-calls/offer.js';
import type { CourseEffects } from './course.js';
import { awaitedStep } from './inner-calls.js';

const EXCERPT_CHARS = 1000;

/** What a call has started that may outlive it. */
export interface Offspring {
  hasTask: boolean;
  hasTurns: boolean;
}

/** Undefined if the call had its result already. */
export async function storeResult(
  tx: Tx,
  origin: Origin,
  call: Call,
  result: CallResult,
  effects?: CallEffects,
): Promise<Offspring | undefined> {
  const stored = await closeOpenCall(tx.db, call.key, {
    status: 'completed',
    finishedAt: Date.now(),
    result: toJson(result),
    effects: effects ? toJson(effects) : undefined,
    execution: null,
    waitsFor: null,
  });
  if (!stored) return undefined;
  await removeEntry(tx, call.key);
  // A call that is ended from outside, as by a restore, must not be claimed afterwards.
  if (stored.hasClientCall) await closeClientCall(tx, call.key);
  const excerpt = startOf(textOf(result.content), EXCERPT_CHARS).toWellFormed();
  await emit(tx, origin, {
    type: 'call.finished',
    ...identityOf(call),
    errorKind: result.errorKind,
    excerpt,
  });
  return { hasTask: stored.hasTask === 1, hasTurns: stored.hasTurns === 1 };
}

/**
 * Ends a call whose tool has not been called, and returns the stage that it is at. If another attempt has called
 * the tool meanwhile, only the tool's real result will do, and nothing is changed.
 */
export async function refuse(
  tx: Tx,
  origin: Origin,
  key: string,
  result: CallResult,
  effects: CallEffects = {},
): Promise<CallStage | 'settled'> {
  const call = await getCall(tx.db, key);
  if (call.status !== 'queued') return stageOf(call);
  await withdrawApprovals(tx, { callKey: key }, 'its call has ended');
  await storeResult(tx, origin, call, result, addEffects(call, effects));
  return 'settled';
}

export function cancelledResult(reason: string): CallResult {
  return { content: `The call was cancelled before it ran: ${reason}.`, errorKind: 'cancelled' };
}

/** Where a call stands, by the store alone. One that waits for its own calls has nothing to do until they end. */
export function stageOf(call: Call): CallStage | 'settled' {
  if (call.result !== null || awaitedStep(call) !== undefined) return 'settled';
  if (call.execution !== null) return 'postHooks';
  return call.permit === null ? 'permission' : 'tool';
}

/** Joins new effects to those that the call's earlier stages left. */
export function addEffects(call: Call, ...added: CourseEffects[]): CourseEffects {
  const all: CourseEffects[] = [fromJson(call.effects) ?? {}, ...added];
  const messages = all.flatMap((effects) => effects.messages ?? []);
  return {
    messages: messages.length > 0 ? messages : undefined,
    contextChange: all.findLast((effects) => effects.contextChange)?.contextChange,
    files: all.find((effects) => effects.files)?.files,
    stop: all.find((effects) => effects.stop !== undefined)?.stop,
    ended: all.find((effects) => effects.ended !== undefined)?.ended,
    outcome: all.find((effects) => effects.ended !== undefined)?.outcome,
    output: all.find((effects) => effects.ended !== undefined)?.output,
  };
}
