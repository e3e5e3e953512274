// A call's context in a module's process. What needs the store or the rules is asked of the worker.
import { readSync, writeSync } from 'node:fs';
import type { CallFacts, Need, Notice } from '../catalog/custom/protocol.js';
import type { Place } from '../permissions/judged-tool.js';
import type { OutsideEvent, ToolContext } from '../tools/context.js';

/** See `Subprocess.pipe`. */
const PIPE = 5;
/** The worker would store no more, so a flood is not even sent. */
const PROGRESS_CHARS = 1_000_000;

export interface RunningCall {
  context: ToolContext;
  hear(notice: Notice): void;
  /** What the tool has left running cannot speak for a later call. */
  close(): void;
}

export function openCall(place: Place, facts: CallFacts, send: (need: Need) => void): RunningCall {
  const { intent, begunBeforeReboot, ...given } = facts;
  const controller = new AbortController();
  const replies: ((value?: string) => void)[] = [];
  let [isOpen, progressLeft] = [true, PROGRESS_CHARS];
  const ask = (need: (id: number) => Need): Promise<string | undefined> =>
    new Promise((resolve, reject) => {
      if (isOpen) send(need(replies.push(resolve) - 1));
      else reject(new Error('The call has ended'));
    });
  const journal: ToolContext['journal'] = {
    intent,
    begunBeforeReboot,
    async recordIntent(next) {
      await ask((id) => ({ type: 'recordIntent', id, intent: JSON.stringify(next) ?? 'null' }));
      journal.intent = next;
    },
  };
  const context: Omit<ToolContext, 'callKey' | 'options' | 'commands' | 'task'> = {
    ...place,
    ...given,
    signal: controller.signal,
    journal,
    progress(given) {
      const update = JSON.stringify(given) ?? 'null';
      progressLeft -= update.length + 100;
      if (isOpen && progressLeft >= 0) send({ type: 'progress', update });
    },
    async waitForEvent(name, options) {
      const event = await ask((id) => ({ type: 'waitForEvent', id, name, timeoutMs: options?.timeoutMs }));
      return event === undefined ? undefined : (JSON.parse(event) as OutsideEvent);
    },
    files: {
      knownHash: (path) => ask((id) => ({ type: 'knownHash', id, path: `${path}` })),
      mayRead: (path) => isOpen && mayRead(path),
    },
  };
  return {
    // The parts that are left out are internal, and not in the published type.
    context: context as ToolContext,
    hear: (notice) =>
      notice.type === 'abort'
        ? controller.abort(new Error(notice.reason))
        : replies[notice.id]?.(notice.value),
    close: () => void (isOpen = false),
  };
}

/** It must answer at once, so it blocks until the worker has. */
function mayRead(path: string): boolean {
  const reply = Buffer.alloc(1);
  writeSync(PIPE, `${JSON.stringify(path)}\n`);
  readSync(PIPE, reply);
  return reply.toString() === 'y';
}
