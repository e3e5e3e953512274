// Connects the keyboard to the session: what each key and each line does, and what the next frame holds.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HoldfastClient } from '../../client/index.js';
import { locateHome } from '../../config/home.js';
import { messageOf } from '../../errors/message-of.js';
import { nameSome } from '../../text/clip.js';
import { newId } from '../../text/ids.js';
import { isRemote, offerKeys } from '../connect.js';
import { COMMANDS, cycleMode } from './commands.js';
import { Completer } from './completion.js';
import { Composer, type Line } from './composer.js';
import type { ChatContext } from './context.js';
import type { Scene } from './frame.js';
import { History, type Entry } from './history.js';
import { JoinedSession } from './joined-session.js';
import type { Input } from './keyboard.js';
import { meaningOf } from './lines.js';
import { findMentioned, readMentioned } from './mentions.js';
import type { ChatOptions } from './options.js';
import type { Page } from './page.js';
import { readProject, type Project } from './project.js';
import type { Changes, Sender } from './sender.js';
import { activityOf, statusOf } from './status.js';

export class Chat implements ChatContext {
  readonly composer: Composer;
  session: JoinedSession;
  project: Project | undefined;
  readonly #history: History;
  readonly #firstChanges: Changes;
  readonly #notices = new Set<string>();
  #hint: string | undefined;
  /** The last key was a Ctrl-C that had nothing to clear. */
  #wantsToLeave = false;
  #knowsOfLoss = false;
  /** Lines are taken in order, so that a message after `/model` gets that model. */
  #lines: Promise<void> = Promise.resolve();

  constructor(
    readonly client: HoldfastClient,
    readonly page: Page,
    readonly sender: Sender,
    private readonly options: ChatOptions,
    private readonly close: () => void,
  ) {
    this.#history = new History(join(locateHome().root, 'chat-history.jsonl'), (text) =>
      page.say(text, 'yellow'),
    );
    const completer = new Completer(
      () => [...COMMANDS, ...(this.project?.skills ?? [])],
      () => this.#folder(),
      page.changed,
    );
    this.composer = new Composer(this.#history, completer, page.changed);
    this.#firstChanges = { ...sender.changes, attachments: undefined };
    this.session = this.#sessionNamed(options.session ?? newId('s'));
  }

  /** Shows the session's past, and what stands in the way of working in its folder. */
  async join(): Promise<void> {
    const { session, page } = this;
    const detail = await session.read();
    const place = this.sender.flags.cwd ?? detail?.workspace ?? process.cwd();
    page.say(`${detail ? 'Session' : 'New session'} ${session.id} in ${place}`);
    await session.join();
    this.#readProject();
  }

  switchTo(id: string): Promise<void> {
    this.session.leave();
    this.session = this.#sessionNamed(id);
    return this.join();
  }

