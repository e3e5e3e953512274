import { callScopeOf } from '../pipeline/load-scope.js';
import { failCall, isPermanent } from '../pipeline/permanent-fault.js';
import { pipeline } from '../pipeline/pipeline.js';
import { routeStage } from '../pipeline/route.js';
import { cancellationOf } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { findCallRows } from '../store/scope-rows.js';
import type { CallOutcome, CallStage } from '../workflows/protocol.js';
import type { Cancellations } from './cancellations.js';

/** Runs one stage of a call, for Temporal or for a worker that lacks the call's tool. */
export async function runCallStage(
  runtime: Runtime,
  cancellations: Cancellations,
  name: CallStage,
  key: string,
): Promise<CallOutcome> {
  const { store } = runtime;
  try {
    const rows = await findCallRows(store.db, key);
    if (!rows || rows.call.result !== null) return { next: 'settled' };
    const scope = await callScopeOf(runtime, rows);
    const routed = await routeStage(runtime, scope, name);
    if (routed) return routed;
    const subject = { turn: scope.turn.id, call: key, cancelledFor: cancellationOf(scope) };
    return await cancellations.during(subject, (signal) => pipeline[name](runtime, scope, signal));
  } catch (error) {
    if (!isPermanent(key, error)) throw error;
    runtime.log.error({ err: error, call: key }, 'a stage failed for good');
    await store.write((tx) => failCall(tx, key, error));
    return { next: 'settled' };
  }
}
