// What a tool is handed.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { variablesOf } from '../catalog/custom/environment.js';
import { SETTINGS_FOLDERS } from '../config/project.js';
import { asMachinery } from '../errors/machinery-error.js';
import { planGuard } from '../permissions/guard-plan.js';
import { hasReadRules, resultFilter, type ResultFilter } from '../permissions/result-filter.js';
import { planSandbox } from '../permissions/sandbox-plan.js';
import { envFileOf, spoolOf } from '../runtime/paths.js';
import { contextWithoutGrants, identityOf, type CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { emit } from '../store/events.js';
import type { Attempt } from '../store/journal.js';
import { knownHash } from '../store/sessions.js';
import type { Permit } from '../store/tables/calls.js';
import { startTask, taskOfCall } from '../store/tasks.js';
import type { ToolContext } from '../tools/context.js';
import type { Prepared } from '../tools/prepared.js';
import { eventWaiter } from './wait-for-event.js';

/** The most progress that one call may put in the event log. Its result is not affected. */
const PROGRESS_CHARS = 1_000_000;

export function toolContext(
  service: Service,
  scope: CallScope,
  {
    prepared,
    permit,
    attempt,
    signal,
  }: { prepared: Prepared; permit: Permit; attempt: Attempt; signal: AbortSignal },
): ToolContext {
  const { call, session, turn } = scope;
  const { options } = scope.settings;
  const permissionContext = contextWithoutGrants(service.home, scope);
  let filter: ResultFilter | undefined;
  return {
    ...scope.place,
    signal,
    attempt: 1,
    env: { ...variablesOf(scope.settings, scope.request) },
    idempotencyKey: idempotencyKeyOf(scope, prepared),
    callKey: call.key,
    caller: { session: session.id, turn: turn.id },
    progress: progressReporter(service, scope),
    approved: permit.approved,
    approvedBy: permit.approvedBy,
    answers: permit.answers,
    waitForEvent: eventWaiter(service.store, scope, prepared.tool),
    outputs: scope.outputs,
    options,
    journal: {
      get intent() {
        return attempt.intent;
      },
      begunBeforeReboot: attempt.begunBeforeReboot,
      recordIntent: (intent) => asMachinery(attempt.recordIntent(intent)),
    },
    files: {
      knownHash: (path) => asMachinery(knownHash(service.store.db, session.id, path)),
      mayRead: (path) =>
        (filter ??= resultFilter(permissionContext, prepared.tool.access(prepared.input))).mayRead(path),
      hasReadRules: hasReadRules(permissionContext),
      describeLeftOut: () => filter?.describeLeftOut(),
    },
    commands: {
      // A variable that is not withheld may have been pointed at the worktree, and stays so.
      env: { ...scope.passed.values, ...scope.env },
      spool: spoolOf(service, call.key),
      envFile: envFileOf(scope),
      failsFast: scope.request.failsFast,
      get guard() {
        const origin = { flags: scope.request.flags, submitted: scope.submitted, service: service.env };
        return planGuard(permissionContext, origin);
      },
      get sandbox() {
        if (scope.place.sandbox?.isolateFiles) reserveSettingsFolders(scope);
        return planSandbox(permissionContext);
      },
    },
    task: {
      foregroundTimeoutMs: options.moveToBackground ? undefined : options.bashTimeoutMs,
      find: async () => (await asMachinery(taskOfCall(service.store.db, call.key)))?.id,
      start: (summary) => asMachinery(service.store.write((tx) => startTask(tx, scope, call.key, summary))),
    },
  };
}

/** A built-in tool keeps its own records by this key, so it cannot have an earlier call's. */
function idempotencyKeyOf({ call, turn, request }: CallScope, { tool }: Prepared): string {
  if (request.repeats === undefined || tool.source?.kind === 'built-in') return call.key;
  return call.key.replace(turn.id, request.repeats);
}

/** Only what exists can be made read-only, and a command that created these would choose the next turn's rules. */
function reserveSettingsFolders({ session }: CallScope): void {
  for (const name of SETTINGS_FOLDERS) {
    try {
      mkdirSync(join(session.workspace, name));
    } catch {
      // It is there already, or the folder cannot be written, and then the command cannot write it either.
    }
  }
}

function progressReporter({ store, log }: Service, scope: CallScope): (update: unknown) => void {
  let budget = PROGRESS_CHARS;
  return (update) => {
    budget -= JSON.stringify(update ?? null).length + 100;
    if (budget < 0) return;
    store
      .write(
        (tx) => {
          tx.maySyncLater = true;
          return emit(tx, scope, { type: 'call.progress', ...identityOf(scope.call), update });
        },
        { session: scope.session.id },
      )
      .catch((error: unknown) => log.warn({ err: error, call: scope.call.key }, 'progress was not stored'));
  };
}
