import { matchingHooks } from '../hooks/match.js';
import { withFinalMessage } from '../lifecycle/agents/report-text.js';
import { reopenWorktree, tidyWorktree } from '../lifecycle/agents/worktrees.js';
import { describeHalt, type CourseState } from '../lifecycle/course.js';
import { finishTurn } from '../lifecycle/finish.js';
import { countTry, OUTPUT_REMINDER, OUTPUT_TOOL } from '../lifecycle/output.js';
import { fireHooks } from '../pipeline/fire-hooks.js';
import { emit } from '../store/events.js';
import { readNotes } from '../store/notes.js';
import { agentTypeOf } from '../store/sessions.js';
import { appendMessage, userText } from '../store/transcript.js';
import { momentOf, transition, type Phase } from './transition.js';

const MOST_REFUSED_STOPS = 8;

/** The model has finished. The turn ends, unless a Stop hook sends it back to work. */
export const stopTurn: Phase = async (runtime, scope, signal) => {
  const { turn, session, settings } = scope;
  // If the model is sent back to work, it has not ended the conversation after all.
  const { ended, outcome, output, ...state }: CourseState = scope.state;
  if (output) delete state.outputTries;
  // What an agent says after a hook or a note has sent it back adds to its report, and does not replace it.
  if (session.parentId !== null)
    state.reports = await withFinalMessage(runtime.store.db, scope, state.reports);
  // A note that came while the model spoke is answered in this turn.
  if (scope.hasNotes && (await readNotes(runtime.store.db, session.id)).some(({ wakes }) => wakes)) {
    // An earlier attempt may have removed it, and died before the turn ended.
    await reopenWorktree(runtime, session);
    return transition(runtime.store, turn, { phase: 'model', state });
  }
  if (scope.request.outputSchema && ended === undefined) {
    const { outputTries, error } = countTry(state, `it stopped without calling ${OUTPUT_TOOL}.`);
    if (error === undefined) {
      const next: CourseState = { ...state, outputTries };
      return transition(runtime.store, turn, { phase: 'model', state: next }, async (tx) => {
        await appendMessage(tx, turn, userText([OUTPUT_REMINDER]));
        await emit(tx, scope, {
          type: 'notice',
          text: 'The model stopped without its output, and is asked again.',
        });
      });
    }
    await runtime.store.write((tx) => finishTurn(tx, turn, 'failed', { error }, state), {
      session: turn.sessionId,
    });
    return undefined;
  }
  const { stopsRefused = 0, text = '' } = state;
  const agentType = agentTypeOf(session);
  const event = agentType === undefined ? 'Stop' : 'SubagentStop';
  const { block, stop, context } = await fireHooks(runtime, scope, {
    subject: momentOf(turn),
    hooks: matchingHooks(settings.hooks, event, agentType === undefined ? undefined : { names: [agentType] }),
    input: { hook_event_name: event, stop_hook_active: stopsRefused > 0, last_assistant_message: text },
    signal,
  });
  if (signal.aborted) return undefined;
  if (block === undefined || stop !== undefined || stopsRefused >= MOST_REFUSED_STOPS) {
    if (session.worktreeId !== null) await tidyWorktree(runtime, session.worktreeId, turn.id);
    const last: CourseState = { ...state, ended, outcome, output };
    // An agent that says how its item went, or gives its output, has not stopped early.
    const stopped = outcome || output ? undefined : describeHalt({ ended });
    const hasEnded = await runtime.store.write((tx) => finishTurn(tx, turn, 'completed', { stopped }, last), {
      session: turn.sessionId,
    });
    return hasEnded ? { next: 'end' } : undefined;
  }
  const move = { phase: 'model', state: { ...state, stopsRefused: stopsRefused + 1 } } as const;
  return transition(runtime.store, turn, move, (tx) =>
    appendMessage(tx, turn, userText([`A hook says that you have not finished: ${block}`, ...context])),
  );
};
