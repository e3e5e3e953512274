// What a user's workflow and the activities in their worker share. Only types: the workflow's side is bundled.
import type { TurnRequest, TurnView } from '../contract/turns.js';

export interface TurnOutcome extends TurnView {
  /** What was too large for a workflow's history, such as `results[0].content`. `client.turns.get` has it. */
  omitted?: string[];
}

export interface HoldfastActivities {
  /** Returns the turn's id. */
  holdfastSubmitTurn(request: TurnRequest & { key: string }): Promise<string>;
  /** Completes when the turn has ended, and holds no slot until then. */
  holdfastAwaitTurn(turn: string): Promise<void>;
  holdfastReadTurn(turn: string): Promise<TurnOutcome>;
  /** Returns the turn's id, unless no turn has this key. */
  holdfastCancelTurn(which: { turn: string } | { key: string }): Promise<string | null>;
}
