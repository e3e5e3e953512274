// Takes a lane's item from wherever the store says that it is, until it has calls to run or must wait.
import { existsSync } from 'node:fs';
import { cancelTurn } from '../../lifecycle/cancel.js';
import type { Service } from '../../runtime/service.js';
import { pendingHeads } from '../../store/approvals.js';
import { findItem, isAction, itemClaim, updateItem, type Item } from '../../store/items.js';
import { findEntry, removeEntry, underClaim } from '../../store/journal.js';
import { fromJson } from '../../store/json.js';
import { runningItemOf } from '../../store/lanes.js';
import type { Scope } from '../../store/scopes.js';
import type { Db } from '../../store/store.js';
import { findTurn, getTurn, isOpen } from '../../store/turns.js';
import type { StepOutcome } from '../../workflows/protocol.js';
import { actionPhase } from '../actions/kinds.js';
import { GitError, handBack } from '../git/index.js';
import { fillLane } from '../lanes.js';
import { lacksRepo, waitForRepo } from '../missing-repo.js';
import { fail, leave } from './end.js';
import { stopLeftovers } from './leftovers.js';
import { PHASES } from './phases.js';
import { takeTurnInQueue } from './queue-turns.js';
import { restore, save } from './saved-work.js';
import { loadItemScope, storeState, type ItemScope, type Move } from './scope.js';
import { blameHost } from './sharing.js';
import { GIT_FAILED } from './verdict.js';

const LOOK_AGAIN_MS = 1000;

/** `stepTurn` takes one of the item's turns as far as it can go. */
export async function stepLane(
  service: Service,
  lane: string,
  stepTurn: (turn: string) => Promise<StepOutcome>,
): Promise<StepOutcome> {
  const { store } = service;
  for (;;) {
    const running = await runningItemOf(store.db, lane);
    if (!running) {
      if (await store.write((tx) => fillLane(tx, lane), { lane })) continue;
      return { next: 'end' };
    }
    const { item, job } = running;
    if (await waitForRepo(store, item, job)) return { next: 'park' };
    const { turn: turnId, away } = fromJson(item.state);
    const turn = turnId === undefined ? undefined : await findTurn(store.db, turnId);
    // Someone has sent its agent a message, whose turn is ahead.
    if (turn?.status === 'queued') return { next: 'park', wakeAfterMs: LOOK_AGAIN_MS };
    if (turn && isOpen(turn) && !away) {
      // The worker died while the item was leaving its lane, and the answer has come since.
      if (item.woken && (await findEntry(store.db, itemClaim(item)))) await leaveLane(service, lane);
      const outcome = await stepTurn(turn.id);
      if (outcome.next === 'end') continue;
      return outcome;
    }

    const scope = await loadItemScope(service, item, job);
    if (!(await takeTurnInQueue(store, scope))) return { next: 'park' };
    await moveItem(service, scope, async () => {
      if (away) return comeBack(scope);
      if (turn) await stopLeftovers(service, scope, turn);
      return (isAction(item) ? actionPhase : PHASES[scope.state.phase])(service, scope);
    });
  }
}

/** The item's turn waits for a person. Unless an answer has come meanwhile, it saves its work and frees its lane. */
export async function leaveLane(service: Service, lane: string): Promise<void> {
  const running = await runningItemOf(service.store.db, lane);
  if (!running || fromJson(running.item.state).away) return;
  const { item, job } = running;
  const scope = await loadItemScope(service, item, job);
  await moveItem(service, scope, async () => {
    const stay: Move = (tx) => updateItem(tx, item.id, { woken: 0 });
    if (!(await stillWaits(service.store.db, scope))) {
      if (scope.worktree) await handBack(scope.worktree.repo, scope.worktree.path);
      return stay;
    }
    if (scope.worktree)
      await stopLeftovers(service, scope, await getTurn(service.store.db, scope.state.turn ?? ''));
    const { scope: saved } = await save(service.store.db, scope, { willResume: true });
    return async (tx) => ((await stillWaits(tx.db, scope)) ? leave(tx, saved, 'waiting') : stay(tx));
  });
}

/** `woken` alone would not do: an earlier attempt at leaving may have seen the answer's wake, and cleared it. */
async function stillWaits(db: Db, { item, state }: ItemScope): Promise<boolean> {
  if ((await findItem(db, item.id))?.woken) return false;
  return (await pendingHeads(db, { turnId: state.turn ?? '' })).length > 0;
}

/** Under a claim, since an attempt that woke up late would reset a worktree that another item is using by then. */
async function moveItem({ store }: Service, scope: ItemScope, prepare: () => Promise<Move>): Promise<void> {
  const { id, version } = scope.item;
  const key = itemClaim(scope.item);
  const hasMoved = async (db: Db): Promise<boolean> => {
    const now = await findItem(db, id);
    return !now || itemClaim(now) !== key;
  };
  const writeScope = scopeOfMoves(scope.item);
  await underClaim(store, {
    key,
    scope: writeScope,
    // Every move may be repeated.
    harmless: true,
    recorded: async (db) => (await hasMoved(db)) || undefined,
    hasRemovedEntry: () => true,
    async work() {
      const move = await prepare().catch((error: unknown) => {
        const hostsFault = blameHost(scope, error);
        if (hostsFault) return hostsFault;
        if (!(error instanceof GitError)) throw error;
        // Nothing is stored: the next pass of `stepLane` waits for the repository.
        if (lacksRepo(scope.job)) return async () => {};
        return abandon(scope, error);
      });
      await store.write(async (tx) => {
        await removeEntry(tx, key);
        // A claim binds only this host. If the host stalled, its items may have gone to another meanwhile.
        if (await hasMoved(tx.db)) return;
        await updateItem(tx, id, { version: version + 1 });
        await move(tx);
      }, writeScope);
      return true;
    },
  });
}

/** The job's own steps, and the items of a rebuild, decide by what other items do. */
function scopeOfMoves({ id, jobId, position, replayPlace }: Item): Scope {
  return position > 0 && replayPlace === null ? { item: id } : { tree: jobId };
}

/** An open turn is cancelled first, so that its calls get their results. Its worktree is not to be saved again. */
function abandon(scope: ItemScope, error: GitError): Move {
  const { repo } = scope.spec;
  // If the repository is gone, git's own message would blame the worktree.
  const isGone = !scope.clone && !existsSync(repo);
  const message = isGone
    ? `The job's repo ${repo} does not exist. Restore it, then retry the job.`
    : error.message;
  return async (tx) => {
    const turn = await findTurn(tx.db, scope.state.turn ?? '');
    if (!turn || !isOpen(turn)) return fail(scope, { cause: 'git', detail: message })(tx);
    await storeState(scope, { away: undefined, base: undefined })(tx);
    await cancelTurn(tx, turn, `${GIT_FAILED}${message}`);
  };
}

async function comeBack(scope: ItemScope): Promise<Move> {
  if (!['review', 'queue', 'land', 'keep'].includes(scope.state.phase)) await restore(scope);
  return storeState(scope, { away: undefined });
}
