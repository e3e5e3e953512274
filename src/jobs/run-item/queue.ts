// The merge queue. Each candidate is built on the one ahead, as if that had landed, so all are verified side by side.
// One that leaves without landing takes those behind it out too, and they join again.
// The queue only saves time. What keeps the branch right is that a candidate lands only on its own parent, and only
// once `verify` has passed on its tree.
import { cancelTurn } from '../../lifecycle/cancel.js';
import { findItem, updateItem, type Item } from '../../store/items.js';
import { fromJson, toJson } from '../../store/json.js';
import { queuedItems, waitingItems } from '../../store/merge-queue.js';
import { wakeItem } from '../../store/outbox.js';
import { needTree } from '../../store/scopes.js';
import type { Store, Tx } from '../../store/store.js';
import { markChanged, topic } from '../../store/topics.js';
import { getTurn } from '../../store/turns.js';
import type { Queue } from '../git/index.js';
import { wakeLater } from '../rebuild/order.js';

/** Why a `verify` is cancelled that is no longer of use. */
export const REQUEUED = 'an item ahead of it in the merge queue did not land';

export function queueOf(store: Store, item: Item): Queue {
  let backId: string | undefined;
  return {
    async back() {
      const back = (await queuedItems(store.db, item.jobId)).at(-1);
      backId = back?.id;
      return fromJson(back?.candidate ?? null);
    },
    join: (candidate, behind) =>
      store.write(
        async (tx) => {
          tx.maySyncLater = true;
          if ((await findItem(tx.db, item.id))?.version !== item.version) return 'barred';
          const back = (await queuedItems(tx.db, item.jobId)).at(-1);
          // If the queue has emptied since, the parent has either landed or dropped out.
          const parent = back
            ? fromJson(back.candidate)?.commit
            : behind && fromJson((await findItem(tx.db, backId ?? ''))?.state ?? null)?.commit;
          if (parent !== behind?.commit) return 'overtaken';
          const queuePlace = (back?.queuePlace ?? 0) + 1;
          await updateItem(tx, item.id, { queuePlace, candidate: toJson(candidate) });
          await wakeLater(tx, item);
          return 'joined';
        },
        { tree: item.jobId },
      ),
  };
}

/** Does nothing for an item that is not in the queue. `landed` is the commit as which it has landed. */
export async function leaveQueue(tx: Tx, item: Pick<Item, 'id' | 'jobId'>, landed?: string): Promise<void> {
  const queued = await queuedItems(tx.db, item.jobId);
  const at = queued.findIndex(({ id }) => id === item.id);
  if (at < 0) return;
  needTree(tx);
  markChanged(tx, topic('mergeQueue', item.jobId));
  await updateItem(tx, item.id, { queuePlace: null, candidate: null });
  const behind = queued.slice(at + 1);
  if (landed !== fromJson(queued[at]?.candidate ?? null)?.commit)
    for (const { id } of behind) await drop(tx, id);
  else if (behind[0]?.waitsFor === 'front') await wakeItem(tx, behind[0].id);
  for (const { id, waitsFor } of await waitingItems(tx.db, item.jobId))
    if (waitsFor === 'queue') await wakeItem(tx, id);
}

/** Takes an item out of the queue without its knowledge. It joins again when it next runs. */
export async function evict(tx: Tx, jobId: string, id: string): Promise<void> {
  await leaveQueue(tx, { id, jobId });
  await drop(tx, id);
}

async function drop(tx: Tx, id: string): Promise<void> {
  await updateItem(tx, id, { queuePlace: null, candidate: null });
  const item = await findItem(tx.db, id);
  const { phase, turn } = fromJson(item?.state ?? null) ?? {};
  if (phase === 'verify' && turn !== undefined) await cancelTurn(tx, await getTurn(tx.db, turn), REQUEUED);
  if (item?.waitsFor) await wakeItem(tx, id);
}
