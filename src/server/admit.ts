// Everything that can be refused is refused here, before a turn is stored.
import { InputError } from '../config/input-error.js';
import { requireDirectory } from '../config/require-directory.js';
import { parseModelName } from '../models/model-name.js';
import { explainMissingPrice, ratesOf } from '../models/prices.js';
import { readSettings } from '../pipeline/scope.js';
import { withoutSecrets } from '../processes/environment.js';
import { readCalls } from '../sessions/read-calls.js';
import type { Submission } from '../sessions/submit.js';
import { findJob } from '../store/jobs.js';
import { findSession } from '../store/sessions.js';
import { checkToolNames } from '../tools/pool.js';
import type { Api } from './route.js';
import type { TurnRequest } from './schemas/turns.js';

export async function admitTurn(api: Api, body: TurnRequest): Promise<Submission> {
  const {
    calls,
    prompt,
    model,
    fallbackModel,
    thinking,
    maxSteps,
    maxTokens,
    maxCost,
    session: sessionId,
    key,
    cwd: givenCwd,
    defaultCwd,
    env,
    keepGoing,
    ...flags
  } = body;
  if ((calls === undefined) === (prompt === undefined))
    throw new InputError('Send either `calls` or a `prompt`.');
  if (prompt?.trim() === '') throw new InputError('The prompt is empty.');
  const session = sessionId === undefined ? undefined : await findSession(api.store.db, sessionId);
  if (session && (await findJob(api.store.db, session.rootId)))
    throw new InputError(`${session.id} belongs to a job; only the job gives it work.`);
  if (session?.parentId) throw new InputError(`${session.id} is a sub-agent; only its parent gives it work.`);
  if (model !== undefined) parseModelName(model);
  else if (prompt !== undefined && !session?.model) {
    throw new InputError('Name a model: --model anthropic/NAME or --model openai/NAME.');
  }
  if (fallbackModel !== undefined) parseModelName(fallbackModel);
  const directory = givenCwd ?? session?.workspace ?? defaultCwd;
  if (directory === undefined) throw new InputError('A new session needs a `cwd`.');
  const workspace = requireDirectory(directory, 'The working directory');
  // Read only to refuse broken settings early. The worker reads them again when the turn begins.
  const settings = readSettings(api, workspace, flags, env ?? api.env);
  if (maxCost !== undefined) {
    const isAuto = (flags.mode ?? session?.mode ?? settings.defaultMode) === 'auto';
    const models = [model ?? session?.model, fallbackModel, isAuto ? settings.autoMode.model : undefined];
    const unpriced = models.find((name) => name && !ratesOf(settings.options, name));
    if (unpriced) throw new InputError(explainMissingPrice(unpriced));
  }
  const limits = { maxSteps, maxTokens, maxCost };
  checkToolNames(api.tools, flags.tools ?? []);
  return {
    session: sessionId,
    idempotencyKey: key,
    defaultCwd: workspace,
    env: withoutSecrets(env ?? {}),
    request: { prompt, model, fallbackModel, thinking, limits, cwd: givenCwd && workspace, flags, keepGoing },
    calls: prompt === undefined ? readCalls(calls, api.tuning) : [],
  };
}
