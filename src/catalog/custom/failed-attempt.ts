// A tool's retry policy is applied where its code is, since only there is the error the object that was thrown.
import { MachineryError } from '../../errors/machinery-error.js';
import { messageOf } from '../../errors/message-of.js';
import { ToolError } from '../../errors/tool-error.js';
import type { ToolContext } from '../../tools/context.js';
import { consult } from '../../tools/declarations.js';
import { pauseAfter, retryAnswerSchema } from '../../tools/retry-policy.js';
import { Wait, type Tool, type ToolResult } from '../../tools/tool.js';

/**
 * Makes an error that `call` threw into a failure that asks for another attempt.
 * @throws the error, if there is to be none.
 */
export function askForRetry(
  { name, retry }: Tool,
  error: unknown,
  { attempt, signal }: ToolContext,
): ToolResult<undefined> & { rendered: string } {
  if (!retry || signal.aborted || error instanceof Wait || error instanceof MachineryError) throw error;
  const { message, kind } =
    error instanceof ToolError ? error : new ToolError(`${name} failed: ${messageOf(error)}`);
  const { value: wanted, fault } = consult(() => retry.when(error), retryAnswerSchema);
  if (fault) throw new ToolError(`${message}\nIt was not tried again: its retry.when() ${fault}.`, kind);
  if (!wanted || attempt >= retry.attempts)
    throw attempt === 1 ? error : new ToolError(`${message}\nIt was tried ${attempt} times.`, kind);
  const retryAfterMs = pauseAfter(retry, attempt, wanted === true ? undefined : wanted.afterMs);
  return { data: undefined, errorKind: kind, rendered: message, retryAfterMs };
}
