// With eager start, a worker that starts a workflow gets its first task in the answer. That spares Temporal a write and
// a round through its queues. So on a lone machine the API leaves new outbox messages to the worker, and sends only
// what is still there a moment later.
import { join } from 'node:path';
import type { Service } from '../runtime/service.js';
import type { Channel } from '../store/change-feed.js';
import { isShared } from '../store/clock.js';
import { fileChannel } from '../store/file-channel.js';
import type { Dispatcher } from './dispatcher.js';

const HEAD_START_MS = 250;

type Place = Pick<Service, 'home' | 'store'>;

/** For the API. */
export function handOverDispatch(place: Place, dispatcher: Pick<Dispatcher, 'flush'>): void {
  const channel = channelOf(place);
  if (!channel) return;
  let timer: NodeJS.Timeout | undefined;
  place.store.onOutboxMessage = () => {
    channel.send('api', []);
    timer ??= setTimeout(() => {
      timer = undefined;
      dispatcher.flush();
    }, HEAD_START_MS).unref();
  };
}

/** For a worker. Returns the function that stops it. */
export function takeOverDispatch(place: Place, dispatcher: Pick<Dispatcher, 'flush'>): () => void {
  const channel = channelOf(place);
  channel?.receive({ onMessage: () => dispatcher.flush(), onGap: dispatcher.flush });
  return () => void channel?.close();
}

function channelOf({ home, store }: Place): Channel | undefined {
  return isShared(store.db) ? undefined : fileChannel(join(home.run, 'mail-bell'));
}
