import { finishTurn } from '../lifecycle/finish.js';
import { appendNotes } from '../lifecycle/mailbox.js';
import { earlyCallsOf } from '../pipeline/early/calls.js';
import { turnScopeOf } from '../pipeline/load-scope.js';
import { isPermanent } from '../pipeline/permanent-fault.js';
import type { Runtime } from '../runtime/service.js';
import { finishBeforeExit } from '../runtime/unfinished.js';
import { dropUnusedClaims } from '../store/journal.js';
import { fromJson } from '../store/json.js';
import { findStepRows } from '../store/scope-rows.js';
import type { TurnPhase } from '../store/tables/turns.js';
import type { StepOutcome } from '../workflows/protocol.js';
import { beginTurn } from './begin.js';
import { failTurn } from './fail-turn.js';
import { nextGroup } from './groups.js';
import { askModel } from './model/ask.js';
import { forgetRequest, retractWords } from './model/attempt.js';
import { openTurn } from './opening.js';
import { screenNotes } from './screen-notes.js';
import { stopTurn } from './stopping.js';
import { transition, type Phase } from './transition.js';

const PHASES: Record<Exclude<TurnPhase, 'new'>, Phase> = {
  opening: openTurn,
  model: askModel,
  calls: nextGroup,
  stopping: stopTurn,
};

/** Takes a turn from wherever the store says that it is, until it has calls to run, must wait, or is over. */
export async function stepTurn(
  runtime: Runtime,
  turnId: string,
  cancelled: AbortSignal,
): Promise<StepOutcome> {
  try {
    return await advanceTurn(runtime, turnId, cancelled);
  } catch (error) {
    if (!isPermanent(turnId, error)) throw error;
    runtime.log.error({ err: error, turn: turnId }, 'a step failed for good');
    await runtime.store.write((tx) => failTurn(tx, turnId, error));
    return { next: 'end' };
  } finally {
    await dropUnusedClaims(runtime.store, `${turnId}.`);
  }
}

async function advanceTurn(runtime: Runtime, turnId: string, cancelled: AbortSignal): Promise<StepOutcome> {
  const { store } = runtime;
  for (;;) {
    const rows = await findStepRows(store.db, turnId);
    const turn = rows?.turn;
    if (turn?.status !== 'running' || turn.phase !== 'calls') earlyCallsOf(turnId)?.discard();
    if (!rows || turn?.status !== 'running') return { next: 'end' };
    if (fromJson(turn.state).speaking) {
      await retractWords(store, turn);
    } else if (turn.cancelReason !== null && turn.phase !== 'calls') {
      // In the phase `calls`, every call must get its result first.
      await store.write(
        async (tx) => {
          await forgetRequest(tx, turn);
          await finishTurn(tx, turn, 'cancelled', { error: fromJson(turn.cancelReason) });
        },
        { session: turn.sessionId },
      );
    } else if (turn.phase === 'new') {
      // It lists the tools of MCP servers, which a drain would close under it.
      await finishBeforeExit(beginTurn(runtime, turn, rows.session));
    } else if (turn.phase === 'model' && rows.hasNotes) {
      const screening = await screenNotes(runtime, await turnScopeOf(runtime, rows), cancelled);
      if (!cancelled.aborted) await transition(store, turn, {}, (tx) => appendNotes(tx, turn, screening));
    } else {
      const scope = { ...rows, ...(await turnScopeOf(runtime, rows)) };
      const outcome = await PHASES[turn.phase](runtime, scope, cancelled);
      if (outcome) return outcome;
    }
  }
}
