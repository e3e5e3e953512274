// Tools that are passed to `startWorker`. They stay in their program, where a stray error fails only their call.
import { AsyncResource } from 'node:async_hooks';
import type { Logger } from 'pino';
import type { ToolContext } from '../../tools/context.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import { answer, callTool, type Subject } from './answer.js';
import { withCode } from './bind.js';
import { describeCustom } from './descriptor.js';
import { owningStrayErrors, routeStrayErrors, StrayError } from './stray-errors.js';

let isRouting = false;

export function containTool(tool: Tool, log: Logger): Tool {
  // The listeners are never removed: what a tool has left running may fail after its worker has stopped.
  if (!isRouting) routeStrayErrors(leaveToProgram);
  isRouting = true;
  const onLate = (err: unknown): void =>
    log.warn({ err, tool: tool.name }, 'a tool raised an error after its call had ended');
  const { fingerprint } = describeCustom(tool);
  return withCode(
    { ...tool, source: { kind: 'worker' }, fingerprint },
    {
      ask: (subject, question) => owningStrayErrors(() => answer(tool, subject, question), onLate),
      call: (subject, context) => call(tool, subject, context, onLate),
    },
  );
}

async function call(
  tool: Tool,
  subject: Subject,
  context: ToolContext,
  onLate: (error: unknown) => void,
): Promise<ToolResult<unknown>> {
  const controller = new AbortController();
  let abort = (reason: unknown): void => controller.abort(reason);
  const cancel = (): void => abort(context.signal.reason);
  context.signal.addEventListener('abort', cancel);
  if (context.signal.aborted) cancel();
  // A wait must end this run without the tool seeing an error, which it might catch and act on.
  let drop: (reason: unknown) => void;
  const dropped = new Promise<never>((_resolve, reject) => (drop = reject));
  const waitForEvent: ToolContext['waitForEvent'] = (name, options) =>
    new Promise((resolve) => void context.waitForEvent(name, options).then(resolve, drop));
  try {
    return await owningStrayErrors(() => {
      // The tool's listeners run in the context of whoever aborts, and may throw too.
      abort = AsyncResource.bind(abort);
      const running = callTool(tool, subject, { ...context, waitForEvent, signal: controller.signal });
      return Promise.race([running, dropped]);
    }, onLate);
  } catch (error) {
    if (error instanceof StrayError) abort(error);
    throw error;
  } finally {
    context.signal.removeEventListener('abort', cancel);
  }
}

/** Any other error is the program's own, and does what it would without Holdfast's listeners. */
function leaveToProgram(error: unknown, event: string): void {
  if (process.listenerCount(event) > 1) return;
  if (event === 'unhandledRejection') {
    const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
    if (/--unhandled-rejections[= ](warn|none|strict)/.test(flags)) return;
    if (process.listenerCount('uncaughtException') > 1) {
      process.emit('uncaughtException', error as Error);
      return;
    }
  }
  console.error(error);
  process.exit(1);
}
