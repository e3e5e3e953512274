// The person. Each decision goes into the ledger before it is sent, so a call that ran too soon shows.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  HoldfastError,
  type ApprovalView,
  type DecisionRequest,
  type HoldfastClient,
} from '../../../src/client/index.js';
import type { Random } from '../random.js';
import { GRANT, type Fate } from './calls.js';
import { insist, type Stage } from './world.js';

const DECISIONS: Partial<Record<Fate, DecisionRequest>> = {
  approved: { behavior: 'allow' },
  granting: { behavior: 'allow', always: [GRANT] },
  denied: { behavior: 'deny', reason: 'not today' },
};

/** Goes on until the run's signal. */
export async function answerApprovals({ run, hosts }: Stage, random: Random): Promise<void> {
  const anyApi = (): HoldfastClient['approvals'] => random.pick(hosts).client.approvals;
  const answered = new Set<string>();

  async function answer({ id, call }: ApprovalView): Promise<void> {
    const fate = run.calls.get(call)?.fate;
    if (fate === 'unanswered') return;
    const decision = fate && DECISIONS[fate];
    if (!decision || answered.has(call))
      run.report('lost decision', `${call} asked (${id}), though that had been decided`);
    answered.add(call);
    const sent = decision ?? { behavior: 'deny' };
    run.ledger.note(sent.behavior, call);
    run.count('Decisions', fate ?? 'unplanned');
    await insist(run, () => anyApi().decide(id, sent)).catch((error: unknown) => {
      // The first try arrived, and its answer was lost. The call's result shows whether the decision held.
      if (!(error instanceof HoldfastError && error.code === 'conflict')) throw error;
    });
  }

  for (; !run.signal.aborted; await sleep(250)) {
    try {
      for (const approval of await insist(run, () => anyApi().list())) await answer(approval);
    } catch (error) {
      if (!run.signal.aborted) run.report('unexpected answer', `to the approver: ${String(error)}`);
    }
  }
}
