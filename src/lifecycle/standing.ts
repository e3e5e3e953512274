// A session's row has only its present directory and mode. Each turn records them too, so that a fork can start from
// any turn.
import { yieldedEffects } from '../store/call-lookups.js';
import { fromJson } from '../store/json.js';
import type { Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { TurnState } from '../store/tables/turns.js';
import type { Turn } from '../store/turns.js';

export type Standing = Pick<Session, 'workspace' | 'worktreeId' | 'cwd' | 'mode' | 'model'>;

type OpenedState = TurnState & { standing?: Standing };

export function withStanding(state: TurnState, session: Standing): OpenedState {
  const { workspace, worktreeId, cwd, mode, model } = session;
  return { ...state, standing: { workspace, worktreeId, cwd, mode, model } };
}

/** Where the session stood when this turn opened, if it did. */
export function standingBefore(turn: Turn): Standing | undefined {
  return (fromJson(turn.state) as OpenedState).standing;
}

/** Where the session stood at the end of this turn. Undefined if the turn never opened. */
export async function standingAfter(db: Db, turn: Turn): Promise<Standing | undefined> {
  const standing = standingBefore(turn);
  if (!standing) return undefined;
  const calls = await yieldedEffects(db, turn.id);
  for (const { effects } of calls) {
    const change = fromJson(effects)?.contextChange;
    if (change?.workspace) {
      standing.workspace = change.workspace.folder;
      standing.worktreeId = change.workspace.worktreeId;
    }
    standing.cwd = change?.cwd ?? standing.cwd;
    standing.mode = change?.mode ?? standing.mode;
  }
  return standing;
}
