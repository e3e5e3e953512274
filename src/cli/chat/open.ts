// Opens the chat, and gives the terminal back as it was.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../errors/input-error.js';
import { plural } from '../../text/clip.js';
import { placeOf } from '../commands/turns.js';
import { connectWithKeys } from '../connect.js';
import { settingsFlags } from '../flags.js';
import { latestSessionHere } from '../latest-session.js';
import { modelFlags } from '../model-flags.js';
import { readPromptFlags } from '../prompt-flags.js';
import { colorsFor, divertTelling, tell } from '../terminal/output.js';
import { Chat } from './chat.js';
import { openDisplay, type Display } from './display.js';
import { frameOf } from './frame.js';
import { listenToKeyboard, type Input } from './keyboard.js';
import { mentionsIn } from './mentions.js';
import type { ChatOptions } from './options.js';
import { Page } from './page.js';
import { Sender } from './sender.js';
import { SPIN_MS } from './status.js';

const FRAME_MS = 25;
/** How long a message that was sent just before leaving is given to arrive. */
const FAREWELL_MS = 5000;
const NO_FRAME = { lines: [], cursor: { x: 0, y: 0 } };

export async function openChat(options: ChatOptions, firstMessage: string | undefined): Promise<void> {
  const { stdout } = process;
  if ([options.systemFile, options.appendSystemFile, ...(options.attach ?? [])].includes('-'))
    throw new InputError('A chat reads its keys from stdin, so name a file in place of -.');
  const { mode, ...settings } = settingsFlags(options);
  const { model, ...limits } = modelFlags(options);
  const flags = { ...settings, ...limits, ...placeOf(options), metadata: options.meta };
  const changes = { mode, model, ...(await readPromptFlags(options)) };
  const [client, display] = await Promise.all([connectWithKeys(), openDisplay(stdout)]);
  const session = options.continue
    ? await latestSessionHere(client, flags.cwd ?? process.cwd())
    : options.session;

  const closing = new AbortController();
  const ended = new AbortController();
  let nextFrame: NodeJS.Timeout | undefined;
  let isOpen = false;
  const draw = (): void => {
    clearTimeout(nextFrame);
    nextFrame = undefined;
    if (!isOpen) return;
    // A terminal that does not know its size says 0.
    const frame = frameOf(chat.scene(), page, stdout.rows || 24);
    display.draw(page.takeFinished(), frame);
    if (sender.isBusy(chat.session)) spinner.refresh();
  };
  const page = new Page(stdout, colorsFor(stdout), () => void (nextFrame ??= setTimeout(draw, FRAME_MS)));
  const spinner = setTimeout(page.changed, SPIN_MS).unref();
  const sender = new Sender(client, page, flags, changes, ended.signal);
  const chat = new Chat(client, page, sender, { ...options, session }, () => closing.abort());

  try {
    await chat.join();
    const giveBack = takeTerminal(chat, display, draw, () => closing.abort());
    isOpen = true;
    draw();
    // An argument may be text from anywhere, as a paste may.
    if (firstMessage?.trim()) chat.enter({ text: firstMessage, pasted: mentionsIn(firstMessage) });
    await once(closing.signal, 'abort');
    giveBack();
    if (!chat.session.isAway)
      await Promise.race([chat.drained(), sleep(FAREWELL_MS, undefined, { ref: false })]);
    isOpen = false;
    chat.session.conversation.finishAnswer();
    display.draw(page.takeFinished(), NO_FRAME);
    display.close();
    sayFarewell(chat);
  } finally {
    divertTelling(undefined);
    ended.abort();
    chat.session.leave();
  }
}

/** Sends keys, resizes and the lines of other code to the chat, until the function that it returns is called. */
function takeTerminal(chat: Chat, display: Display, draw: () => void, close: () => void): () => void {
  const { stdin, stdout } = process;
  const take = (input: Input): void => {
    if (input.type !== 'key' || input.name !== 'ctrl+z') return chat.take(input);
    display.draw([], NO_FRAME);
    stopListening();
    // In raw mode the terminal does not do this itself. The call returns after the shell's `fg`.
    process.kill(0, 'SIGTSTP');
    stopListening = listenToKeyboard(stdin, stdout, take);
    chat.page.changed();
  };
  const resize = (): void => {
    display.resized();
    draw();
  };
  let stopListening = listenToKeyboard(stdin, stdout, take);
  const giveBack = (): void => {
    stopListening();
    stdout.off('resize', resize);
    process.off('exit', giveBack).off('SIGTERM', close).off('SIGINT', close);
  };
  divertTelling((text) => chat.page.say(text, 'yellow'));
  stdout.on('resize', resize);
  stdin.once('end', close);
  process.on('exit', giveBack).on('SIGTERM', close).on('SIGINT', close);
  return giveBack;
}

function sayFarewell(chat: Chat): void {
  const { sender, session } = chat;
  divertTelling(undefined);
  if (sender.unsent.length > 0)
    tell(`The service has not confirmed ${plural(sender.unsent.length, 'message')} of yours.`);
  if (session.requests.hasUnsentAnswer) tell('The service has not confirmed your answer.');
  if (session.detail) tell(chat.wayBack());
}
