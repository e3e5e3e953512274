// Everything that can be refused is refused here, before a run is stored or changed.
import type { ScriptRequest, ScriptResumption } from '../contract/scripts.js';
import { InputError } from '../errors/input-error.js';
import { askHost } from '../hosts/requests.js';
import { explainMissingPrice, ratesOf } from '../models/prices.js';
import { readSettings } from '../runtime/scope.js';
import { findSource } from '../scripts/calls/nested.js';
import type { Resumption } from '../scripts/resume.js';
import { readProgram, type ScriptSubmission } from '../scripts/submit.js';
import { findDocument } from '../store/documents.js';
import { fromJson } from '../store/json.js';
import { getScriptTexts, type Script } from '../store/scripts.js';
import { getSession } from '../store/sessions.js';
import { getTurn } from '../store/turns.js';
import { derivedId, newId } from '../text/ids.js';
import type { Caller } from './access/caller.js';
import { admitTurn } from './admit.js';
import { keepShell, shellOf } from './job-renewal.js';
import { requireRoom } from './require-room.js';
import type { Api } from './route.js';

export async function admitScript(api: Api, body: ScriptRequest, caller: Caller): Promise<ScriptSubmission> {
  const { source, name, args, concurrency, key, ...rest } = body;
  if ((source === undefined) === (name === undefined))
    throw new InputError('Send either `source` or `name`.');
  const given = source === undefined ? undefined : readProgram(source, args);
  // Only a guess, to refuse a missing key early. A run that it misses pauses at its first agent.
  const needsModel = /\bagent\s*\(/.test(source ?? '');
  const {
    host,
    owner,
    env,
    request,
    defaultCwd: workspace,
  } = await admitTurn(api, rest, caller, { needsModel });
  const wanted = { name: name ?? '', workspace, flags: request.flags, env };
  const program = given ?? readProgram(await askHost(api, host, findSource, wanted), args);
  const id = key === undefined ? newId('script') : derivedId('script', JSON.stringify([owner, key]));
  return {
    id,
    program,
    concurrency,
    host,
    workspace,
    owner,
    submitter: caller.name,
    env,
    request,
    metadata: body.metadata,
  };
}

export async function admitResumption(
  api: Api,
  run: Script,
  { source, args, concurrency, env: given, ...limits }: ScriptResumption,
  caller: Caller,
): Promise<Resumption> {
  const { db } = api.store;
  requireRoom(api, run.host);
  const before = fromJson((await getScriptTexts(db, run.id)).input);
  const isEdited = source !== undefined || args !== undefined;
  const program = isEdited
    ? readProgram(source ?? before.source, args === undefined ? before.args : args)
    : undefined;
  const turn = await getTurn(db, run.turnId);
  const { model, flags } = fromJson(turn.request);
  const kept = turn.settings === null ? undefined : await findDocument(db, turn.settings);
  if (limits.maxCost !== undefined && kept && model && !ratesOf(kept.options, model))
    throw new InputError(explainMissingPrice(model));
  // Its PATH and HOME name the submitter's files, which only this host has.
  if (!given || run.host !== api.host) return { program, concurrency, limits };
  const settings = kept ?? readSettings(api, (await getSession(db, run.id)).workspace, flags, given);
  return { program, concurrency, limits, env: await keepShell(api, shellOf(given, caller), settings) };
}
