// `context.waitForEvent`. A call that has to wait is parked, and its tool is called again once the wait is over.
import { z } from 'zod';
import { describeIssues } from '../config/schema-errors.js';
import { name as eventName } from '../contract/basics.js';
import { asMachinery } from '../errors/machinery-error.js';
import { messageOf } from '../errors/message-of.js';
import { ToolError } from '../errors/tool-error.js';
import { beginWait, standingOf } from '../lifecycle/outside-events.js';
import type { CallScope } from '../runtime/scope.js';
import { updateOpenCall } from '../store/calls.js';
import { latestWaitOf } from '../store/outside-events.js';
import type { Store } from '../store/store.js';
import type { Execution } from '../store/tables/calls.js';
import { waitMs } from '../tools/builtin/tasks/waiting.js';
import type { ToolContext } from '../tools/context.js';
import { Wait, type Tool } from '../tools/tool.js';
import { failure } from './execute.js';

/** The event's name follows. */
const TOPIC = 'event:';
/** Each run of a tool goes through all its earlier waits. */
const MOST_WAITS = 1000;

const waitSchema = z.object({ name: eventName, timeoutMs: waitMs });

/** For one run of the tool. It rejects with `Wait` to park the call. */
export function eventWaiter(store: Store, scope: CallScope, tool: Tool): ToolContext['waitForEvent'] {
  const asked: string[] = [];
  const misuse = (fault: string): ToolError =>
    new ToolError(`${tool.name} is faulty, and stopped at its waitForEvent(): ${fault}. Tell the user.`);
  return async (name, options) => {
    const given = { name, timeoutMs: options?.timeoutMs };
    const { data, error } = waitSchema.safeParse(given);
    if (error) throw misuse(describeIssues(error, given).join('; '));
    if (tool.recovery === 'unknown')
      throw misuse("a tool that waits is called again from its start, so it needs recovery: 'repeat'");
    if (asked.push(name) > MOST_WAITS) throw misuse(`one call may wait ${MOST_WAITS} times`);
    const nth = asked.filter((earlier) => earlier === name).length;
    const topic = TOPIC + name;
    const standing = await asMachinery(
      store.write(async (tx) => {
        const begun = await beginWait(tx, scope, { ...data, nth });
        if (begun.state === 'open') await updateOpenCall(tx, scope.call.key, { waitsFor: topic });
        return begun;
      }),
    );
    if (standing.state === 'over') return standing.event;
    throw new Wait({ topic, time: Date.now() + standing.leftMs });
  };
}

/** For a call that is parked on an event: it goes on waiting, or is cancelled. Undefined if its tool is to be called. */
export async function resumeEventWait(
  store: Store,
  { call }: CallScope,
  cancelled: AbortSignal,
): Promise<Wait | Execution | undefined> {
  const topic = call.waitsFor;
  if (!topic?.startsWith(TOPIC)) return undefined;
  const name = topic.slice(TOPIC.length);
  const standing = await store.write(async (tx) => {
    const wait = await latestWaitOf(tx.db, call.key, name);
    const now = wait && (await standingOf(tx, wait));
    // From here on the tool runs, so a cancel after a crash must not be told as one of a call that only waited.
    if (now?.state !== 'open' && !cancelled.aborted) await updateOpenCall(tx, call.key, { waitsFor: null });
    return now;
  });
  if (cancelled.aborted) {
    return failure(
      `The call was cancelled while it waited for the event ${JSON.stringify(name)}: ${messageOf(cancelled.reason)}. What it did before the wait is not undone.`,
      'cancelled',
    );
  }
  return standing?.state === 'open' ? new Wait({ topic, time: Date.now() + standing.leftMs }) : undefined;
}
