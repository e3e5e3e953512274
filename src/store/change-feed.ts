// Tells waiters in any process what has changed. A notification is only a hint, since a writer can die between its
// commit and sending it. So while anyone waits for events, the process also reads the end of the log now and then.
import { randomBytes } from 'node:crypto';
import { isLogged, kindOfTopic, type Topic } from './topics.js';

/** How long a lost notification can delay a waiter. */
export const FALLBACK_MS = 2000;

/** Carries words, which hold no white space, to the other processes of a store. It may lose some. */
export interface Channel {
  send(sender: string, words: Iterable<string>): void;
  /** Goes on until `close`. */
  receive(receiver: Receiver): void;
  close(): void | Promise<void>;
}

export interface Receiver {
  onMessage(sender: string, words: string[]): void;
  /** Messages may have been lost just now. */
  onGap(): void;
}

export interface EventLog {
  lastId(): Promise<number>;
  /** The topics of the events after `from`, up to `to`. Undefined if there are too many to go through. */
  topicsBetween(from: number, to: number): Promise<Topic[] | undefined>;
}

type Listener = () => void;

export class ChangeFeed {
  readonly #name = randomBytes(6).toString('hex');
  readonly #listeners = new Map<Topic, Set<Listener>>();
  #state: 'new' | 'receiving' | 'closed' = 'new';
  #waitersForEvents = 0;
  #fallback: NodeJS.Timeout | undefined;
  #isCatchingUp = false;
  /** The last event that the fallback has dealt with. */
  #caughtUpTo: number | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly log: EventLog,
  ) {}

  /** Call it once the changes can be read. */
  notify(topics: ReadonlySet<Topic> | undefined): void {
    if (!topics || this.#state === 'closed') return;
    this.channel.send(this.#name, topics);
    this.notifyHere(topics);
  }

  /** Tells only this process. */
  notifyHere(topics: Iterable<Topic>): void {
    if (this.#listeners.size === 0) return;
    const woken = new Set<Listener>();
    for (const name of topics) {
      this.#listeners.get(name)?.forEach((listener) => woken.add(listener));
      this.#listeners.get(kindOfTopic(name))?.forEach((listener) => woken.add(listener));
    }
    for (const listener of woken) listener();
  }

  /** Listen first and look second, so that nothing falls in between. Returns the function that stops listening. */
  listen(topics: readonly Topic[], onChange: Listener): () => void {
    if (this.#state === 'closed') return () => {};
    if (this.#state === 'new') this.#receive();
    const listener = (): void => onChange();
    for (const name of topics)
      this.#listeners.set(name, (this.#listeners.get(name) ?? new Set()).add(listener));
    let waitsForEvents = topics.some(isLogged);
    if (waitsForEvents) {
      this.#waitersForEvents += 1;
      this.#fallback ??= setInterval(() => void this.#catchUp(), FALLBACK_MS).unref();
    }
    return () => {
      if (waitsForEvents) this.#waitersForEvents -= 1;
      waitsForEvents = false;
      for (const name of topics) {
        const listeners = this.#listeners.get(name);
        listeners?.delete(listener);
        if (listeners?.size === 0) this.#listeners.delete(name);
      }
    };
  }

  async close(): Promise<void> {
    if (this.#state === 'closed') return;
    this.#state = 'closed';
    clearInterval(this.#fallback);
    await this.channel.close();
  }

  #receive(): void {
    this.#state = 'receiving';
    this.channel.receive({
      onMessage: (sender, words) => sender === this.#name || this.notifyHere(words as Topic[]),
      onGap: () => this.notifyHere(this.#listeners.keys()),
    });
  }

  async #catchUp(): Promise<void> {
    if (this.#isCatchingUp) return;
    if (this.#waitersForEvents === 0) {
      clearInterval(this.#fallback);
      this.#fallback = this.#caughtUpTo = undefined;
      return;
    }
    this.#isCatchingUp = true;
    try {
      const [from, to] = [this.#caughtUpTo, await this.log.lastId()];
      if (from === to) return;
      // The first round has no place in the log to start from, which spares a short wait the query for one.
      const topics = from === undefined ? undefined : await this.log.topicsBetween(from, to);
      this.#caughtUpTo = to;
      this.notifyHere(topics ?? this.#eventTopics());
    } catch {
      this.notifyHere(this.#eventTopics()); // Their own queries tell them what is wrong with the store.
    } finally {
      this.#isCatchingUp = false;
    }
  }

  #eventTopics(): Topic[] {
    return [...this.#listeners.keys()].filter(isLogged);
  }
}
