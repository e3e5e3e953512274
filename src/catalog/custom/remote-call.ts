// The worker's side of one call in a module's process.
import { createInterface } from 'node:readline';
import { messageOf } from '../../errors/message-of.js';
import { ToolError } from '../../errors/tool-error.js';
import type { Subprocess } from '../../processes/subprocess.js';
import { STOP_GRACE_MS, type ToolContext } from '../../tools/context.js';
import type { ToolResult } from '../../tools/tool.js';
import type { Subject } from './answer.js';
import type { Answer, Need, Notice, PackedData, Request } from './protocol.js';

/**
 * Sends a request, and resolves with its answer.
 * @throws {SubprocessEnded}, or else what the module's code threw.
 */
export async function exchange<Value>(
  process: Subprocess,
  request: Request,
  onNeed?: (need: Need) => void,
): Promise<Value> {
  const { value, error, isSpoiled } = await process.request<Answer>(request, (message) => {
    if ((message as Answer).type === 'answer') return true;
    onNeed?.(message as Need);
    return false;
  });
  if (isSpoiled) process.kill();
  if (error) throw error.kind ? new ToolError(error.message, error.kind) : new Error(error.message);
  return value as Value;
}

export async function callIn(
  process: Subprocess,
  { fingerprint, subject }: { fingerprint: string; subject: Subject },
  context: ToolContext,
): Promise<ToolResult<unknown>> {
  const {
    signal,
    journal,
    files,
    idempotencyKey,
    attempt,
    env,
    approved,
    approvedBy,
    answers,
    caller,
    outputs,
  } = context;
  signal.throwIfAborted();
  const notify = (notice: Notice): void => process.send(notice);
  let [storeFault, grace]: [Error?, NodeJS.Timeout?] = [];

  async function meet(need: Need): Promise<void> {
    if (need.type === 'progress') return context.progress(JSON.parse(need.update));
    if (need.type === 'waitForEvent') {
      // If the call has to wait, this throws, and so ends the process.
      const event = await context.waitForEvent(need.name, need);
      return notify({ type: 'reply', id: need.id, value: event && JSON.stringify(event) });
    }
    const value = await (need.type === 'knownHash'
      ? files.knownHash(need.path)
      : journal.recordIntent(JSON.parse(need.intent)));
    notify({ type: 'reply', id: need.id, value: value ?? undefined });
  }
  function giveUp(error: Error): void {
    storeFault = error;
    process.kill();
  }
  function abort(): void {
    notify({ type: 'abort', reason: messageOf(signal.reason) });
    grace = setTimeout(() => process.kill('it did not stop when it was cancelled'), STOP_GRACE_MS);
  }

  const paths = createInterface(process.pipe).on('line', (line) => {
    process.pipe.write(mayRead(context, line) ? 'y' : 'n');
  });
  paths.on('error', () => process.kill());
  signal.addEventListener('abort', abort);
  try {
    const { intent, begunBeforeReboot } = journal;
    const facts = {
      idempotencyKey,
      attempt,
      env,
      approved,
      approvedBy,
      answers,
      caller,
      outputs,
      intent,
      begunBeforeReboot,
    };
    const result = await exchange<ToolResult<PackedData>>(
      process,
      { type: 'call', fingerprint, subject, facts },
      (need) => void meet(need).catch(giveUp),
    );
    return { ...result, data: unpack(result.data) };
  } catch (error) {
    throw storeFault ?? error;
  } finally {
    signal.removeEventListener('abort', abort);
    clearTimeout(grace);
    paths.close();
  }
}

function mayRead({ files }: ToolContext, line: string): boolean {
  try {
    return files.mayRead(JSON.parse(line) as string);
  } catch {
    return false;
  }
}

/** Only hooks read `data`, so data that is not JSON is a fault only once it is written for one. */
function unpack(data: PackedData): unknown {
  if (!('fault' in data)) return data.json === undefined ? undefined : JSON.parse(data.json);
  return {
    toJSON(): never {
      throw new Error(data.fault);
    },
  };
}
