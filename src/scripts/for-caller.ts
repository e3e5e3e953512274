// The Workflow tool's work. It is called again after a crash, and finds its run by the call's key.
import type { Snapshot } from '../config/turn-settings.js';
import { InputError } from '../errors/input-error.js';
import { PAUSED_BY_HAND } from '../lifecycle/script-status.js';
import { loadTurnScopeById } from '../pipeline/load-scope.js';
import { currentModel } from '../runtime/models.js';
import type { Service } from '../runtime/service.js';
import { addDescendant } from '../store/agents.js';
import { loadDocument, saveDocument } from '../store/documents.js';
import { fromJson } from '../store/json.js';
import { findScript, getScriptTexts, jobsBelow } from '../store/scripts.js';
import { getSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { getTurn, updateTurn } from '../store/turns.js';
import { derivedId } from '../text/ids.js';
import type { ToolContext } from '../tools/context.js';
import { resumeScript } from './resume.js';
import { requireScriptsEnabled } from './source/find.js';
import { readProgram, submitScript, type ScriptSubmission } from './submit.js';

export interface ScriptWish {
  source: string;
  args?: unknown;
  concurrency?: number;
  resumeFromRunId?: string;
}

/**
 * Stores a run for the calling session, which gets a note when the run pauses or ends.
 * @throws {InputError}
 */
export async function startScriptFor(
  service: Service,
  { source, args, concurrency, resumeFromRunId }: ScriptWish,
  { idempotencyKey: call, caller }: ToolContext,
): Promise<{ id: string; name: string }> {
  const program = readProgram(source, args);
  const scope = await loadTurnScopeById(service, caller.turn);
  const { session, settings } = scope;
  requireScriptsEnabled(settings);
  const { maxAgentDepth } = settings.options;
  if ((fromJson(session.agent)?.depth ?? 0) >= maxAgentDepth)
    throw new InputError(`Agents may nest ${maxAgentDepth} deep, and no deeper. Do the work yourself.`);
  const id = resumeFromRunId ?? derivedId('script', call);
  const { flags, fallbackModel, thinking, effort, job, env } = scope.request;
  const request = { flags: { ...flags, mode: undefined }, fallbackModel, thinking, effort, job, env };

  await service.store.write(async (tx) => {
    // In this transaction, so that a cancellation either stops the run here or finds it.
    const turn = await getTurn(tx.db, caller.turn);
    if (turn.cancelReason !== null)
      throw new InputError('No script was started: the turn has been cancelled.');
    const fixed: Snapshot = turn.settings === null ? settings : await loadDocument(tx.db, turn.settings);
    const submission = {
      id,
      program,
      concurrency,
      host: session.host,
      workspace: session.workspace,
      env: await loadDocument(tx.db, turn.environment),
      request: { ...request, model: currentModel(scope) },
      caller: { session, turn, call, settings: fixed },
    };
    await (resumeFromRunId === undefined ? submitScript : resumeFor)(tx, submission);
  });
  return { id, name: program.meta.name };
}

/** From here on the run has the settings of the calling turn, counts against its budget, and is cancelled with it. */
async function resumeFor(
  tx: Tx,
  { id, program, concurrency, env, caller }: ScriptSubmission & Required<Pick<ScriptSubmission, 'caller'>>,
): Promise<void> {
  const run = await findScript(tx.db, id);
  if (!run || (await getSession(tx.db, id)).parentId !== caller.session.id)
    throw new InputError(`This session has started no script run ${id}. Leave out resumeFromRunId.`);
  if ((await getTurn(tx.db, run.turnId)).parentCall === caller.call) return;
  // Resuming a job also passes a canary that a person has denied.
  const hasPausedJob = (await jobsBelow(tx.db, run.turnId)).some(({ status }) => status === 'paused');
  if (hasPausedJob || fromJson(run.reason) === PAUSED_BY_HAND)
    throw new InputError(`Only the user can lift this pause: holdfast script resume ${id}`);
  await addDescendant(tx, caller.turn, id);
  const settings = await saveDocument(tx, caller.settings);
  await updateTurn(tx, run.turnId, { parentCall: caller.call, settings });
  // A model in strict mode writes null for what it leaves out.
  const args = program.args ?? fromJson((await getScriptTexts(tx.db, id)).input).args;
  await resumeScript(tx, run, { program: { ...program, args }, concurrency, env });
}
