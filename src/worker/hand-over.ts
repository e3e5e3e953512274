// With eager start, a worker that starts a workflow gets its first task in the answer. That spares Temporal a write and
// a round through its queues. So a process leaves another's outbox messages to that worker, and sends only what is
// stuck there. What a dead process has left is sent by the next one to start, or to sweep.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../runtime/service.js';
import type { Channel } from '../store/change-feed.js';
import { isShared } from '../store/clock.js';
import { fileChannel } from '../store/file-channel.js';
import { oldestOutboxMessages, THIS_PROCESS } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import { topic } from '../store/topics.js';
import type { Dispatcher } from './dispatcher.js';

const HEAD_START_MS = 750;

type Place = Pick<Service, 'home' | 'store'>;
type Sender = Pick<Dispatcher, 'flush'>;

/** For the API. */
export function handOverDispatch(place: Place, dispatcher: Sender): void {
  if (isShared(place.store.db)) return divideByHost(place, dispatcher, [THIS_PROCESS]);
  const channel = channelOf(place);
  const sendLater = whenStuck(place.store, dispatcher);
  place.store.onOutboxMessage = () => {
    channel.send('api', []);
    sendLater();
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
  const sendLater = whenStuck(store, dispatcher);
  store.onOutboxMessage = (hosts) => {
    const others = [...hosts].filter((host) => !own.includes(host));
    if (others.length < hosts.size) dispatcher.flush(own);
    if (others.length === 0) return;
    store.changeFeed.notify(new Set(others.map((host) => topic('outbox', host))));
    sendLater(others);
  };
}

/** A worker that is only busy gets through its messages, so they are left to it for as long as the oldest changes. */
function whenStuck({ db }: Store, dispatcher: Sender): (hosts?: string[]) => void {
  const watched = new Map<string | undefined, { hasMore: boolean }>();

  async function watch(host: string | undefined, news: { hasMore: boolean }): Promise<void> {
    const hosts = host === undefined ? undefined : [host];
    const oldest = async (): Promise<number | undefined> =>
      (await oldestOutboxMessages(db, 1, hosts ?? null))[0]?.id;
    for (let before: number | undefined; news.hasMore || before !== undefined;) {
      await sleep(HEAD_START_MS, undefined, { ref: false });
      news.hasMore = false;
      // If the store is away, the dispatcher is the one to say so and to try again.
      const now = await oldest().catch(() => (before = 0));
      const isStuck = now !== undefined && now === before;
      if (isStuck) dispatcher.flush(hosts);
      before = isStuck ? undefined : now;
    }
    watched.delete(host);
  }

  return (hosts) => {
    for (const host of hosts ?? [undefined]) {
      const news = watched.get(host);
      if (news) news.hasMore = true;
      else void watch(host, watched.set(host, { hasMore: true }).get(host)!);
    }
  };
}

function channelOf({ home }: Place): Channel {
  return fileChannel(join(home.run, 'mail-bell'));
}
