// A worker that starts a workflow gets its first task back in the answer, which spares Temporal a write and a round
// through its queues. So on a lone machine the API leaves new mail to the worker, and sends only what is still there
// a moment later.
import { join } from 'node:path';
import type { Service } from '../pipeline/runtime.js';
import { isShared } from '../store/clock.js';
import { fileDoorbell, type Doorbell } from '../store/doorbell.js';
import type { Courier } from './deliver.js';

const HEAD_START_MS = 250;

type Place = Pick<Service, 'home' | 'store'>;

/** For the API. */
export function handMailOver(place: Place, courier: Pick<Courier, 'flush'>): void {
  const bell = bellOf(place);
  if (!bell) return;
  let timer: NodeJS.Timeout | undefined;
  place.store.onMail = () => {
    bell.ring();
    timer ??= setTimeout(() => {
      timer = undefined;
      courier.flush();
    }, HEAD_START_MS).unref();
  };
}

/** For a worker. Returns the function that stops it. */
export function takeMailOver(place: Place, courier: Pick<Courier, 'flush'>): () => void {
  const bell = bellOf(place);
  bell?.listen(courier.flush);
  return () => bell?.close();
}

function bellOf({ home, store }: Place): Doorbell | undefined {
  return isShared(store.db) ? undefined : fileDoorbell(join(home.run, 'mail-bell'), { polls: false });
}
