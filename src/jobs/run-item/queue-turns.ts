// When an item must wait for others: to land, to join the merge queue, or to be redone.
// Only one item, the redoer, is redone at a time, or items that all edit one file would conflict for ever. The second
// time, the redoer also closes the queue and lets it empty, so that the tip cannot move under it.
import { findItem, updateItem, type Item } from '../../store/items.js';
import { getJob, updateJob, type Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { queuedItems, waitingItems } from '../../store/merge-queue.js';
import { wakeItem } from '../../store/outbox.js';
import type { Db, Store, Tx } from '../../store/store.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { waitsForEarlier, wakeLater } from '../rebuild/order.js';
import { leaveQueue } from './queue.js';
import type { ItemScope } from './scope.js';

const BRIEF_WAIT_MS = 150;

/** False if the item must wait, in which case it will be woken, and its clock is stopped. */
export async function takeTurnInQueue(store: Store, scope: ItemScope): Promise<boolean> {
  const { item, state, spec } = scope;
  const wantsRedo = state.phase === 'start' && state.conflicts > 0 && !scope.job.cancelling;
  if (!wantsRedo && item.waitsFor === null && (await isSoonFree(store, scope))) return true;
  return store.write(
    async (tx) => {
      tx.maySyncLater = true;
      // A stale attempt must not make the item the redoer. It may go on, since `moveItem` will store nothing for it.
      const now = await findItem(tx.db, item.id);
      if (now?.version !== item.version) return true;
      const job = await getJob(tx.db, item.jobId);
      const waitsFor = wantsRedo
        ? await askToRedo(tx, job, scope)
        : await findObstacle(tx.db, { ...scope, job, item: now });
      const deadline = waitsFor ? null : Date.now() + spec.timeoutMs;
      await updateItem(tx, item.id, { waitsFor, deadline });
      return waitsFor === null;
    },
    { tree: item.jobId },
  );
}

/** Short checks end close together, and a brief wait here costs less than to park and be woken. */
async function isSoonFree(store: Store, scope: ItemScope): Promise<boolean> {
  const isFree = async (): Promise<boolean | undefined> => {
    const obstacle = await findObstacle(store.db, scope);
    return obstacle === 'front' ? undefined : obstacle === null;
  };
  const topics = [topic('mergeQueue', scope.job.id)];
  return (await watchStore(store, isFree, { topics, timeoutMs: BRIEF_WAIT_MS })) ?? false;
}

export async function isAtFront(db: Db, item: Item): Promise<boolean> {
  return (await queuedItems(db, item.jobId))[0]?.id === item.id;
}

async function askToRedo(tx: Tx, job: Job, { item, state }: ItemScope): Promise<Item['waitsFor']> {
  if ((job.redoer ?? item.id) !== item.id) return 'redo';
  const closesQueue = state.conflicts > 1;
  await updateJob(tx, job.id, { redoer: item.id, queueHeld: Number(closesQueue) });
  return closesQueue && (await queuedItems(tx.db, job.id)).length > 0 ? 'queue' : null;
}

async function findObstacle(db: Db, { item, job, state }: ItemScope): Promise<Item['waitsFor']> {
  if (await waitsForEarlier(db, item)) return 'queue';
  if (state.phase !== 'queue' && state.phase !== 'land') return null;
  if (item.queuePlace !== null)
    return state.phase === 'land' && !(await isAtFront(db, item)) ? 'front' : null;
  if (job.queueHeld === 1 && job.redoer !== item.id) return 'queue';
  const behind = state.evidence?.behind;
  const queued = behind === undefined ? [] : await queuedItems(db, job.id);
  return queued.some(({ candidate }) => fromJson(candidate)?.commit === behind) ? 'queue' : null;
}

/** For an item that ends or leaves its lane. Wakes those that it held up. */
export async function giveWay(tx: Tx, job: Job, item: Item, landed?: string): Promise<void> {
  await leaveQueue(tx, item, landed);
  await wakeLater(tx, item);
  // Only one waiter is woken. If that one goes down with its host, it must pass the turn on.
  const wasNext = job.redoer === null && item.waitsFor === 'redo';
  if (job.redoer !== item.id && !wasNext) return;
  await updateJob(tx, job.id, { redoer: null, queueHeld: 0 });
  const waiters = (await waitingItems(tx.db, job.id)).filter(({ id }) => id !== item.id);
  const nextRedoer = waiters.find(({ waitsFor }) => waitsFor === 'redo');
  for (const waiter of waiters)
    if (waiter.waitsFor === 'queue' || waiter === nextRedoer) await wakeItem(tx, waiter.id);
}
