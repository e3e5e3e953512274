import { actionNumber } from '../../store/items.js';
import { getAction, type JobAction } from '../../store/job-actions.js';
import { fromJson } from '../../store/json.js';
import { mendAction } from '../mend/action.js';
import { publishAction } from '../publish/action.js';
import { redoAction } from '../rebuild/redo.js';
import { revertAction } from '../rebuild/revert.js';
import { fail } from '../run-item/end.js';
import type { Phase } from '../run-item/scope.js';
import { afterSetup } from '../run-item/start.js';
import { judgeTurn } from '../run-item/verdict.js';
import { sync } from '../sync/sync.js';
import type { ActionKind } from './moves.js';

const KINDS: Record<JobAction['kind'], ActionKind> = {
  sync,
  revert: revertAction,
  redo: redoAction,
  publish: publishAction,
  mend: mendAction,
};

/** Every phase of an action's own item. */
export const actionPhase: Phase = async (service, scope) => {
  const { item, state, worktree } = scope;
  // Its item has failed in a pool, and has no work to send to the remote.
  if (state.phase === 'keep' && state.failure) return fail(scope, state.failure);
  const action = await getAction(service.store.db, item.jobId, actionNumber(item.position));
  const kind = KINDS[action.kind];
  const own = worktree && {
    ...scope,
    worktree,
    action,
    input: fromJson(action.input),
    progress: fromJson(action.progress),
  };
  if (state.phase === 'setup') {
    const verdict = await judgeTurn(service.store.db, scope, 'setup');
    const instead = verdict.kind === 'failed' && own && kind.afterFailedSetup?.(service, own, verdict);
    return instead || afterSetup(service, scope);
  }
  const move =
    own && (await (state.phase === 'start' ? kind.start(service, own) : kind.afterTurn?.(service, own)));
  if (!move) throw new TypeError(`A ${action.kind} action has no phase ${state.phase}.`);
  return move;
};
