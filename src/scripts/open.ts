import { requireWithin } from '../config/confinement.js';
import { checkMode } from '../config/mode.js';
import { requireDirectory } from '../config/require-directory.js';
import type { Snapshot } from '../config/turn-settings.js';
import { InputError } from '../errors/input-error.js';
import { ModelChooser, type ModelWishes } from '../models/choose.js';
import { submitterEnvironment } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { saveDocument } from '../store/documents.js';
import { fromJson, toJson } from '../store/json.js';
import { getSession, updateSession } from '../store/sessions.js';
import { getTurn, updateTurn, type Turn } from '../store/turns.js';
import { readSnapshot } from '../turns/begin.js';
import { requireScriptsEnabled } from './source/find.js';

/**
 * Fixes a run's settings, so that nothing that its agents do to their files can widen its rights.
 * @throws {InputError}
 */
export async function fixSettings(service: Service, turn: Turn): Promise<void> {
  const { store } = service;
  const { workspace, mode } = await getSession(store.db, turn.sessionId);
  const { confinement } = fromJson(turn.request);
  if (confinement) requireWithin(service, confinement, workspace);
  requireDirectory(workspace, 'The working directory');
  const settings = await readSnapshot(service, turn, workspace);
  requireScriptsEnabled(settings);
  if (mode) checkMode(mode, settings);
  const models = await chooseModels(service, turn, settings);
  await store.write(
    async (tx) => {
      const latest = await getTurn(tx.db, turn.id);
      if (latest.settings !== null) return;
      await updateTurn(tx, turn.id, {
        settings: await saveDocument(tx, settings),
        request: toJson({ ...fromJson(latest.request), ...models }),
        state: toJson({ notices: settings.notices }),
      });
      await updateSession(tx, turn.sessionId, { model: models.model ?? null });
    },
    { session: turn.sessionId },
  );
}

/** A script without agents needs no model. One with agents pauses at the first, and says what is missing. */
async function chooseModels(service: Service, turn: Turn, settings: Snapshot): Promise<ModelWishes> {
  const { model, fallbackModel } = fromJson(turn.request);
  const chooser = new ModelChooser(settings, await submitterEnvironment(service, turn), service.env);
  try {
    return chooser.choose({ model, fallbackModel });
  } catch (error) {
    if (error instanceof InputError && model === undefined) return {};
    throw error;
  }
}
