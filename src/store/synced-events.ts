// An event can be read a moment before it is on the disk. A database server may crash in that moment while its readers
// live on, and the event's write is then made again, with another id. So whoever passes events on stops short of those.
import { isShared } from './clock.js';
import { lastEventId } from './events.js';
import type { Store } from './store.js';

/** The last id that is known to be synced, and the write that is finding out a later one. */
const horizons = new WeakMap<Store, { id: number; syncing?: Promise<void> }>();

/** As `lastEventId`, but no crash can take that event back, nor any before it. */
export async function lastSyncedEventId(store: Store): Promise<number> {
  const last = await lastEventId(store.db);
  if (!isShared(store.db)) return last;
  const horizon = horizons.get(store) ?? { id: 0 };
  horizons.set(store, horizon);
  // The log is synced in order, so a synced write makes all that it has read durable, or else is made again.
  const sync = async (): Promise<void> => {
    horizon.id = await store.write(({ db }) => lastEventId(db), {});
  };
  // One that is under way may have looked too early. The next cannot have.
  for (let round = 0; round < 2 && horizon.id < last; round += 1)
    await (horizon.syncing ??= sync().finally(() => (horizon.syncing = undefined)));
  return horizon.id;
}
