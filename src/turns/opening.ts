// The start of a turn: session and prompt hooks, then the prompt or the calls enter the transcript.
import { readSlashCommand } from '../definitions/skills/find.js';
import type { HookOutcome } from '../hooks/contract.js';
import { matchingHooks } from '../hooks/match.js';
import { carryOver } from '../lifecycle/amend.js';
import type { CourseState } from '../lifecycle/course.js';
import { finishTurn } from '../lifecycle/finish.js';
import { appendEarlierNotes } from '../lifecycle/mailbox.js';
import { withStanding } from '../lifecycle/standing.js';
import { fireHooks } from '../pipeline/fire-hooks.js';
import { requestOf } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { addCalls, callsOfStep } from '../store/calls.js';
import { appendMessage, userMessage, userText } from '../store/transcript.js';
import { screenNotes } from './screen-notes.js';
import { momentOf, transition, type Phase, type StepScope } from './transition.js';

export const openTurn: Phase = async (runtime, scope, signal) => {
  const { store } = runtime;
  const { turn, settings } = scope;
  const state = withStanding(scope.state, scope.session);
  const { prompt } = scope.request;
  const started = await fireSessionStart(runtime, scope, signal);
  const submitted = await fireHooks(runtime, scope, {
    subject: momentOf(turn),
    hooks:
      !prompt || scope.session.parentId !== null ? [] : matchingHooks(settings.hooks, 'UserPromptSubmit'),
    input: { hook_event_name: 'UserPromptSubmit', prompt: prompt ?? '' },
    signal,
  });
  const screening = prompt === undefined ? undefined : await screenNotes(runtime, scope, signal);
  if (signal.aborted) return undefined;
  const rejection = started.stop ?? submitted.stop ?? submitted.block;
  if (rejection !== undefined) {
    await store.write(
      (tx) => finishTurn(tx, turn, 'failed', { error: `A hook rejected the turn: ${rejection}` }),
      { session: turn.sessionId },
    );
    return undefined;
  }
  const context = [...started.context, ...submitted.context];
  if (prompt !== undefined) {
    // A model may have written the prompt of a sub-agent or of a job.
    const isTyped = scope.session.parentId === null && scope.request.job === undefined;
    const input = isTyped ? readSlashCommand(prompt, settings) : undefined;
    const opened: CourseState = input ? { ...state, typedSkill: true } : state;
    const move = {
      phase: input ? 'calls' : 'model',
      state: opened,
      asksModel: !input && !scope.hasNotes,
    } as const;
    return transition(store, turn, move, async (tx) => {
      await carryOver(tx, turn, settings);
      if (input) await addCalls(tx, turn.id, turn.step, [{ id: 'skill', name: 'Skill', input }]);
      if (scope.hasNotes) await appendEarlierNotes(tx, turn, screening);
      if (prompt)
        await appendMessage(tx, turn, userMessage([prompt], scope.request.attachments), {
          byPerson: scope.session.parentId === null,
          known: scope,
        });
      if (context.length > 0) await appendMessage(tx, turn, userText(context));
    });
  }
  return transition(store, turn, { phase: 'calls', state: { ...state, messages: context } }, async (tx) => {
    await carryOver(tx, turn, settings);
    const calls = scope.soleCall ? [scope.soleCall] : await callsOfStep(tx.db, turn.id, turn.step);
    const content = calls.map((call) => ({ type: 'tool_use' as const, ...requestOf(call) }));
    await appendMessage(tx, turn, { role: 'assistant', content }, { known: scope });
  });
};

/** A session starts with its first turn, and resumes with each later prompt. More calls only continue it. */
async function fireSessionStart(
  runtime: Runtime,
  scope: StepScope,
  signal: AbortSignal,
): Promise<HookOutcome> {
  const { session, settings, request, turn } = scope;
  const source = scope.transcriptLength === 0 ? 'startup' : 'resume';
  const fires = session.parentId === null && (source === 'startup' || Boolean(request.prompt));
  return fireHooks(runtime, scope, {
    subject: momentOf(turn),
    hooks: fires ? matchingHooks(settings.hooks, 'SessionStart', { names: [source] }) : [],
    input: { hook_event_name: 'SessionStart', source },
    signal,
  });
}
