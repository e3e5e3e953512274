import { matchingHooks } from '../hooks/match.js';
import { fireHooks } from '../pipeline/fire-hooks.js';
import { readNotes } from '../store/notes.js';
import { labelOf } from '../store/sessions.js';
import { appendMessage, userText } from '../store/transcript.js';
import { finishTurn } from './finish.js';
import { momentOf, transition, type Phase } from './transition.js';

const MOST_REFUSED_STOPS = 8;

/** The model has finished. The turn ends, unless a Stop hook sends it back to work. */
export const stopTurn: Phase = async (runtime, scope, signal) => {
  const { turn, state, session, settings } = scope;
  // A note that came while the model spoke is answered in this turn.
  if ((await readNotes(runtime.store.db, session.id)).some(({ wakes }) => wakes)) {
    return transition(runtime.store, turn, { phase: 'model' });
  }
  const { stopsRefused = 0, text = '' } = state;
  const isSubAgent = session.parentId !== null;
  const event = isSubAgent ? 'SubagentStop' : 'Stop';
  const { block, stop, context } = await fireHooks(runtime, scope, {
    subject: momentOf(turn),
    hooks: matchingHooks(settings.hooks, event, isSubAgent ? { names: [labelOf(session)] } : undefined),
    input: { hook_event_name: event, stop_hook_active: stopsRefused > 0, last_assistant_message: text },
    signal,
  });
  if (signal.aborted) return undefined;
  if (block === undefined || stop !== undefined || stopsRefused >= MOST_REFUSED_STOPS) {
    await runtime.store.write((tx) => finishTurn(tx, turn, 'completed'));
    return undefined;
  }
  const move = { phase: 'model', state: { ...state, stopsRefused: stopsRefused + 1 } } as const;
  return transition(runtime.store, turn, move, (tx) =>
    appendMessage(tx, turn, userText([`A hook says that you have not finished: ${block}`, ...context])),
  );
};
