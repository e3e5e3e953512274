import { checkGuards, otherToolsOf } from '../catalog/check-guards.js';
import { lacksRecord, withExternalTools } from '../catalog/record.js';
import { sourcesOf } from '../catalog/sources.js';
import { requireWithin } from '../config/confinement.js';
import { loadSettings } from '../config/load-settings.js';
import { checkMode } from '../config/mode.js';
import { requireDirectory } from '../config/require-directory.js';
import type { Snapshot } from '../config/turn-settings.js';
import { withAgentTypes } from '../definitions/agents/load-types.js';
import { InputError } from '../errors/input-error.js';
import { reopenWorktree } from '../lifecycle/agents/worktrees.js';
import { finishTurn } from '../lifecycle/finish.js';
import { modeAskedBy } from '../lifecycle/loop-turns.js';
import { ModelChooser, type ModelWishes } from '../models/choose.js';
import { settingsRequest, submitterEnvironment } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { getWorktree, placeOfWork } from '../store/agents.js';
import { findDocument, saveDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { fromJson, toJson, type DocumentHash } from '../store/json.js';
import { updateSession, type Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import { updateTurn, type Turn } from '../store/turns.js';
import { feedbackWebhooks } from '../store/webhooks.js';
import { transition } from './transition.js';

/** Fixes the turn's settings, so that nothing that it does to their files can widen its own rights. */
export async function beginTurn(service: Service, turn: Turn, session: Session): Promise<void> {
  const { store } = service;
  let request = fromJson(turn.request);
  const mode = (await modeAskedBy(store.db, turn)) ?? session.mode;
  const move = await moveOf(store.db, session, request.cwd);
  const workspace = move?.workspace ?? session.workspace;
  const inherited = fromJson(session.agent)?.settings;
  let settings: Snapshot;
  try {
    // A link may have changed, or trust been withdrawn, since the turn or its schedule was accepted.
    if (request.confinement && !inherited)
      requireWithin(service, request.confinement, await placeOfWork(store.db, session, workspace));
    const problem = move ? undefined : await reopenWorktree(service, session);
    if (problem) throw new InputError(problem);
    requireDirectory(workspace, 'The working directory');
    settings = inherited
      ? await agentSettings(service, inherited)
      : await readSnapshot(service, turn, workspace);
    if (mode && !inherited) checkMode(mode, settings);
    // A sub-agent's or an item's models were chosen by whoever started it.
    if (!inherited) request = { ...request, ...(await chooseModels(service, turn, session, settings)) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await store.write((tx) => finishTurn(tx, turn, 'failed', { error: error.message }), {
      session: turn.sessionId,
    });
    return;
  }
  const { notices } = settings;
  await transition(store, turn, { phase: 'opening', state: { notices } }, async (tx) => {
    await updateTurn(tx, turn.id, {
      settings: inherited ?? (await saveDocument(tx, settings)),
      request: toJson(request),
    });
    const model = request.model ?? session.model;
    if (move || mode !== session.mode || model !== session.model)
      await updateSession(tx, session.id, { ...move, mode, model });
    const prompt = request.prompt?.slice(0, 1000).toWellFormed();
    await emit(tx, { session, turn }, { type: 'turn.started', prompt });
    for (const text of notices) await emit(tx, { session, turn }, { type: 'notice', text });
  });
}

async function agentSettings({ store }: Service, hash: DocumentHash<Snapshot>): Promise<Snapshot> {
  const settings = await findDocument(store.db, hash);
  if (settings) return settings;
  throw new InputError(
    'This agent was idle for so long that its settings are no longer kept. Start a new agent.',
  );
}

/** A turn of calls needs no model, and gets one only when something in it asks. */
async function chooseModels(
  service: Service,
  turn: Turn,
  session: Session,
  settings: Snapshot,
): Promise<ModelWishes> {
  const { prompt, model, fallbackModel } = fromJson(turn.request);
  if (prompt === undefined && model === undefined) return {};
  const chooser = new ModelChooser(settings, await submitterEnvironment(service, turn), service.env);
  return chooser.choose({ model: model ?? session.model ?? undefined, fallbackModel });
}

export async function readSnapshot(service: Service, turn: Turn, workspace: string): Promise<Snapshot> {
  const env = await submitterEnvironment(service, turn);
  const { flags, clientTools } = fromJson(turn.request);
  const request = settingsRequest(service, workspace, flags, env);
  let settings = withAgentTypes(loadSettings(request), request);
  if ((await feedbackWebhooks(service.store.db)).length > 0) settings = { ...settings, takesFeedback: true };
  const sources = sourcesOf(service);
  if (sources && lacksRecord(settings)) settings = await withExternalTools(sources, settings, env);
  return checkGuards(settings, otherToolsOf(service, clientTools));
}

/** A session in a worktree stays there when it is given the directory that it came from. */
async function moveOf(
  db: Db,
  { workspace, worktreeId }: Session,
  cwd: string | undefined,
): Promise<Pick<Session, 'workspace' | 'cwd' | 'worktreeId'> | undefined> {
  if (cwd === undefined || cwd === workspace) return undefined;
  if (worktreeId !== null && fromJson((await getWorktree(db, worktreeId)).plan).origin === cwd)
    return undefined;
  return { workspace: cwd, cwd, worktreeId: null };
}
