// A slow call becomes a task. Unlike a command it lives in the worker, so it is interrupted if that stops.
import { rmSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../errors/message-of.js';
import { ToolError } from '../../errors/tool-error.js';
import { Deadline } from '../../mcp/deadline.js';
import { renderOutput, type McpOutput } from '../../mcp/tools/output.js';
import { outputPath } from '../../processes/output.js';
import { appendState, holdSpool, readState } from '../../processes/state.js';
import { watchSpool } from '../../processes/watch.js';
import { finishBeforeExit } from '../../runtime/unfinished.js';
import type { ToolContext } from '../../tools/context.js';
import type { ToolResult } from '../../tools/tool.js';
import { unlessAborted } from '../../tools/unless-aborted.js';

type Result = ToolResult<unknown>;

const STOP_POLL_MS = 2000;

/** `foreground` is the time left before the call becomes a task. `call` pauses it while a person is asked. */
export async function callOrHandOver(
  context: ToolContext,
  name: string,
  call: (context: ToolContext, foreground: Deadline) => Promise<Result>,
): Promise<Result> {
  const earlier = await context.task.find();
  if (earlier !== undefined) return moved(name, earlier);
  const stop = new AbortController();
  const cancel = (): void => stop.abort(context.signal.reason);
  if (context.signal.aborted) cancel();
  context.signal.addEventListener('abort', cancel);
  let inForeground = true;
  const progress = (update: unknown): void => (inForeground ? context.progress(update) : undefined);
  const foreground = new ForegroundTime(context.options.backgroundAfterMs);
  const running = call({ ...context, signal: stop.signal, progress }, foreground);
  try {
    foreground.resume();
    return await unlessAborted(running, foreground.over.signal);
  } catch (error) {
    if (error !== foreground.over.signal.reason) throw error;
  } finally {
    foreground.pause();
    context.signal.removeEventListener('abort', cancel);
  }
  inForeground = false;
  try {
    follow(context.commands.spool, running, stop);
    return moved(name, await context.task.start(name));
  } catch (error) {
    stop.abort();
    throw error;
  }
}

/** Aborts `over` when it runs out, and not `signal`, which would also cancel a question that the server asks later. */
class ForegroundTime extends Deadline {
  readonly over = new AbortController();

  constructor(milliseconds: number) {
    super(milliseconds, () => new Error('The call is slow'));
  }

  override fail(reason: unknown): void {
    this.over.abort(reason);
  }
}

function follow(spool: string, running: Promise<Result>, stop: AbortController): void {
  // An attempt that died before it started its task may have left a claim.
  rmSync(spool, { recursive: true, force: true });
  holdSpool(spool);
  watchSpool(spool, () => readState(spool).end, stop.signal, { lastPollMs: STOP_POLL_MS })
    .catch(() => undefined)
    .finally(() => stop.abort());
  finishBeforeExit(running)
    .then(
      ({ data, errorKind }) => finish(spool, textFor(data as McpOutput), errorKind ? 'exited 1' : 'exited 0'),
      (error: unknown) => finish(spool, messageOf(error), endOf(error)),
    )
    .catch((error: unknown) =>
      process.emitWarning(`The end of an MCP task was not written: ${String(error)}`),
    )
    .finally(() => stop.abort());
}

function finish(spool: string, output: string, end: string): void {
  if (readState(spool).end) return;
  try {
    writeFileSync(outputPath(spool), output);
  } catch {
    appendState(spool, 'unwritten stdout');
  }
  appendState(spool, `end ${end}`);
}

function textFor(output: McpOutput): string {
  const content = renderOutput(output);
  if (typeof content === 'string') return content;
  return content
    .map((block) => (block.type === 'text' ? block.text : '[An image, which a task cannot keep.]'))
    .join('\n');
}

function endOf(error: unknown): string {
  const kind = error instanceof ToolError ? error.kind : 'failed';
  return kind === 'timeout' || kind === 'interrupted' ? kind : 'exited 1';
}

function moved(name: string, task: string): ToolResult<McpOutput> {
  const text = `${name} is still running, and has moved to the background as task ${task}. You will be told when it ends. TaskOutput waits for its result, and TaskStop cancels it.`;
  return { data: { content: [{ type: 'text', text }], isError: false } };
}