  startAnew(): Promise<void> {
    const { sender, session } = this;
    const { model = session.detail?.model, mode = this.#firstChanges.mode } = sender.changes;
    if (session.detail) this.page.say(this.wayBack());
    sender.changes = { ...this.#firstChanges, model, mode };
    return this.switchTo(newId('s'));
  }

  leave(): void {
    const { session, sender } = this;
    const wouldLose = session.isAway && (sender.unsent.length > 0 || session.requests.hasUnsentAnswer);
    if (!wouldLose || this.#knowsOfLoss) return this.close();
    this.#knowsOfLoss = true;
    this.page.say(
      'The service is away, and what you typed has not reached it. Leave again to give that up.',
      'yellow',
    );
  }

  wayBack(): string {
    const { session, sender } = this;
    const state =
      session.requests.count > 0
        ? 'A request still waits. '
        : sender.isBusy(session)
          ? 'The work goes on. '
          : '';
    return `${state}To come back: ${session.command}`;
  }

  /** Resolves when each line so far has been dealt with. */
  async drained(): Promise<void> {
    await this.#lines;
    await Promise.all([this.sender.drained(), this.session.requests.drained()]);
  }

  scene(): Scene {
    const { composer, session } = this;
    composer.offer(session.requests.prompt);
    const { draft, isAnswering, menu, chosen } = composer;
    const { files } = isAnswering ? { files: [] } : findMentioned(composer.entry, this.#folder());
    const status = files.length > 0 ? [`Attaches ${nameSome(files)}`] : statusOf(this);
    const live = session.conversation.liveLines();
    return { live, activity: activityOf(this), draft, isAnswering, menu, chosen, hint: this.#hint, status };
  }

  take(input: Input): void {
    const wantedToLeave = this.#wantsToLeave;
    this.#wantsToLeave = false;
    this.#hint = undefined;
    const key = input.type === 'key' ? input.name : undefined;
    try {
      if (key === 'escape') this.#escape();
      else if (key === 'ctrl+c') this.#clearOrLeave(wantedToLeave);
      else if (key === 'ctrl+d' && this.composer.draft.text === '') this.leave();
      else if (key === 'shift+tab') cycleMode(this);
      else {
        const line = this.composer.take(input);
        if (line) this.enter(line);
      }
    } catch (error) {
      this.#hint = messageOf(error);
    }
    this.page.changed();
  }

  enter(line: Line): void {
    const { requests } = this.session;
    const { text, pasted } = line;
    const entry = { text, pasted };
    try {
      // A skill may have been written since the chat opened.
      if (text.startsWith('/')) this.#readProject();
      const meaning = meaningOf(line, requests.prompt, this.project);
      if (meaning.kind === 'answer') {
        if (!requests.answer(meaning.prompt, text)) this.enter(entry);
      } else if (meaning.kind === 'early')
        this.#hint = 'That was typed before the request was asked. Read it, and answer again.';
      else if (meaning.kind === 'late') {
        this.#hint = 'That request no longer waits, so this was not sent. Up brings it back.';
        this.#history.add(entry, { save: false });
      } else if (meaning.kind === 'command')
        this.#inOrder(entry, () => meaning.command.run(this, meaning.argument));
      else this.#inOrder(entry, () => this.#send(entry, meaning.isSkill));
    } catch (error) {
      this.#hint = messageOf(error);
      if (line.begunFor === undefined) this.composer.restore(entry);
    }
  }

  #inOrder(entry: Entry, work: () => void | Promise<void>): void {
    this.#history.add(entry);
    this.#lines = this.#lines
      .then(work)
      .catch((error: unknown) => this.page.say(messageOf(error), 'red'))
      .finally(this.page.changed);
  }

  #send(entry: Entry, isSkill: boolean): void {
    const { page, session } = this;
    const folder = this.#folder();
    const { files, missing } = findMentioned(entry, folder);
    if (missing.length > 0)
      page.say(`Not attached, since there is no such file: ${nameSome(missing)}`, 'yellow');
    if (session.requests.prompt)
      page.say('That goes to the model as a message. The request still waits.', 'yellow');
    const message = { text: entry.text, isSkill, readFiles: () => readMentioned(files, folder) };
    this.sender.send(session, message).catch((error: unknown) => {
      page.say(`Not sent: ${messageOf(error)}`, 'red');
      this.composer.restore(entry);
    });
  }

  #escape(): void {
    const { session, sender, page } = this;
    if (this.composer.closeMenu() || !sender.isBusy(session)) return;
    this.#lines = this.#lines.then(() => {
      sender.interrupt(session).catch((error: unknown) => page.say(messageOf(error), 'red'));
    });
  }

  #clearOrLeave(isSecond: boolean): void {
    if (this.composer.draft.text !== '') return this.composer.discard();
    if (isSecond) return this.leave();
    this.#wantsToLeave = true;
    this.#hint = `Press Ctrl-C again to leave.${this.sender.isBusy(this.session) ? ' The work goes on; Esc interrupts it.' : ''}`;
  }

  #sessionNamed(id: string): JoinedSession {
    // A service that has restarted has lost the keys that it was lent. If this fails, the turn says that it lacks one.
    const onBack = (): void => void offerKeys(this.client).catch(() => undefined);
    return new JoinedSession(this.client, this.page, id, this.#notices, onBack);
  }

  /** The session's folder, if it is on this machine. */
  #ownFolder(): string | undefined {
    const folder = this.sender.flags.cwd ?? this.session.detail?.workspace ?? process.cwd();
    return !isRemote() && existsSync(folder) ? folder : undefined;
  }

  #folder(): string {
    return this.#ownFolder() ?? process.cwd();
  }

  #readProject(): void {
    const folder = this.#ownFolder();
    try {
      this.project = folder === undefined ? undefined : readProject(this.options, folder);
      for (const notice of this.project?.notices ?? []) this.#tellOnce(notice);
    } catch (error) {
      this.#tellOnce(messageOf(error));
    }
  }

  #tellOnce(notice: string): void {
    if (!this.#notices.has(notice)) this.page.say(notice, 'yellow');
    this.#notices.add(notice);
  }
}
