import type { Snapshot } from '../config/turn-settings.js';
import { DEFAULT_SCRIPT_CONCURRENCY } from '../contract/scripts.js';
import { InputError } from '../errors/input-error.js';
import { refuseIfRetired } from '../hosts/place.js';
import { labelSession } from '../lifecycle/metadata.js';
import { setScriptStatus } from '../lifecycle/script-status.js';
import { addDescendant } from '../store/agents.js';
import { saveDocument } from '../store/documents.js';
import { lastEventId } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { findScript, getScript, insertScript, insertScriptTexts } from '../store/scripts.js';
import { insertSession, type Session } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { Metadata } from '../store/tables/metadata.js';
import { addSubmitter } from '../store/submitters.js';
import type { TurnRequest } from '../store/tables/turns.js';
import { insertMessage, userText } from '../store/transcript.js';
import { insertTurn, type Turn } from '../store/turns.js';
import { derivedId, digest } from '../text/ids.js';
import { checkArgs } from './runner/limits.js';
import { readMeta, type ScriptMeta } from './source/meta.js';

/** A script that has been checked, with its arguments. */
export interface Program {
  source: string;
  args?: unknown;
  meta: ScriptMeta;
}

/** @throws {InputError} */
export function readProgram(source: string, args: unknown): Program {
  checkArgs(args);
  return { source, args, meta: readMeta(source) };
}

/** A model's call that starts a run. The run has that session's rights, and no more. */
export interface ScriptCaller {
  session: Session;
  turn: Turn;
  call: string;
  settings: Snapshot;
}

export interface ScriptSubmission {
  /** Submitting one id twice is harmless. */
  id: string;
  program: Program;
  concurrency?: number;
  host: string;
  workspace: string;
  owner?: string;
  /** The name of the token that submits it. */
  submitter?: string;
  env: Record<string, string>;
  request: TurnRequest;
  metadata?: Metadata;
  caller?: ScriptCaller;
}

export async function submitScript(tx: Tx, submission: ScriptSubmission): Promise<void> {
  const { id, host, program, concurrency = DEFAULT_SCRIPT_CONCURRENCY } = submission;
  const { source, args, meta } = program;
  const fingerprint = digest(JSON.stringify([source, args]));
  const earlier = await findScript(tx.db, id);
  if (earlier?.fingerprint === fingerprint) return;
  if (earlier)
    throw new InputError(`This key was already used for different work, script ${id}. Use a new key.`);
  await refuseIfRetired(tx.db, { id, host });
  await createSession(tx, submission);
  await addSubmitter(tx, id, submission.submitter);
  await insertScript(tx, {
    id,
    host,
    concurrency,
    fingerprint,
    turnId: await createTurn(tx, submission),
    status: 'running',
    revision: 1,
    createdAt: Date.now(),
    progress: toJson({ budget: submission.request.limits?.maxTokens }),
    title: toJson({ name: meta.name, description: meta.description }),
  });
  await insertScriptTexts(tx, { id, phases: toJson(meta.phases), input: toJson({ source, args }) });
  await setScriptStatus(tx, await getScript(tx.db, id), 'running');
}

async function createSession(tx: Tx, submission: ScriptSubmission): Promise<void> {
  const { id, host, workspace, owner, request, caller, program } = submission;
  const { name, description } = program.meta;
  const own = { id, host, workspace, label: toJson(`script ${name}`), createdAt: Date.now() };
  if (!caller) {
    await insertSession(tx, { ...own, rootId: id, owner, cwd: workspace, mode: request.flags.mode });
    await labelSession(tx, id, submission.metadata);
    // Auto mode's classifier goes by what a person asked for.
    const message = toJson(userText([`Run the script ${name}: ${description}`]));
    await insertMessage(tx, {
      sessionId: id,
      position: 0,
      turnId: id,
      byPerson: 1,
      resultsOf: null,
      message,
    });
    return;
  }
  const { rootId, cwd, worktreeId, agent } = caller.session;
  const depth = fromJson(agent)?.depth ?? 0;
  const settings = await saveDocument(tx, caller.settings);
  await insertSession(tx, {
    ...own,
    rootId,
    cwd,
    worktreeId,
    parentId: caller.session.id,
    metadataId: caller.turn.metadataId,
    agent: toJson({ type: 'script', depth, settings, reports: 'silent' }),
    mode: 'bubble',
  });
  await addDescendant(tx, caller.turn, id);
}

/** It is over from the start, so no workflow looks for it. Without a caller, the run's first step reads its settings. */
async function createTurn(tx: Tx, { id: script, env, request, caller }: ScriptSubmission): Promise<string> {
  const [id, now] = [derivedId('t', script), Date.now()];
  await insertTurn(tx, {
    id,
    sessionId: script,
    parentCall: caller?.call,
    position: 1,
    status: 'completed',
    phase: 'opening',
    eventsAfter: await lastEventId(tx.db),
    createdAt: now,
    finishedAt: now,
    environment: await saveDocument(tx, env),
    settings: caller && (await saveDocument(tx, caller.settings)),
    state: toJson({}),
    request: toJson({ ...request, prompt: undefined, cwd: undefined, script }),
  });
  return id;
}
