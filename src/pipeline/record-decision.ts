import { addEffects, refuse, stageOf } from '../lifecycle/settle.js';
import type { Decision } from '../permissions/decision.js';
import { identityOf, type CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { latestApproval, withdrawApprovals } from '../store/approvals.js';
import { getCall, updateOpenCall, updateUnaskedCall } from '../store/calls.js';
import { emit } from '../store/events.js';
import { toJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import type { CallEffects, Permit } from '../store/tables/calls.js';
import type { CallResult } from '../tools/call.js';
import { summarize, type Prepared } from '../tools/prepared.js';
import type { CallOutcome } from '../workflows/protocol.js';
import { tallyDecision } from './classifier.js';

export interface Ruling {
  prepared: Prepared;
  decision: Decision;
  permit?: Permit;
  effects?: CallEffects;
}

/** Stores an allow, or a denial as the call's result. Of two attempts, the first one's decision stands. */
export function recordDecision(service: Service, scope: CallScope, ruling: Ruling): Promise<CallOutcome> {
  const { prepared, decision, permit = {}, effects = {} } = ruling;
  const { key } = scope.call;
  // A call that was changed after it joined a parallel group may no longer be safe in one.
  const alone = !prepared.tool.isConcurrencySafe(prepared.input);
  return service.store.write(
    async (tx) => {
      // The tool's claim follows, and is synced.
      tx.maySyncLater = decision.behavior === 'allow';
      const decided = { decidedAt: Date.now(), summary: toJson(summarize(prepared)) };
      // The usual case, in which one statement makes all the checks below.
      const isPlain = decision.behavior === 'allow' && !ruling.effects && scope.lacks?.approvals;
      if (isPlain && (await updateUnaskedCall(tx, key, { ...decided, permit: toJson(permit) }))) {
        await logDecision(tx, scope, prepared, decision);
        await tallyDecision(tx, scope, decision);
        return { next: 'tool', alone };
      }
      const call = await getCall(tx.db, key);
      if (stageOf(call) !== 'permission') return { next: stageOf(call), alone };
      // A person's refusal that was stored while this was being decided comes first.
      const asked = decision.behavior === 'allow' ? await latestApproval(tx.db, key) : undefined;
      if (asked?.status === 'denied' || asked?.status === 'expired') return { next: 'permission' };
      // So does a policy that another attempt has found.
      if (asked?.status === 'pending' && asked.tally !== null) return { next: 'permission' };
      await logDecision(tx, scope, prepared, decision);
      await tallyDecision(tx, scope, decision);
      if (decision.behavior !== 'allow') {
        await updateOpenCall(tx, key, decided);
        const blocked = decision.by === 'hook';
        const content = `${blocked ? 'A hook blocked this call.' : 'Permission denied.'} ${decision.reason} ${ADVICE}`;
        return {
          next: await refuse(tx, scope, key, { content, errorKind: blocked ? 'blocked' : 'denied' }, effects),
        };
      }
      if (asked?.status === 'pending')
        await withdrawApprovals(tx, { callKey: key }, 'it no longer needs approval');
      await updateOpenCall(tx, key, {
        ...decided,
        permit: toJson(permit),
        effects: toJson(addEffects(call, effects)),
      });
      return { next: 'tool', alone };
    },
    { session: scope.session.id },
  );
}

/** Gives a call its result without running it. */
export async function refuseCall(
  service: Service,
  scope: CallScope,
  result: CallResult,
  effects?: CallEffects,
): Promise<CallOutcome> {
  return {
    next: await service.store.write((tx) => refuse(tx, scope, scope.call.key, result, effects), {
      session: scope.session.id,
    }),
  };
}

const ADVICE =
  'Nothing was run. Do not work around this: go on without the call, or tell the user what you need.';

export function logDecision(tx: Tx, scope: CallScope, prepared: Prepared, decision: Decision): Promise<void> {
  const { behavior, reason, by } = decision;
  const summary = summarize(prepared);
  return emit(tx, scope, { type: 'call.decided', ...identityOf(scope.call), summary, behavior, reason, by });
}
