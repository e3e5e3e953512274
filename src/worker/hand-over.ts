// With eager start, a worker that starts a workflow gets its first task in the answer. That spares Temporal a write and
// a round through its queues. So a process leaves another's outbox messages to that worker, and sends only what is
// still there a moment later. What a dead process has left is sent by the next one to start, or to sweep.
import { join } from 'node:path';
import type { Service } from '../runtime/service.js';
import type { Channel } from '../store/change-feed.js';
import { isShared } from '../store/clock.js';
import { fileChannel } from '../store/file-channel.js';
import { THIS_PROCESS } from '../store/outbox.js';
import { topic } from '../store/topics.js';
import type { Dispatcher } from './dispatcher.js';

const HEAD_START_MS = 250;

type Place = Pick<Service, 'home' | 'store'>;
type Sender = Pick<Dispatcher, 'flush'>;

/** For the API. */
export function handOverDispatch(place: Place, dispatcher: Sender): void {
  if (isShared(place.store.db)) return divideByHost(place, dispatcher, [THIS_PROCESS]);
  const channel = channelOf(place);
  const sendLater = afterHeadStart({ flush: () => dispatcher.flush() });
  place.store.onOutboxMessage = () => {
    channel.send('api', []);
    sendLater([]);
  };
}

/** For a worker. Returns the function that stops it. */
export function takeOverDispatch(place: Place & Pick<Service, 'host'>, dispatcher: Sender): () => void {
  const { store, host } = place;
  if (isShared(store.db)) {
    divideByHost(place, dispatcher, [THIS_PROCESS, host]);
    return store.changeFeed.listen([topic('outbox', host)], () => dispatcher.flush([host]));
  }
  const channel = channelOf(place);
  const flush = (): void => dispatcher.flush();
  channel.receive({ onMessage: flush, onGap: flush });
  return () => void channel.close();
}

function divideByHost({ store }: Place, dispatcher: Sender, own: string[]): void {
  const sendLater = afterHeadStart(dispatcher);
  store.onOutboxMessage = (hosts) => {
    const others = [...hosts].filter((host) => !own.includes(host));
    if (others.length < hosts.size) dispatcher.flush(own);
    if (others.length === 0) return;
    store.changeFeed.notify(new Set(others.map((host) => topic('outbox', host))));
    sendLater(others);
  };
}

function afterHeadStart(dispatcher: Sender): (hosts: string[]) => void {
  const due = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  return (hosts) => {
    for (const host of hosts) due.add(host);
    timer ??= setTimeout(() => {
      timer = undefined;
      dispatcher.flush([...due]);
      due.clear();
    }, HEAD_START_MS).unref();
  };
}

function channelOf({ home }: Place): Channel {
  return fileChannel(join(home.run, 'mail-bell'));
}
