// Gives the service what the person says, in order and once, however long the service is away.
import { randomUUID } from 'node:crypto';
import type { AttachmentRequest, HoldfastClient, TurnRequest } from '../../client/index.js';
import { whenReachable } from '../when-reachable.js';
import type { JoinedSession } from './joined-session.js';
import type { Page } from './page.js';

/** What a session keeps from turn to turn. Sent again, it would undo a change made since, as by an approved plan. */
export type Changes = Pick<TurnRequest, 'model' | 'mode' | 'system' | 'appendSystem' | 'attachments'>;

export interface Message {
  text: string;
  /** Only the prompt of a turn can name a skill. */
  isSkill: boolean;
  readFiles(): Promise<AttachmentRequest[]>;
}

export class Sender {
  /** The messages that the service has yet to accept. */
  readonly unsent: Message[] = [];
  #queue: Promise<unknown> = Promise.resolve();
  /** The turn that was submitted last, until it is seen to end. Its first event may not have come yet. */
  #submitted: { turn: string; session: string } | undefined;
  /** It may still be open, but will read no more messages. */
  #interrupted: string | undefined;

  constructor(
    private readonly client: HoldfastClient,
    private readonly page: Page,
    /** Goes with every turn. */
    readonly flags: Partial<TurnRequest>,
    /** Goes with the next turn only. */
    public changes: Changes,
    private readonly signal: AbortSignal,
  ) {}

  isBusy(session: JoinedSession): boolean {
    return session.isWorking || this.unsent.length > 0 || this.#submitted?.session === session.id;
  }

  send(session: JoinedSession, message: Message): Promise<void> {
    this.unsent.push(message);
    return this.#inOrder(() => this.#deliver(session, message)).finally(() => {
      if (!this.signal.aborted) this.unsent.shift();
      this.page.changed();
    });
  }

  interrupt(session: JoinedSession): Promise<void> {
    const key = randomUUID();
    return this.#inOrder(async () => {
      const { interrupted } = await whenReachable(
        () => this.client.sessions.interrupt(session.id, { key }),
        this.signal,
        () => this.page.say('The turn is interrupted when the service is back.', 'yellow'),
      );
      this.#interrupted = interrupted;
    });
  }

  /** Resolves when all that was handed over so far has been accepted or refused. */
  async drained(): Promise<void> {
    await this.#queue;
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => undefined);
    return done;
  }

  async #deliver(session: JoinedSession, message: Message): Promise<void> {
    const { client, page, signal, changes } = this;
    const key = randomUUID();
    const attachments = [...(changes.attachments ?? []), ...(await message.readFiles())];
    const current = await whenReachable(() => session.read(), signal);
    const isWorking =
      current?.turn !== undefined && current.outcome === undefined && current.turn !== this.#interrupted;
    const hasChanges = Object.values(changes).some((value) => value !== undefined);
    if (isWorking && !hasChanges && !message.isSkill) {
      const send = (): ReturnType<HoldfastClient['sessions']['send']> =>
        client.sessions.send(session.id, message.text, { key, attachments });
      await whenReachable(send, signal);
    } else {
      const request = {
        ...this.flags,
        ...changes,
        session: session.id,
        prompt: message.text,
        attachments,
        key,
      };
      const { turn } = await whenReachable(() => client.turns.submit(request), signal);
      // A change that was made meanwhile is for the turn after.
      const later = Object.entries(this.changes).filter(
        ([name, value]) => value !== changes[name as keyof Changes],
      );
      this.changes = Object.fromEntries(later);
      if (isWorking) page.say('Your message starts a turn of its own, when this one has ended.');
      void this.#track({ turn, session: session.id });
      await session.refresh();
    }
    if (attachments.length > 0) page.say(`Attached: ${attachments.map(({ name }) => name).join(', ')}`);
  }

  async #track(submitted: { turn: string; session: string }): Promise<void> {
    this.#submitted = submitted;
    // Its events say how it ended, and the stream of them reports any fault.
    await this.client.turns.wait(submitted.turn, this.signal).catch(() => undefined);
    if (this.#submitted === submitted) this.#submitted = undefined;
    this.page.changed();
  }
}
