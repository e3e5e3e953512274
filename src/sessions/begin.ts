import { InputError } from '../config/input-error.js';
import { checkMode } from '../config/mode.js';
import { requireDirectory } from '../config/require-directory.js';
import type { Settings } from '../config/settings.js';
import type { Service } from '../pipeline/runtime.js';
import { readSettings, submitterEnvironment } from '../pipeline/scope.js';
import { saveDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { getSession, updateSession } from '../store/sessions.js';
import { updateTurn, type Turn } from '../store/turns.js';
import { finishTurn } from './finish.js';
import { transition } from './transition.js';

/** Fixes the turn's settings, so that nothing that it does to their files can widen its own rights. */
export async function beginTurn(service: Service, turn: Turn): Promise<void> {
  const { store } = service;
  const session = await getSession(store.db, turn.sessionId);
  const request = fromJson(turn.request);
  const workspace = request.cwd ?? session.workspace;
  const mode = request.flags.mode ?? session.mode;
  let settings: Settings;
  try {
    requireDirectory(workspace, 'The working directory');
    settings = readSettings(service, workspace, request.flags, await submitterEnvironment(service, turn));
    if (mode) checkMode(mode, settings);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await store.write((tx) => finishTurn(tx, turn, 'failed', { error: error.message }));
    return;
  }
  const { notices } = settings;
  await transition(store, turn, { phase: 'opening', state: { notices } }, async (tx) => {
    await updateTurn(tx, turn.id, { settings: await saveDocument(tx, settings) });
    const cwd = workspace === session.workspace ? session.cwd : workspace;
    await updateSession(tx, session.id, { workspace, cwd, mode, model: request.model ?? session.model });
    await emit(
      tx,
      { session, turn },
      { type: 'turn.started', prompt: request.prompt?.slice(0, 1000).toWellFormed() },
    );
    for (const text of notices) await emit(tx, { session, turn }, { type: 'notice', text });
  });
}
