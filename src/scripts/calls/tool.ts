// `tool`, `job` and `ask` are each a turn of one call, in a session of its own below the run's.
import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { inheritSnapshot, type Snapshot } from '../../config/turn-settings.js';
import { generalPurpose } from '../../definitions/agents/builtin-types.js';
import { agentIdsOf } from '../../lifecycle/agents/spawn.js';
import { addTurn } from '../../lifecycle/submit.js';
import type { TurnScope } from '../../runtime/scope.js';
import { addDescendant } from '../../store/agents.js';
import { loadDocument, saveDocument } from '../../store/documents.js';
import { fromJson, toJson } from '../../store/json.js';
import { post } from '../../store/outbox.js';
import { insertSession, knownHash, rememberFiles } from '../../store/sessions.js';
import { scriptQuestionTool } from '../../tools/builtin/script-question.js';
import type { CallRequest } from '../../tools/call.js';
import type { CallInput } from '../runner/protocol.js';
import type { Launch, Placing } from './agent.js';

type Input = Extract<CallInput, { kind: 'tool' | 'job' | 'ask' }>;

export async function planCall(
  { turn, session, request, settings: current }: TurnScope,
  input: Input,
  { key, label }: Placing,
): Promise<Launch> {
  const ids = agentIdsOf(key);
  const file = await fileOf(input, session.cwd);
  return async (tx) => {
    const fixed = turn.settings === null ? current : await loadDocument(tx.db, turn.settings);
    const { rootId, host, workspace, cwd, worktreeId, model, agent } = session;
    await insertSession(tx, {
      id: ids.session,
      rootId,
      parentId: session.id,
      host,
      workspace,
      cwd,
      worktreeId,
      model,
      label: toJson(`${input.kind}: ${label}`),
      agent: toJson({
        type: input.kind,
        depth: (fromJson(agent)?.depth ?? 0) + 1,
        placedIn: worktreeId ?? undefined,
        settings: await saveDocument(tx, settingsFor(input, inheritSnapshot(fixed, generalPurpose))),
        reports: 'silent',
      }),
      mode: 'bubble',
      createdAt: Date.now(),
    });
    await addDescendant(tx, turn, ids.session);
    // So that a script can edit a file which it has read.
    const hash = file && (await knownHash(tx.db, session.id, file));
    if (file && hash) await rememberFiles(tx, ids.session, { [file]: hash });
    const { flags, job, env, script } = request;
    await addTurn(tx, {
      id: ids.turn,
      sessionId: ids.session,
      env: await loadDocument(tx.db, turn.environment),
      request: { flags: { ...flags, mode: undefined }, model: request.model, job, env, script },
      calls: [{ id: input.kind, ...callFor(input) }],
    });
    await post(tx, host, { action: 'start', workflow: 'turn', id: ids.turn, bulk: true });
    return ids;
  };
}

function callFor(input: Input): Omit<CallRequest, 'id'> {
  if (input.kind === 'tool') return { name: input.name, input: input.input };
  if (input.kind === 'job') return { name: 'FanOut', input: input.spec };
  return { name: scriptQuestionTool.name, input: { question: input.question, options: input.options } };
}

function settingsFor({ kind }: Input, settings: Snapshot): Snapshot {
  // The script waits for the command's real result.
  if (kind !== 'ask') return { ...settings, options: { ...settings.options, moveToBackground: false } };
  return { ...settings, tools: [scriptQuestionTool.name], poolLimits: [] };
}

async function fileOf(input: Input, cwd: string): Promise<string | undefined> {
  const path = input.kind === 'tool' && (input.input.file_path ?? input.input.notebook_path);
  return typeof path === 'string' ? realpath(resolve(cwd, path)).catch(() => undefined) : undefined;
}
