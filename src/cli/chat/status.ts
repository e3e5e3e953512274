// The words of the status line, and of the line that says what is going on.
import { plural } from '../../text/clip.js';
import { dollars } from '../terminal/turn.js';
import type { ChatContext } from './context.js';
import type { Scene } from './frame.js';
import { offerFor } from './requests.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
export const SPIN_MS = 200;

/** The mode that the next turn will have. */
export function nextMode({ sender, session, project }: ChatContext): string {
  return sender.changes.mode ?? session.detail?.mode ?? project?.defaultMode ?? 'default';
}

export function statusOf(chat: ChatContext): string[] {
  const { sender, session, project } = chat;
  const { detail, isWorking } = session;
  // A running turn keeps what it began with, and must not look as if it had the new mode.
  const change = (now: string | undefined, next: string | undefined): string | undefined =>
    isWorking && now && next && now !== next ? `${now} (then ${next})` : (next ?? now);
  const cost = detail?.usage.cost;
  return [
    `${change(detail?.mode ?? project?.defaultMode, sender.changes.mode) ?? 'default'} mode`,
    change(detail?.model, sender.changes.model),
    cost === undefined ? undefined : `${detail?.costIsPartial ? 'over ' : ''}${dollars(cost)}`,
    detail ? (detail.title ?? detail.id) : '/help for commands',
  ].filter((part) => part !== undefined);
}

export function activityOf({ session, sender, composer }: ChatContext): Scene['activity'] {
  const { prompt, count } = session.requests;
  const others = count > 1 ? ` (1 of ${count})` : '';
  const urgent = (text: string): Scene['activity'] => ({ text, isUrgent: true });
  if (prompt && composer.isAnswering)
    return urgent(`${session.isAway ? 'The service is away. ' : ''}${offerFor(prompt)}${others}`);
  if (session.isAway) {
    const unsent = sender.unsent.length;
    return urgent(
      `Waiting for the service${unsent > 0 ? `, with ${plural(unsent, 'message')} to send` : ''}`,
    );
  }
  if (prompt) {
    const how = composer.draft.text === '' ? '…' : '. Send this line, or clear it with Ctrl-C, to answer.';
    return urgent(`A request waits for you${others}${how}`);
  }
  if (sender.isBusy(session)) {
    const now = Date.now();
    const seconds = Math.floor((now - (session.conversation.workingSince ?? now)) / 1000);
    const time = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
    const what = count > 0 ? 'Waiting for approval' : 'Working';
    const mark = SPINNER.charAt(Math.floor(now / SPIN_MS) % SPINNER.length);
    return { text: `${mark} ${what} · ${time} · Esc interrupts`, isUrgent: false };
  }
  const { tasks = 0, agents = 0 } = session.detail?.background ?? {};
  const running = [tasks > 0 && plural(tasks, 'task'), agents > 0 && plural(agents, 'agent')].filter(Boolean);
  return running.length > 0
    ? { text: `In the background: ${running.join(', ')}`, isUrgent: false }
    : undefined;
}
