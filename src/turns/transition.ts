import type { TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { writeAndClaim } from '../store/journal.js';
import { toJson } from '../store/json.js';
import type { StepRows, TurnRows } from '../store/scope-rows.js';
import type { Store, Tx } from '../store/store.js';
import type { TurnPhase, TurnState } from '../store/tables/turns.js';
import { advanceVersion, type Turn } from '../store/turns.js';
import type { StepOutcome } from '../workflows/protocol.js';

export interface StepScope extends TurnScope, Omit<StepRows, keyof TurnRows> {}

/** Does the work of one phase. Undefined means that the turn has moved on, and is to be looked at again. */
export type Phase = (
  runtime: Runtime,
  scope: StepScope,
  cancelled: AbortSignal,
) => Promise<StepOutcome | undefined>;

export interface Move {
  phase?: TurnPhase;
  step?: number;
  state?: TurnState;
  /** The model is asked next, so that request is claimed in the same write. */
  asksModel?: boolean;
}

/** Moves the turn on and does `alongside`, together or not at all. If another attempt was first, it does nothing. */
export async function transition(
  store: Store,
  turn: Turn,
  { state, asksModel = false, ...move }: Move,
  alongside?: (tx: Tx) => Promise<void>,
): Promise<undefined> {
  const claim = {
    key: requestClaimOf({ ...turn, version: turn.version + 1 }),
    scope: { session: turn.sessionId },
  };
  await writeAndClaim(store, claim, async (tx) => {
    tx.maySyncLater = true;
    if (!(await advanceVersion(tx, turn, { ...move, state: state && toJson(state) }))) return false;
    await alongside?.(tx);
    return asksModel;
  });
}

export function requestClaimOf(turn: Turn): string {
  return `${momentOf(turn)}.model`;
}

/** Names what happens at this point of the turn, for the journal. It is the same on every attempt. */
export function momentOf(turn: Turn): string {
  return `${turn.id}.v${turn.version}`;
}
