// What a turn or a call runs with.
import { withoutForgeTokens } from '../config/forge-tokens.js';
import { userHome, type Environment, type Home } from '../config/home.js';
import { loadSettings } from '../config/load-settings.js';
import { isInstalledCopy } from '../config/plugins/installed.js';
import { chooseManagedSettings, type SettingsRequest } from '../config/settings-files.js';
import type { Mode, Settings, SettingsFlags } from '../config/settings.js';
import { findPassed, type Passed } from '../models/keys/passed.js';
import type { PermissionContext } from '../permissions/decision.js';
import type { Place } from '../permissions/judged-tool.js';
import { planSandbox } from '../permissions/sandbox-plan.js';
import { commandEnvironment } from '../processes/command-environment.js';
import type { Call } from '../store/calls.js';
import { findDocument, loadDocument } from '../store/documents.js';
import { grantedRules } from '../store/grants.js';
import { fromJson } from '../store/json.js';
import type { Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { TurnRequest, TurnState } from '../store/tables/turns.js';
import { isOpen, type Turn } from '../store/turns.js';
import { remembered } from '../text/remembered.js';
import type { CallRequest } from '../tools/call.js';
import type { Tool } from '../tools/tool.js';
import type { CatalogSnapshot } from './catalog-record.js';
import type { Service } from './service.js';

/** A turn that has begun, as it stood when it was loaded. */
export interface TurnScope extends ToolScope {
  turn: Turn;
  session: Session;
  request: TurnRequest;
  state: TurnState;
  mode: Mode;
  /** The submitter's environment as it was stored, or the service's. */
  submitted: Environment;
  /** What commands and hooks get. */
  env: Record<string, string>;
  /** What only its commands get. */
  passed: Passed;
  /** The session's folder for saved output. */
  outputs: string;
}

export interface CallScope extends TurnScope {
  call: Call;
  /** What it was seen to lack when it was loaded, which spares a look for them. */
  lacks?: { approvals: boolean; grants: boolean };
}

/** A turn that has ended or is being cancelled starts nothing more, so it can do without secrets that are gone. */
export function loaderFor(turn: Turn): typeof findDocument {
  return isOpen(turn) && turn.cancelReason === null ? loadDocument : findDocument;
}

// Every stage asks for these, and most turns have the same.
const ofService = remembered(commandEnvironment);
const ofJob = remembered((submitted: Environment) => withoutForgeTokens(submitted));

/** The environment of the shell that submitted the turn, or the harmless part of this process's for a remote one. */
export async function submitterEnvironment(
  { store, env }: Service,
  turn: Turn,
  { job }: TurnRequest = fromJson(turn.request),
): Promise<Environment> {
  const stored = (await loaderFor(turn)(store.db, turn.environment)) ?? {};
  const submitted = Object.keys(stored).length > 0 ? stored : ofService(env);
  return job === undefined ? submitted : ofJob(submitted);
}

/** The values of the turn's `passEnv`, as far as this process has them. `host` is its own environment. */
export async function passedTo(
  db: Db,
  host: Environment,
  turn: Turn,
  settings: Settings,
  { passEnv = [] }: TurnRequest = fromJson(turn.request),
): Promise<Passed> {
  const stored = passEnv.length > 0 ? await loaderFor(turn)(db, turn.environment) : undefined;
  return findPassed(passEnv, stored ?? {}, settings, host);
}

/**
 * Reads the settings files as they are now.
 * @throws {InputError} if one cannot be parsed.
 */
export function readSettings(
  service: Service,
  cwd: string,
  flags: SettingsFlags,
  env: Environment,
): Settings {
  return loadSettings(settingsRequest(service, cwd, flags, env));
}

export function settingsRequest(
  service: Service,
  cwd: string,
  flags: SettingsFlags,
  env: Environment,
): SettingsRequest {
  return {
    cwd,
    flags,
    env: { ...env, HOLDFAST_MANAGED_SETTINGS: chooseManagedSettings(service.env, env) },
    holdfastHome: service.home.root,
  };
}

export function placeOf(
  home: Home,
  scope: Pick<TurnScope, 'settings' | 'mode' | 'outputs'> & { session: Pick<Session, 'cwd' | 'workspace'> },
  env: Environment,
): Place {
  const place = {
    cwd: scope.session.cwd,
    workingDirectories: [scope.session.workspace, ...scope.settings.additionalDirectories],
    userHome: userHome(env),
  };
  return { ...place, sandbox: planSandbox(contextWithoutGrants(home, { ...scope, place })) };
}

/** The permission context without grants, which only ever widen it. */
export function contextWithoutGrants(
  home: Home,
  scope: Pick<TurnScope, 'place' | 'settings' | 'mode' | 'outputs'> & { request?: Pick<TurnRequest, 'env'> },
): PermissionContext {
  const { place, settings, mode, outputs } = scope;
  // A plugin's skills refer to its files, so one that is installed in the home can be read there.
  const plugins = (settings.plugins ?? [])
    .map(({ root }) => root)
    .filter((root) => isInstalledCopy(home.root, root));
  const itemVariables = Object.keys(scope.request?.env ?? {});
  return {
    ...place,
    settings,
    mode,
    holdfastHome: home.root,
    ownFolders: [outputs, ...plugins],
    grants: [],
    itemVariables,
  };
}

export async function permissionContextOf(
  { store, home }: Service,
  scope: CallScope,
): Promise<PermissionContext> {
  return {
    ...contextWithoutGrants(home, scope),
    grants: scope.lacks?.grants ? [] : await grantedRules(store.db, scope.session.rootId),
    hook: fromJson(scope.call.hooked)?.opinion,
  };
}

/** The call as it was asked, or with `input` in place of its own. */
export function requestOf(call: Call, input?: unknown): CallRequest {
  const asked = input === undefined ? fromJson(call.input) : { input };
  return { id: fromJson(call.id), name: fromJson(call.name), ...asked };
}

/** How events name a call. */
export function identityOf(call: Call): { call: string; tool: string } {
  return { call: fromJson(call.id), tool: fromJson(call.name) };
}

/** Why the call is to stop, if it is. */
export function cancellationOf({ turn, call }: Pick<CallScope, 'turn' | 'call'>): string | undefined {
  return fromJson(call.cancelReason ?? turn.cancelReason);
}

export interface ToolScope {
  tools: readonly Tool[];
  settings: CatalogSnapshot;
  place: Place;
  /** In a model's turn: whether the tool is deferred, and the model has not seen its schema. */
  isUnloaded?: (tool: Tool) => boolean;
}
