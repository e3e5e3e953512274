import { timedOut, type Invocation, type Reply } from './contract.js';
import { runCommandHook } from './handlers/command.js';
import { runHttpHook } from './handlers/http.js';
import { runMcpToolHook } from './handlers/mcp-tool.js';
import { runAgentHook, runPromptHook } from './handlers/prompt.js';

/** Runs one hook at most once, and gives the same reply on every retry. */
export async function invoke(invocation: Invocation): Promise<Reply> {
  const { handler } = invocation.hook;
  switch (handler.type) {
    case 'command':
      return runCommandHook(handler, invocation);
    case 'http':
      return journaled(invocation, (signal) => runHttpHook(handler, invocation, signal));
    case 'prompt':
      return journaled(invocation, (signal) => runPromptHook(handler, invocation, signal));
    case 'agent':
      return journaled(invocation, () => runAgentHook(handler, invocation));
    case 'mcp_tool':
      return journaled(invocation, (signal) => runMcpToolHook(handler, invocation, signal));
  }
}

/** Failures are journaled too: a retry must not give a hook that failed a second chance. */
async function journaled(
  { host, key, timeoutMs }: Invocation,
  work: (signal: AbortSignal) => Promise<Reply>,
): Promise<Reply> {
  const reply = await host.once(key, async (): Promise<Reply> => {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      host.signal.throwIfAborted();
      return await work(AbortSignal.any([host.signal, deadline.signal]));
    } catch (error) {
      if (host.signal.aborted) return { kind: 'interrupted' };
      return deadline.signal.aborted ? timedOut(timeoutMs) : { kind: 'failed', problem: messageOf(error) };
    } finally {
      clearTimeout(timer);
    }
  });
  return reply === 'interrupted' ? { kind: 'interrupted' } : reply;
}

function messageOf(error: unknown): string {
  // A refused connection to a host with several addresses has no message of its own.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
