// Step 8: the tool is called, and whatever it does becomes a result.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isInside } from '../config/project.js';
import { MachineryError } from '../errors/machinery-error.js';
import { messageOf } from '../errors/message-of.js';
import { ToolError, type ToolErrorKind } from '../errors/tool-error.js';
import type { ResultContent } from '../models/messages.js';
import type { Access } from '../permissions/judged-tool.js';
import type { Execution } from '../store/tables/calls.js';
import { STOP_GRACE_MS, type ToolContext } from '../tools/context.js';
import type { Prepared } from '../tools/prepared.js';
import { render, requireResult } from '../tools/tool-result.js';
import { Wait, type ToolResult } from '../tools/tool.js';

const MAY_HAVE_ACTED = 'It had begun, and may have had an effect: check before you repeat it.';

export function failure(content: string, errorKind: ToolErrorKind): Execution {
  return { content, errorKind, durationMs: 0 };
}

export function interrupted(cause: string): Execution {
  return failure(
    `The call was interrupted: ${cause}. Its outcome is unknown, and it was not run again. Check whether it took effect before you repeat it.`,
    'interrupted',
  );
}

/** @throws {MachineryError} which is retried. */
export async function execute({ tool, input }: Prepared, context: ToolContext): Promise<Execution | Wait> {
  const started = performance.now();
  const timed = (execution: Omit<Execution, 'durationMs'>): Execution => ({
    ...execution,
    durationMs: Math.round(performance.now() - started),
  });
  try {
    requireWorkspace(tool.access(input), context);
    const result = await unlessStuck(tool.call(input, context), context.signal);
    if (!result) return timed(interrupted(`${tool.name} did not stop when it was cancelled`));
    const { rendered, ...rest } = result;
    return timed({
      ...rest,
      content: withNote(rendered ?? render(tool, result.data), context.files.describeLeftOut?.()),
    });
  } catch (error) {
    if (error instanceof MachineryError) throw error;
    if (error instanceof ToolError && error.kind !== 'cancelled')
      return timed(failure(error.message, error.kind));
    if (context.signal.aborted) {
      const caution = tool.isReadOnly(input) ? '' : ` ${MAY_HAVE_ACTED}`;
      return timed(
        failure(`The call was cancelled: ${messageOf(context.signal.reason)}.${caution}`, 'cancelled'),
      );
    }
    if (error instanceof Wait) return error;
    return timed(failure(`${tool.name} failed: ${messageOf(error)}`, 'failed'));
  }
}

function withNote(content: ResultContent, note: string | undefined): ResultContent {
  if (note === undefined) return content;
  return typeof content === 'string' ? `${content}\n\n${note}` : [...content, { type: 'text', text: note }];
}

/** Otherwise a search would find nothing, and a write would begin a new folder in its place. */
function requireWorkspace(accesses: Access[], { workingDirectories: [workspace] }: ToolContext): void {
  if (!workspace || !accesses.some((it) => 'path' in it && isInside(it.path, workspace))) return;
  if (!existsSync(workspace))
    throw new ToolError(`The workspace ${workspace} no longer exists, so ask the user to restore it.`);
}

async function unlessStuck(
  running: Promise<ToolResult<unknown>>,
  signal: AbortSignal,
): Promise<ToolResult<unknown> | undefined> {
  const ended = new AbortController();
  const giveUp = async (): Promise<undefined> => {
    if (!signal.aborted) await once(signal, 'abort', { signal: ended.signal });
    return sleep(STOP_GRACE_MS, undefined, { signal: ended.signal });
  };
  try {
    return await Promise.race([running.then(requireResult), giveUp()]);
  } finally {
    ended.abort(null);
  }
}
