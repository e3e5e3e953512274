// One session as the chat sees it: its past, then its events for as long as the chat stays on it.
import { setTimeout as sleep } from 'node:timers/promises';
import { HoldfastError } from '../../client/error.js';
import type { HoldfastClient, HoldfastEvent, SessionDetail, TranscriptPage } from '../../client/index.js';
import { messageOf } from '../../errors/message-of.js';
import { textOf } from '../../models/messages.js';
import { asShellWord } from '../../text/shell-quote.js';
import { describeDelay } from '../terminal/describe.js';
import { watchHost } from '../terminal/hosts.js';
import { isUnreachable, whenReachable } from '../when-reachable.js';
import { Conversation, type Lookups } from './conversation.js';
import type { Page } from './page.js';
import { Requests } from './requests.js';

const PAST_POSITIONS = 60;
const MOST_READS = 5;
/** A title, the cost of a running turn and the service's absence have no events. */
const REFRESH_MS = 2000;
const CHANGES_DETAIL = new Set<HoldfastEvent['type']>(['turn.started', 'turn.finished', 'approval.settled']);

export class JoinedSession {
  /** Undefined until its first message has made it. */
  detail: SessionDetail | undefined;
  isAway = false;
  readonly conversation: Conversation;
  readonly requests: Requests;
  readonly #left = new AbortController();
  #isFollowing = false;
  #refreshes = 0;

  constructor(
    private readonly client: HoldfastClient,
    private readonly page: Page,
    readonly id: string,
    knownNotices: ReadonlySet<string>,
    /** Called when the service answers again. */
    private readonly onBack: () => void,
  ) {
    const lookups: Lookups = {
      wholeCall: (turn, call) => this.#wholeCall(turn, call),
      unreadCount: async () => (await this.#transcript(1)).unread.length,
    };
    this.conversation = new Conversation(page, id, lookups, knownNotices);
    this.requests = new Requests(page, client, this.#left.signal);
  }

  get isWorking(): boolean {
    return this.conversation.workingSince !== undefined;
  }

  /** Opens it again. */
  get command(): string {
    return `holdfast chat --session ${asShellWord(this.id)}`;
  }

  /** Resolves once the past is shown. */
  async join(): Promise<void> {
    this.detail = await this.#patiently(() => this.read());
    if (this.detail) {
      const past = await this.#steadyTranscript();
      this.conversation.showPast(past);
      await this.#showWaits(past);
      this.#follow(past.lastEvent, this.detail);
    }
    this.#inBackground(this.#keepFresh());
  }

  leave(): void {
    this.#left.abort();
  }

  /** The session as it is now, which the events may not have told yet. */
  read(): Promise<SessionDetail | undefined> {
    return findSession(this.client, this.id);
  }

  async refresh(): Promise<void> {
    const mine = ++this.#refreshes;
    try {
      const detail = await this.read();
      if (this.#left.signal.aborted) return;
      // A session that was not there when the chat opened has no past but its events.
      if (detail && !this.#isFollowing) this.#follow(0, detail);
      if (mine === this.#refreshes || !this.detail) this.detail = detail;
      if (this.isAway) this.onBack();
      this.isAway = false;
    } catch (error) {
      // Any other refusal also ends the stream of events, which says so.
      this.isAway = isUnreachable(error);
    }
    this.page.changed();
  }

  async #keepFresh(): Promise<void> {
    for (;;) {
      await sleep(REFRESH_MS, undefined, { signal: this.#left.signal });
      await this.refresh();
    }
  }

  #follow(after: number, { host }: SessionDetail): void {
    const { signal } = this.#left;
    this.#isFollowing = true;
    if (host !== undefined) signal.addEventListener('abort', watchHost(this.client, host, undefined));
    const read = async (): Promise<void> => {
      for await (const event of this.client.events({ session: this.id, after, signal })) {
        signal.throwIfAborted();
        await this.conversation.see(event);
        await this.requests.see(event);
        if (event.session === this.id && CHANGES_DETAIL.has(event.type)) void this.refresh();
      }
      this.conversation.workingSince = undefined;
      this.#isFollowing = false;
      this.page.say('This session has been deleted. Your next message starts it anew.', 'yellow');
    };
    this.#inBackground(read());
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => {
      if (!this.#left.signal.aborted)
        this.page.say(`The chat has lost sight of the session, so open it again. ${messageOf(error)}`, 'red');
    });
  }

  /** A message that is stored while the page is read would be shown again by its events. Two equal reads rule that out. */
  async #steadyTranscript(): Promise<TranscriptPage> {
    let { length } = await this.#transcript(1);
    for (let reads = 1; ; reads++) {
      const past = await this.#transcript(PAST_POSITIONS);
      if (past.length === length || reads === MOST_READS) return past;
      length = past.length;
    }
  }

  async #showWaits({ turns }: TranscriptPage): Promise<void> {
    const running = turns.find(({ status }) => status === 'running');
    const turn = running && (await this.#patiently(() => this.client.turns.get(running.id)));
    if (turn?.retrying) this.page.say(`${turn.retrying.error} It is being tried again.`, 'yellow');
    if (turn?.waitingForKey) this.page.say(turn.waitingForKey, 'yellow');
    // `watchHost` tells of a host that is away.
    else if (turn?.delay && !turn.retrying && !turn.hostAway)
      this.page.say(describeDelay(turn.delay, Date.now()), 'yellow');
    for (const approval of await this.#patiently(() => this.client.approvals.list({ session: this.id })))
      this.requests.open(approval);
  }

  async #wholeCall(turn: string | undefined, id: string): ReturnType<Lookups['wholeCall']> {
    const { sessions } = this.client;
    const { calls } = await this.#patiently(() => sessions.calls(this.id, { limit: 100 }));
    const key = calls.find((call) => call.turn === turn && call.id === id)?.key;
    if (key === undefined) return undefined;
    const { input, content = '' } = await this.#patiently(() => sessions.call(this.id, key));
    return { input, output: textOf(content) };
  }

  #transcript(limit: number): Promise<TranscriptPage> {
    return this.#patiently(() => this.client.sessions.transcript(this.id, { limit }));
  }

  #patiently<T>(request: () => Promise<T>): Promise<T> {
    return whenReachable(request, this.#left.signal);
  }
}

async function findSession(client: HoldfastClient, id: string): Promise<SessionDetail | undefined> {
  try {
    return await client.sessions.get(id);
  } catch (error) {
    if (error instanceof HoldfastError && error.code === 'not_found') return undefined;
    throw error;
  }
}
