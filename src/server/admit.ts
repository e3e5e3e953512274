// Everything that can be refused is refused here, before a turn is stored.
import { resolve } from 'node:path';
import { declareClientTools } from '../catalog/client/declare.js';
import { checkOutputSchema } from '../catalog/output/schema.js';
import { modelVariables } from '../config/model-variables.js';
import { clientToolDeclarations } from '../contract/client-tools.js';
import type { TurnRequest } from '../contract/turns.js';
import { InputError } from '../errors/input-error.js';
import { inspectWorkspace, type Inspected, type Inspection } from '../hosts/inspect-workspace.js';
import { askInTurn, candidatesFor, type Candidate } from '../hosts/place.js';
import { askHost, GLANCE_MS, unlessAway } from '../hosts/requests.js';
import type { Submission } from '../lifecycle/submit.js';
import { readAttachments } from '../sessions/read-attachments.js';
import { readCalls } from '../sessions/read-calls.js';
import { placeOfWork } from '../store/agents.js';
import { findJob } from '../store/jobs.js';
import { findScript } from '../store/scripts.js';
import { findSession } from '../store/sessions.js';
import { turnWithKey } from '../store/turn-lookups.js';
import { checkToolNames } from '../tools/offered.js';
import { LOCAL, type Caller } from './access/caller.js';
import { claimantOf, ownKey, requireOwnOrFree } from './access/ownership.js';
import { requireRoom } from './require-room.js';
import type { Api } from './route.js';

export async function admitTurn(
  api: Api,
  body: TurnRequest,
  caller: Caller,
  /** For a script's run, which has neither calls nor a prompt. */
  script?: { needsModel: boolean },
): Promise<Submission & { host: string }> {
  const {
    calls,
    prompt,
    system,
    appendSystem,
    attachments,
    outputSchema,
    model,
    fallbackModel,
    thinking,
    effort,
    maxSteps,
    maxTokens,
    maxCost,
    session: sessionId,
    key: givenKey,
    cwd: givenCwd,
    defaultCwd,
    env,
    keepGoing,
    loop,
    metadata,
    clientTools: declared = [],
    pool,
    host: hostName,
    ...flags
  } = body;
  if (!script && (calls === undefined) === (prompt === undefined))
    throw new InputError('Send either `calls` or a `prompt`.');
  if (prompt?.trim() === '') throw new InputError('The prompt is empty.');
  if (outputSchema && prompt === undefined) throw new InputError('An `outputSchema` needs a `prompt`.');
  if (loop && (calls === undefined || sessionId === undefined))
    throw new InputError('A `loop` needs `calls` and a `session`.');
  if (prompt === undefined && (system ?? appendSystem ?? attachments) !== undefined)
    throw new InputError('`system`, `appendSystem` and `attachments` need a `prompt`.');
  if (outputSchema) checkOutputSchema(outputSchema);
  const { owner, confinement } = caller.agent ?? {};
  const key = givenKey && ownKey(caller, givenKey);
  await requireOwnOrFree(api.store.db, caller, sessionId);
  const session = sessionId === undefined ? undefined : await findSession(api.store.db, sessionId);
  if (session && (await findJob(api.store.db, session.rootId)))
    throw new InputError(`${session.id} belongs to a job; only the job gives it work.`);
  if (session && (await findScript(api.store.db, session.id)))
    throw new InputError(`${session.id} is a script's run; only the script gives it work.`);
  if (session?.parentId) throw new InputError(`${session.id} is a sub-agent; only its parent gives it work.`);
  const directory = givenCwd ?? session?.workspace ?? defaultCwd;
  if (directory === undefined) throw new InputError('A new session needs a `cwd`.');
  const clientTools = declareClientTools(
    api.tools,
    clientToolDeclarations.parse(declared),
    claimantOf(caller),
  );
  const named = flags.tools?.filter((name) => !declared.some((tool) => tool.name === name));
  checkToolNames(api.tools, named ?? []);
  const asked = calls === undefined ? [] : readCalls(calls, api.tuning);
  const files = await readAttachments(attachments);
  // A request that is sent again must get its turn, whichever hosts are there by now.
  const earlier = key === undefined ? undefined : await turnWithKey(api.store.db, key);
  const candidates = await candidatesFor(
    api,
    { pool, host: hostName },
    session ?? (earlier && (await findSession(api.store.db, earlier.sessionId))),
  );
  const needsModel = script?.needsModel || prompt !== undefined || model !== undefined;
  const { host, workspace, stored, keyNames } = await chooseHost(api, candidates, {
    directory,
    flags,
    confined: confinement && { confinement, directory: await placeOfWork(api.store.db, session, directory) },
    shell: env && { env, lends: caller.name === LOCAL },
    models: needsModel ? { model: model ?? session?.model ?? undefined, fallbackModel } : undefined,
    needsPrices: maxCost === undefined ? undefined : { mode: flags.mode ?? session?.mode ?? undefined },
  });
  if (!earlier) requireRoom(api, host);
  if (env && stored && caller.name === LOCAL) await api.lender.lend(modelVariables(env, keyNames));
  const limits = { maxSteps, maxTokens, maxCost };
  return {
    host,
    owner,
    submitter: caller.name,
    session: sessionId,
    idempotencyKey: key,
    loop,
    defaultCwd: workspace,
    env: stored ?? {},
    request: {
      prompt,
      system,
      appendSystem,
      outputSchema,
      model,
      fallbackModel,
      thinking,
      effort,
      limits,
      cwd: givenCwd && workspace,
      flags,
      keepGoing,
      format: loop?.format,
      clientTools,
      confinement,
    },
    calls: asked,
    attachments: files,
    metadata,
  };
}

function chooseHost(
  api: Api,
  candidates: Candidate[],
  inspection: Inspection,
): Promise<Inspected & { host: string }> {
  return askInTurn(api, candidates, async (host) => {
    // Its PATH and HOME name the submitter's files, which only this host has.
    const shell = host === api.host ? inspection.shell : undefined;
    const asked = askHost(api, host, inspectWorkspace, { ...inspection, shell }, { timeoutMs: GLANCE_MS });
    // With no choice to make, the turn can wait for its host, which checks the same things when the turn begins.
    const inspected = await (candidates.length > 1
      ? asked
      : unlessAway(asked, (): Inspected => ({ workspace: resolve(inspection.directory) })));
    return { host, ...inspected };
  });
}
