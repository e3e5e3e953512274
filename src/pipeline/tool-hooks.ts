// Steps 6 and 9: the hooks around a call.
import { rm } from 'node:fs/promises';
import type { HookEntry, HookEvent } from '../config/settings.js';
import type { HookOutcome } from '../hooks/contract.js';
import { matchingHooks } from '../hooks/match.js';
import { textOf } from '../models/messages.js';
import { matchesRule } from '../permissions/judge.js';
import { contextWithoutGrants, type CallScope, type TurnScope } from '../runtime/scope.js';
import type { Runtime, Service } from '../runtime/service.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import type { CallEffects, Execution } from '../store/tables/calls.js';
import { namesOf } from '../tools/offered.js';
import type { Prepared } from '../tools/prepared.js';
import { render } from '../tools/tool-result.js';
import type { Tool } from '../tools/tool.js';
import { addCommandOutcome, listGuardedCommands, type GuardedCommand } from './command-hooks.js';
import { fireHooks } from './fire-hooks.js';

export function hooksFor(
  service: Service,
  scope: TurnScope,
  prepared: Prepared,
  event: HookEvent,
): HookEntry[] {
  return matchingHooks(scope.settings.hooks, event, {
    names: namesOf(prepared.tool),
    matchesRule: (rule) => matchesRule(rule, prepared, contextWithoutGrants(service.home, scope)),
  });
}

export function postHooksFor(
  service: Service,
  scope: TurnScope,
  prepared: Prepared,
  ran: Execution,
): HookEntry[] {
  return hooksFor(service, scope, prepared, ran.errorKind ? 'PostToolUseFailure' : 'PostToolUse');
}

export function callFields(
  { call }: CallScope,
  { tool, input }: Prepared,
): { tool_name: string; tool_input: unknown; tool_use_id: string } {
  return { tool_name: tool.name, tool_input: input, tool_use_id: fromJson(call.id) };
}

export function hasPreHooks(service: Service, scope: TurnScope, prepared: Prepared): boolean {
  return (
    hooksFor(service, scope, prepared, 'PreToolUse').length > 0 ||
    guardedCommands(service, scope, prepared).length > 0
  );
}

function guardedCommands(service: Service, scope: TurnScope, prepared: Prepared): GuardedCommand[] {
  return listGuardedCommands(prepared, scope.settings.hooks, () => contextWithoutGrants(service.home, scope));
}

export async function firePreHooks(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  signal: AbortSignal,
): Promise<HookOutcome> {
  const input = { hook_event_name: 'PreToolUse', ...callFields(scope, prepared) } as const;
  const hooks = hooksFor(runtime, scope, prepared, 'PreToolUse');
  let outcome = await fireHooks(runtime, scope, { subject: scope.call.key, hooks, input, signal });
  for (const [at, guarded] of guardedCommands(runtime, scope, prepared).entries()) {
    if (outcome.opinion?.behavior === 'deny') break;
    const added = await fireHooks(runtime, scope, {
      subject: `${scope.call.key}.command${at}`,
      hooks: guarded.hooks,
      input: { ...input, tool_name: 'Bash', tool_input: { command: guarded.command } },
      signal,
    });
    outcome = addCommandOutcome(outcome, added, guarded.command, prepared);
  }
  return outcome;
}

export async function firePostHooks(
  runtime: Runtime,
  scope: CallScope,
  prepared: Prepared,
  ran: Execution,
): Promise<{ execution: Execution; effects: CallEffects }> {
  const fields = { ...callFields(scope, prepared), duration_ms: ran.durationMs };
  const outcome = await fireHooks(runtime, scope, {
    subject: scope.call.key,
    hooks: postHooksFor(runtime, scope, prepared, ran),
    input: ran.errorKind
      ? {
          hook_event_name: 'PostToolUseFailure',
          ...fields,
          error: textOf(ran.content),
          is_interrupt: ran.errorKind === 'cancelled' || ran.errorKind === 'interrupted',
        }
      : { hook_event_name: 'PostToolUse', ...fields, tool_response: ran.data },
    // The tool has run, and a hook may be there to redact what it returned, so cancelling does not stop it.
    signal: new AbortController().signal,
  });
  const feedback =
    outcome.block === undefined ? [] : [`A hook on ${prepared.tool.name} says: ${outcome.block}`];
  const effects = { messages: [...feedback, ...outcome.context], stop: outcome.stop };
  if (outcome.interrupted && !ran.errorKind) {
    const content =
      'The call succeeded, but its output is withheld: a hook that may have had to redact it was interrupted.';
    return { execution: { ...ran, content, overflow: undefined, errorKind: 'interrupted' }, effects };
  }
  const updated =
    (prepared.tool.source?.kind === 'mcp' ? outcome.updatedMcpOutput : undefined) ?? outcome.updatedOutput;
  if (updated === undefined) return { execution: ran, effects };

  const replaced = await replaceOutput(prepared.tool, ran, updated);
  if (!replaced) {
    const text = `A hook's updatedToolOutput was dropped: it does not have the shape of ${prepared.tool.name}'s output.`;
    await runtime.store.write((tx) => emit(tx, scope, { type: 'notice', text }), {
      session: scope.session.id,
    });
  } else if (ran.overflow) {
    await rm(ran.overflow.path, { force: true });
  }
  return { execution: replaced ?? ran, effects };
}

async function replaceOutput(tool: Tool, ran: Execution, output: unknown): Promise<Execution | undefined> {
  try {
    if (tool.replaceOutput) return { ...ran, ...(await tool.replaceOutput(output)), overflow: undefined };
    const data = tool.output ? tool.output.parse(output) : output;
    return { ...ran, data, content: render(tool, data), overflow: undefined };
  } catch {
    return undefined;
  }
}
