// Activities get ids. These load what an id stands for.
import { toolsOf } from '../catalog/assemble.js';
import { withClientTools } from '../catalog/client/tool.js';
import { variablesOf, type Variables } from '../catalog/custom/environment.js';
import { unloadedIn } from '../catalog/deferral/unloaded.js';
import { ensureRecord } from '../catalog/late-record.js';
import { withOutputTool } from '../catalog/output/tool.js';
import { sessionFolder, type Environment } from '../config/home.js';
import type { Settings } from '../config/settings.js';
import { withoutKeys } from '../models/keys/pins.js';
import { UNATTENDED } from '../processes/unattended.js';
import { currentMode } from '../runtime/mode.js';
import {
  loaderFor,
  passedTo,
  placeOf,
  readSettings,
  submitterEnvironment,
  type CallScope,
  type TurnScope,
} from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { followIntoWorktree } from '../runtime/worktree-rules.js';
import type { Call } from '../store/calls.js';
import { fromJson } from '../store/json.js';
import { getTurnRows, type CallRows, type TurnRows } from '../store/scope-rows.js';
import { getSession } from '../store/sessions.js';
import type { Turn } from '../store/turns.js';
import { remembered } from '../text/remembered.js';

export async function loadTurnScope(service: Service, turn: Turn): Promise<TurnScope> {
  const session = await getSession(service.store.db, turn.sessionId);
  return turnScopeOf(service, { turn, session, parent: null });
}

export async function turnScopeOf(service: Service, rows: TurnRows): Promise<TurnScope> {
  const { turn: stored, session, parent } = rows;
  const { db } = service.store;
  const request = fromJson(stored.request);
  const env = await submitterEnvironment(service, stored, request);
  const turn = await ensureRecord(service, stored, env);
  if (turn.settings === null) throw new Error(`Turn ${turn.id} has not begun`);
  const fixed =
    (await loaderFor(turn)(db, turn.settings)) ??
    readSettings(service, session.workspace, request.flags, env);
  const settings =
    session.worktreeId === null
      ? fixed
      : await followIntoWorktree(db, { hash: turn.settings, settings: fixed }, session.worktreeId);
  const mode = await currentMode(db, session, settings, parent);
  const outputs = sessionFolder(service.home, session.id);
  const ofSettings = variablesOf(settings, request);
  const catalog = await toolsOf(service, settings, ofSettings, (id) => loadTurnScopeById(service, id));
  return {
    turn,
    session,
    settings,
    tools: withOutputTool(withClientTools(service.store, catalog, request.clientTools), request.outputSchema),
    isUnloaded: request.prompt === undefined ? undefined : await unloadedIn(db, session, settings),
    request,
    state: fromJson(turn.state),
    mode,
    place: placeOf(service.home, { session, settings, mode, outputs }, env),
    submitted: env,
    env:
      request.env || request.job !== undefined
        ? environmentOf(env, { ...ofSettings, ...request.env }, settings)
        : usualEnvironment(env)(settings),
    passed: await passedTo(db, service.env, turn, settings, request),
    outputs,
  };
}

function environmentOf(submitted: Environment, added: Variables, settings: Settings): Record<string, string> {
  return withoutKeys({ ...submitted, ...UNATTENDED, ...added }, settings);
}

/** Of a turn that has no variables of its own. */
const usualEnvironment = remembered((submitted: Environment) =>
  remembered((settings: Settings) => environmentOf(submitted, settings.env, settings)),
);

export async function loadTurnScopeById(service: Service, id: string): Promise<TurnScope> {
  return turnScopeOf(service, await getTurnRows(service.store.db, id));
}

export async function loadCallScope(service: Service, call: Call): Promise<CallScope> {
  return { ...(await loadTurnScopeById(service, call.turnId)), call };
}

export async function callScopeOf(service: Service, rows: CallRows): Promise<CallScope> {
  const lacks = { approvals: !rows.hasApprovals, grants: !rows.hasGrants };
  return { ...(await turnScopeOf(service, rows)), call: rows.call, lacks };
}
